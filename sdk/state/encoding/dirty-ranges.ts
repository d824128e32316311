/** Past this many, keeping them apart costs more than comparing all that lies between. */
const MAX_STRETCHES = 2048;

/** A part of an array that has changed. */
export interface DirtyRange {
  /** These two are indexes in the array as it is now. */
  start: number;
  end: number;
  /** By how many items it is longer than it was. */
  readonly growth: number;
}

/** Adds a splice to stretches that are in order and do not touch, and keeps them so. */
export function markDirtyRange(stretches: DirtyRange[], index: number, removed: number, added: number): void {
  const at = (place: number): DirtyRange => stretches[place] as DirtyRange;
  const isCrowded = stretches.length >= MAX_STRETCHES;
  let first = 0;
  for (let beyond = isCrowded ? 0 : stretches.length; first < beyond; ) {
    const middle = (first + beyond) >> 1;
    if (at(middle).end < index) first = middle + 1;
    else beyond = middle;
  }
  const shift = added - removed;
  let [start, end, growth, next] = [index, index + removed, shift, first];
  for (; next < stretches.length && (isCrowded || at(next).start <= index + removed); next++) {
    start = Math.min(start, at(next).start);
    end = Math.max(end, at(next).end);
    growth += at(next).growth;
  }
  for (let later = next; shift !== 0 && later < stretches.length; later++) {
    at(later).start += shift;
    at(later).end += shift;
  }
  stretches.splice(first, next - first, { start, end: end + shift, growth });
}
