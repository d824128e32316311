// Replaces the changes that a node has reported with those that its clients can see.
//
// What a node reports depends on hidden things: whether a hidden field was replaced, in which order the game wrote, and
// whether the baseline was rebound. The form of a patch follows these reports. After a comparison, it follows only the
// visible differences.
import { isContainer } from "../../path.ts";
import { toWire } from "../../shape.ts";
import { RecordNode } from "../../tracking/record-node.ts";
import { ABSENT, Baseline } from "../baseline.ts";
import type { Visibility } from "../visibility.ts";
import { hasFixedOrder } from "./field-order.ts";

/** Compares a pending baseline with its node. If nothing visible differs, the baseline is no longer pending. */
export function recompare(baseline: Baseline, visibility: Visibility): void {
  const { node, isStructural } = baseline;
  baseline.forgetChanges();
  visibility.openView(baseline);
  let hasChanged: boolean;
  if (node.kind === "a") hasChanged = compareItems(baseline, visibility.keysOf(baseline));
  else if (node instanceof RecordNode)
    hasChanged = compareFields(baseline, node, isStructural ? visibility : undefined);
  else {
    if (node.kind === "s") rekeyMembers(baseline);
    if (isStructural) compareKeys(baseline, visibility.keysOf(baseline), keepsOrder(baseline));
    hasChanged = compareValues(baseline) || baseline.movedKeys !== undefined;
  }
  if (!hasChanged) baseline.clearPending();
}

/** Tells whether clients get the order of a container's keys. In a card, another order of the fields would be a mark. */
function keepsOrder({ id, node, isOverlay }: Baseline): boolean {
  return !isOverlay && node.shape.filter === undefined && (id === 0 || !hasFixedOrder(node.shape));
}

function compareItems(baseline: Baseline, indexes: readonly unknown[]): boolean {
  const held = baseline.list as unknown[];
  let start = 0;
  let end = indexes.length;
  const growth = end - held.length;
  const shorter = Math.min(end, held.length);
  while (start < shorter && isCurrent(baseline, indexes[start], held[start])) start++;
  while (Math.min(end, end - growth) > start && isCurrent(baseline, indexes[end - 1], held[end - 1 - growth])) end--;
  if (start === end && growth === 0) return false;
  baseline.dirtyRanges = [{ start, end, growth }];
  baseline.markPending(true);
  return true;
}

/** Without `visibility`, the same fields are known to be visible as before. */
function compareFields(baseline: Baseline, { layout }: RecordNode, visibility: Visibility | undefined): boolean {
  let hasChanged = false;
  for (const [slot, name] of layout.names.entries()) {
    const held = baseline.heldAt(slot);
    const isVisible = visibility?.sees(baseline, name) ?? held !== ABSENT;
    if (isVisible === (held !== ABSENT) && (!isVisible || isCurrent(baseline, name, held))) continue;
    hasChanged = true;
    baseline.markPending(!isVisible || held === ABSENT || isReference(baseline, name, held));
  }
  return hasChanged;
}

/** Marks the keys that were deleted or added, and those that are out of their old order. */
function compareKeys(baseline: Baseline, keys: readonly unknown[], isOrdered: boolean): void {
  const held = baseline.map as Map<unknown, unknown>;
  const visible = new Set(keys);
  for (const key of held.keys()) if (!visible.has(key)) baseline.markMoved(key);
  const order = held.keys();
  for (const key of keys) {
    let isInPlace = !isOrdered && held.has(key);
    while (isOrdered && !isInPlace) {
      const next = order.next();
      if (next.done) break;
      isInPlace = next.value === key;
    }
    if (!isInPlace) baseline.markMoved(key);
  }
}

function compareValues(baseline: Baseline): boolean {
  for (const [key, held] of baseline.map as Map<unknown, unknown>) {
    if (baseline.movedKeys?.has(key) || isCurrent(baseline, key, held)) continue;
    baseline.changedKeys ??= [];
    baseline.changedKeys.push(key);
    baseline.markPending(isReference(baseline, key, held));
  }
  return baseline.changedKeys !== undefined;
}

/** A Set's baseline has the game's objects as its keys, so it needs new keys when its members have been rebound. */
function rekeyMembers(set: Baseline): void {
  const members = new Map<unknown, unknown>();
  for (const value of set.values()) {
    if (!(value instanceof Baseline)) members.set(value, value);
    // A member that has to go is its own key, which the game's Set cannot have.
    else
      members.set(value.evictedFrom === set || members.has(value.node.container) ? value : value.node.container, value);
  }
  set.map = members;
}

function isCurrent(baseline: Baseline, key: unknown, held: unknown): boolean {
  const { node } = baseline;
  const given = node.get(key);
  if (isContainer(given)) return baseline.keeps(held, given);
  return baseline.isSent(toWire(given, node.shape.of(key)), held);
}

function isReference({ node }: Baseline, key: unknown, held: unknown): boolean {
  return held instanceof Baseline || isContainer(node.get(key));
}
