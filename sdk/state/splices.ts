const MAX_SPREAD = 10_000;
/** How far a comparison looks for the place where two arrays agree again. */
const LOOKAHEAD = 64;

export interface Splice {
  /** With all earlier splices of its list applied. */
  readonly index: number;
  count: number;
  readonly added: unknown[];
}

/** `splice` for any number of items. */
export function replaceRange<T>(items: T[], index: number, count: number, added: readonly T[]): T[] {
  if (added.length <= MAX_SPREAD) return items.splice(index, count, ...added);
  const rest = items.splice(index);
  for (const item of added) items.push(item);
  for (let at = count; at < rest.length; at++) items.push(rest[at] as T);
  return rest.slice(0, count);
}

/** Splices that turn one list into the other. They are few for the usual changes, and found in linear time. */
export function findSplices(before: readonly unknown[], after: readonly unknown[], offset: number): Splice[] {
  const splices: Splice[] = [];
  let [oldEnd, newEnd] = [before.length, after.length];
  while (oldEnd > 0 && newEnd > 0 && Object.is(before[oldEnd - 1], after[newEnd - 1]))
    [oldEnd, newEnd] = [oldEnd - 1, newEnd - 1];
  // Two in a row, since one number or flag can agree by chance.
  const agrees = (old: number, now: number): boolean =>
    old < oldEnd &&
    now < newEnd &&
    Object.is(before[old], after[now]) &&
    (old + 1 === oldEnd || now + 1 === newEnd || Object.is(before[old + 1], after[now + 1]));
  let open: Splice | undefined;
  for (let old = 0, now = 0; old < oldEnd || now < newEnd; ) {
    if (old < oldEnd && now < newEnd && Object.is(before[old], after[now])) {
      [open, old, now] = [undefined, old + 1, now + 1];
      continue;
    }
    let [removed, added] = old < oldEnd && now < newEnd ? [1, 1] : [oldEnd - old, newEnd - now];
    for (
      let distance = 1;
      distance <= LOOKAHEAD && removed * added === 1 && !agrees(old + distance, now + distance);
      distance++
    ) {
      if (agrees(old + distance, now)) [removed, added] = [distance, 0];
      else if (agrees(old, now + distance)) [removed, added] = [0, distance];
    }
    if (open === undefined) {
      open = { index: offset + now, count: 0, added: [] };
      splices.push(open);
    }
    open.count += removed;
    for (let at = now; at < now + added; at++) open.added.push(after[at]);
    [old, now] = [old + removed, now + added];
  }
  return splices;
}
