/**
 * A first-in, first-out queue. Its `shift` takes constant time on average, which an array's `shift` does not promise.
 */
export class Fifo<T> {
  private items: (T | undefined)[] = [];
  private head = 0;

  get length(): number {
    return this.items.length - this.head;
  }

  get first(): T | undefined {
    return this.items[this.head];
  }

  get last(): T | undefined {
    return this.items.at(-1);
  }

  push(item: T): void {
    this.items.push(item);
  }

  shift(): T | undefined {
    const item = this.first;
    if (item === undefined) return undefined;
    this.items[this.head++] = undefined;
    if (this.head * 2 >= this.items.length) {
      this.items = this.items.slice(this.head);
      this.head = 0;
    }
    return item;
  }

  get all(): T[] {
    return this.items.slice(this.head) as T[];
  }

  newest(count: number): T[] {
    return this.items.slice(Math.max(this.head, this.items.length - count)) as T[];
  }

  takeAll(): T[] {
    const { all } = this;
    this.items = [];
    this.head = 0;
    return all;
  }
}
