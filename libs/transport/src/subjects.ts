import { GranaryError, type GrainId, quote } from '@granary/core';

/** NATS closes the connection on a line over 4,096 bytes, which also holds the reply subject and the sizes. */
export const MAX_SUBJECT_BYTES = 3900;

/** Percent-encodes every byte outside `A-Z a-z 0-9 _ -`, so that any text is one token of a subject. */
export function encodeToken(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*.~]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

export function decodeToken(token: string): string {
  // The client puts U+FFFD in place of bytes that are not UTF-8, which would merge different keys.
  if (!token.includes('\uFFFD')) {
    try {
      return token.includes('%') ? decodeURIComponent(token) : token;
    } catch {
      // Explained below.
    }
  }
  throw new GranaryError(
    'GRANARY_INVALID_SUBJECT',
    `The token ${quote(token)} is not percent-encoded UTF-8. Write a percent sign as %25.`,
  );
}

/** The subjects of one hub. */
export class Subjects {
  /** The queue group of all silos that have the database. */
  readonly anySilo: string;

  constructor(readonly hub: string) {
    this.anySilo = this.internal('silos');
  }

  public(path: string): string {
    return `${this.hub}.${path}`;
  }

  tick({ type, key }: GrainId, name: string): string {
    return this.public(`tick.${type}.${encodeToken(key)}.${encodeToken(name)}`);
  }

  /** Traffic between Granary's processes. */
  internal(path: string): string {
    return `${this.hub}._.${path}`;
  }

  node(id: string): string {
    return this.internal(`node.${id}`);
  }

  /** The queue group of the processes that host a type. */
  anyHost(type: string): string {
    return this.internal(`type.${type}`);
  }
}
