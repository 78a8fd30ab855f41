import { beforeDeadline, Declined, Deferred, monotonicClock, PassingMap } from '@granary/core';
import type { Broker, Message, PublishOptions } from './brokers/broker';

/** Single requests, answered on one inbox. */
export class Requester {
  private readonly pending = new PassingMap<string, Deferred<Message>>();
  private nextId = 0;

  constructor(
    private readonly broker: Broker,
    private readonly inbox: string,
  ) {
    broker.subscribe(`${inbox}.*`, (reply) => {
      const request = this.pending.get(reply.subject);
      if (reply.isBounce) request?.reject(new Declined('nothing subscribes to the subject'));
      else request?.resolve(reply);
    });
  }

  /** Gives the first reply. Throws `Declined` when the request is known to have reached no one. */
  async request(
    subject: string,
    data: Uint8Array,
    timeoutMs: number,
    headers?: PublishOptions['headers'],
  ): Promise<Message> {
    if (!this.broker.isConnected) throw new Declined('NATS is not connected');
    const replyTo = `${this.inbox}.${this.nextId++}`;
    const reply = new Deferred<Message>();
    this.pending.set(replyTo, reply);
    try {
      this.broker.publish(subject, data, { replyTo, headers });
      return await beforeDeadline(reply.promise, monotonicClock.now() + timeoutMs, () => 'a request');
    } finally {
      this.pending.delete(replyTo);
    }
  }

  /** Publishes in the form of a request, for observers whose replies do not count. */
  announce(subject: string, data: Uint8Array, headers?: PublishOptions['headers']): void {
    this.broker.publish(subject, data, { replyTo: `${this.inbox}-unheard`, headers });
  }
}
