import type { Duration } from '@granary/core';
import { Injectable } from '@nestjs/common';
import { InstanceReplies } from './instance-replies';
import { type HttpManagementPayload, Links } from './links';
import { type PlatformRequest, type PlatformResponse, rawResponseOf, requestOf, sendThrough } from './platform';

export interface HttpWaitOptions {
  /** Default: 10 s. */
  timeout?: Duration;
  /** Azure's name for `timeout`. */
  timeoutInMilliseconds?: number;
  /** Ignored: the end of the instance is pushed. */
  retryIntervalInMilliseconds?: number;
}

/**
 * Lets the app's own controllers answer as the management API does. `response` is the route's `@Res()`, without
 * `passthrough`, on Express or Fastify. The instance must be stored, since its token is bound to it.
 */
@Injectable()
export class DurableHttp {
  constructor(
    private readonly links: Links,
    private readonly replies: InstanceReplies,
  ) {}

  /** Sends 202 with the instance's links. */
  async createCheckStatusResponse(response: PlatformResponse, instanceId: string): Promise<void> {
    sendThrough(response, await this.replies.checkStatus(instanceId, this.links.originOf(requestOf(response))));
  }

  /** The links alone. The request may be left out if the module has a `publicUrl`. */
  async createHttpManagementPayload(instanceId: string, request?: PlatformRequest): Promise<HttpManagementPayload> {
    const origin = this.links.originOf(request);
    return this.links.of(await this.links.scopeOf(instanceId), origin);
  }

  /** Sends 200 with the output, the status if it has ended otherwise (as 500 if it failed), or 202 at the timeout. */
  async waitForCompletionOrCreateCheckStatusResponse(
    response: PlatformResponse,
    instanceId: string,
    { timeoutInMilliseconds = 10_000, timeout = timeoutInMilliseconds }: HttpWaitOptions = {},
  ): Promise<void> {
    const origin = this.links.originOf(requestOf(response));
    const wait = { timeout, isFailureAnError: true, response: rawResponseOf(response) };
    sendThrough(response, await this.replies.outcomeOrCheckStatus(instanceId, origin, wait));
  }
}
