import type { ServerResponse } from 'node:http';
import { type Duration, isGranaryError } from '@granary/core';
import { DurableClient, OrchestrationFailedError } from '@granary/durable';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Links } from './links';
import { json, type Reply } from './reply';
import { statusView } from './status-view';

export interface Wait {
  readonly timeout: Duration;
  readonly isFailureAnError: boolean;
  /** The wait ends when this closes. */
  readonly response: ServerResponse;
}

/** The answers to a start. */
@Injectable()
export class InstanceReplies implements OnModuleDestroy {
  private readonly waits = new Set<AbortController>();
  private isStopping = false;

  constructor(
    private readonly client: DurableClient,
    private readonly links: Links,
  ) {}

  /** The server does not close while a request is open, so those that wait get their links now. */
  onModuleDestroy(): void {
    this.isStopping = true;
    for (const wait of this.waits) wait.abort();
  }

  async checkStatus(id: string, origin: string): Promise<Reply> {
    const links = this.links.of(await this.links.scopeOf(id), origin);
    return json(202, links, { Location: links.statusQueryGetUri, 'Retry-After': '10' });
  }

  async outcomeOrCheckStatus(id: string, origin: string, wait: Wait): Promise<Reply> {
    // Made first, so that it needs nothing of a hub that is stopping or away by the time that the wait ends.
    const checkStatus = await this.checkStatus(id, origin);
    const reply = (await this.outcome(id, wait)) ?? checkStatus;
    return this.isStopping ? { ...reply, headers: { ...reply.headers, Connection: 'close' } } : reply;
  }

  private async outcome(id: string, { timeout, isFailureAnError, response }: Wait): Promise<Reply | undefined> {
    if (this.isStopping || response.destroyed) return undefined;
    const wait = new AbortController();
    const abort = (): void => wait.abort();
    this.waits.add(wait);
    response.once('close', abort);
    try {
      return json(200, await this.client.waitForCompletion(id, { timeout, signal: wait.signal }));
    } catch (error) {
      if (wait.signal.aborted || isGranaryError(error, 'GRANARY_WAIT_TIMEOUT')) return undefined;
      if (!(error instanceof OrchestrationFailedError)) throw error;
      const status = await this.client.getStatus(id);
      return json(isFailureAnError && status.runtimeStatus === 'Failed' ? 500 : 200, statusView(status));
    } finally {
      this.waits.delete(wait);
      response.off('close', abort);
    }
  }
}
