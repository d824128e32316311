/** A binary heap. `shift` returns the item with the lowest rank. */
export class PriorityQueue<T extends { readonly rank: number }> {
  private readonly items: T[] = [];

  get length(): number {
    return this.items.length;
  }

  push(item: T): void {
    const { items } = this;
    let at = items.length;
    while (at > 0 && item.rank < (items[(at - 1) >> 1] as T).rank) {
      items[at] = items[(at - 1) >> 1] as T;
      at = (at - 1) >> 1;
    }
    items[at] = item;
  }

  shift(): T | undefined {
    const { items } = this;
    const [first] = items;
    const last = items.pop() as T;
    if (items.length === 0) return first;
    let at = 0;
    for (let child = 1; child < items.length; child = 2 * at + 1) {
      if (child + 1 < items.length && (items[child + 1] as T).rank < (items[child] as T).rank) child++;
      if (last.rank <= (items[child] as T).rank) break;
      items[at] = items[child] as T;
      at = child;
    }
    items[at] = last;
    return first;
  }
}
