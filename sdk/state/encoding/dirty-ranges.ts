// Remembers which parts of an array have changed since the last patch, so that only those parts are compared.

/** At this many ranges, all are merged into one. Keeping more would cost more than comparing the items between them. */
const MAX_RANGES = 2048;

/** A part of an array that has changed. */
export interface DirtyRange {
  /** The index of the part's first item, in the array as it is now. */
  start: number;
  /** The index after the part's last item, in the array as it is now. */
  end: number;
  /** How many items longer this part is than it was at the last patch. It is negative if the part has shrunk. */
  readonly growth: number;
}

/**
 * Adds a splice to a sorted list of ranges that do not touch each other. The ranges that the splice touches are merged,
 * and the later ones are shifted.
 */
export function markDirtyRange(ranges: DirtyRange[], index: number, removed: number, added: number): void {
  const at = (place: number): DirtyRange => ranges[place] as DirtyRange;
  const mergesAll = ranges.length >= MAX_RANGES;
  // A binary search finds the first range that does not end before the splice.
  let first = 0;
  for (let beyond = mergesAll ? 0 : ranges.length; first < beyond; ) {
    const middle = (first + beyond) >> 1;
    if (at(middle).end < index) first = middle + 1;
    else beyond = middle;
  }
  const shift = added - removed;
  let start = index;
  let end = index + removed;
  let growth = shift;
  let next = first;
  for (; next < ranges.length && (mergesAll || at(next).start <= index + removed); next++) {
    start = Math.min(start, at(next).start);
    end = Math.max(end, at(next).end);
    growth += at(next).growth;
  }
  for (let later = next; shift !== 0 && later < ranges.length; later++) {
    at(later).start += shift;
    at(later).end += shift;
  }
  ranges.splice(first, next - first, { start, end: end + shift, growth });
}
