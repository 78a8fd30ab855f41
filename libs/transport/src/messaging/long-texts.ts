import { randomUUID } from 'node:crypto';

const LONG_CHARACTERS = 1024;

/** The mark that stands where each text stood, and the size of each. */
export type Manifest = [mark: string, ...byteLengths: number[]];

type Container = Record<string | number, unknown>;
type Visit = (container: Container, key: string | number, text: string) => void;

/** Long texts travel behind a frame's JSON, as they are. To escape and parse them would take five times as long. */
export class LongTexts {
  private mark?: string;
  private readonly taken: [container: Container, key: string | number, text: string][] = [];

  static isWorthLooking(characters: number): boolean {
    return characters >= LONG_CHARACTERS;
  }

  /** Puts the texts back where their marks stand, in parsed JSON. */
  static restore(json: object, [mark, ...byteLengths]: Manifest, bytes: Buffer): void {
    if (byteLengths.reduce((sum, length) => sum + length, 0) !== bytes.length) throw new Error('it is cut short');
    let [index, offset] = [0, 0];
    forEachText(json, (container, key, text) => {
      if (text === mark) container[key] = bytes.toString('utf8', offset, (offset += byteLengths[index++] ?? 0));
    });
  }

  /** Leaves a mark in place of each long text in the list's last member, until `appendTo` puts it back. */
  takeFromLast(list: unknown[]): void {
    look(list, list.length - 1, list.at(-1), (holder, key, text) => {
      // UTF-8 cannot carry half of a surrogate pair.
      if (text.length < LONG_CHARACTERS || !text.isWellFormed()) return;
      this.taken.push([holder, key, text]);
      holder[key] = this.mark ??= randomUUID();
    });
  }

  /** Gives the frame, and leaves the values as they were, since a call may be sent again. */
  appendTo(write: (manifest?: Manifest) => string): Buffer {
    if (!this.mark) return Buffer.from(write());
    const lengths = this.taken.map(([, , text]) => Buffer.byteLength(text));
    const json = `${write([this.mark, ...lengths])}\n`;
    const frame = Buffer.allocUnsafe(lengths.reduce((sum, length) => sum + length, Buffer.byteLength(json)));
    let offset = frame.write(json);
    for (const [container, key, text] of this.taken) {
      offset += frame.write(text, offset);
      container[key] = text;
    }
    return frame;
  }
}

/** In the order of the JSON text. Plain loops take a third of the time that lists of keys do. */
function forEachText(container: object, visit: Visit): void {
  if (Array.isArray(container)) {
    for (let index = 0; index < container.length; index++) look(container, index, container[index], visit);
    return;
  }
  for (const key in container) {
    if (Object.prototype.hasOwnProperty.call(container, key))
      look(container, key, (container as Container)[key], visit);
  }
}

function look(container: object, key: string | number, member: unknown, visit: Visit): void {
  if (typeof member === 'string') visit(container as Container, key, member);
  else if (typeof member === 'object' && member !== null) forEachText(member, visit);
}
