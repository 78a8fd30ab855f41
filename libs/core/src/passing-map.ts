/**
 * A map that lasts, for values that soon leave it. As entries come and go, a `Map` makes its table anew, and V8 leaves
 * the former one in the old heap with all that it held. Each of those values is then copied there too, dead or not.
 * Here the table holds only boxes, which are emptied.
 */
export class PassingMap<Key, Value> {
  private readonly boxes = new Map<Key, { value?: Value }>();

  get size(): number {
    return this.boxes.size;
  }

  has(key: Key): boolean {
    return this.boxes.has(key);
  }

  get(key: Key): Value | undefined {
    return this.boxes.get(key)?.value;
  }

  set(key: Key, value: Value): void {
    this.boxes.set(key, { value });
  }

  delete(key: Key): boolean {
    const box = this.boxes.get(key);
    if (!box) return false;
    box.value = undefined;
    return this.boxes.delete(key);
  }

  *values(): Generator<Value> {
    for (const { value } of this.boxes.values()) yield value!;
  }
}
