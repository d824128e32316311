// Lists the containers that a changed container held, and those that it has now.
import type { StateNode } from "../../tracking/node.ts";
import { Baseline, SMALL_CONTAINER } from "../baseline.ts";
import { childNode } from "../child-node.ts";
import type { Subject, Visibility } from "../visibility.ts";

/** Containers with their keys. The key of an item or of a Set's member is its position. */
export type Children<Child> = (readonly [key: unknown, child: Child])[];

export interface ChangedPlaces {
  readonly before: Children<Baseline>;
  readonly after: Children<StateNode>;
  /** Whether the whole container was compared, and not only the places that its node has reported. */
  readonly isWhole: boolean;
}

export function heldChildren(baseline: Baseline): Children<Baseline> {
  const children: Children<Baseline> = [];
  const isKeyed = hasKeys(baseline.node);
  let position = 0;
  for (const [key, value] of baseline.map ?? baseline.entries()) {
    if (value instanceof Baseline) children.push([isKeyed ? key : position, value]);
    position++;
  }
  return children;
}

export function currentChildren(subject: Subject, visibility: Visibility): Children<StateNode> {
  const { node } = subject;
  const children: Children<StateNode> = [];
  for (const [position, key] of visibility.keysOf(subject).entries()) {
    const child = childNode(node, node.get(key));
    if (child !== undefined) children.push([hasKeys(node) ? key : position, child]);
  }
  return children;
}

/**
 * Compares a container with its baseline. A key that still has its object is left out. The items of an array or a Set
 * are all listed unless there are only new ones at the end, because an item that is at its old position may be there by
 * chance.
 */
export function changedPlaces(baseline: Baseline, visibility: Visibility): ChangedPlaces {
  const reported = reportedPlaces(baseline, visibility);
  const before = reported?.before ?? heldChildren(baseline);
  const after = reported?.after ?? currentChildren(baseline, visibility);
  const isWhole = reported === undefined;
  const nodes = new Map(after);
  const kept = new Set(before.filter(([key, { node }]) => nodes.get(key) === node).map(([key]) => key));
  if (!hasKeys(baseline.node) && kept.size < before.length) return { before, after, isWhole };
  return { before: before.filter(([key]) => !kept.has(key)), after: after.filter(([key]) => !kept.has(key)), isWhole };
}

/** Lists only the reported places, if those are a small part of a large container. */
function reportedPlaces(baseline: Baseline, visibility: Visibility): Omit<ChangedPlaces, "isWhole"> | undefined {
  const { node, size, list, map, dirtyRanges = [], changedKeys = [], movedKeys = [] } = baseline;
  if (size <= SMALL_CONTAINER || baseline.isStale || (list !== undefined && (node.kind !== "a" || baseline.view)))
    return undefined;
  const keys = new Set([...changedKeys, ...movedKeys]);
  if (8 * dirtyRanges.reduce((sum, { start, end }) => sum + end - start, keys.size) > size) return undefined;
  const before: Children<Baseline> = [];
  const after: Children<StateNode> = [];
  const addBefore = (key: unknown, value: unknown): void => {
    if (value instanceof Baseline) before.push([key, value]);
  };
  const addAfter = (key: unknown, place: unknown): void => {
    const child = node.has(key) && visibility.sees(baseline, key) ? childNode(node, node.get(key)) : undefined;
    if (child !== undefined) after.push([place, child]);
  };
  for (const [position, key] of [...keys].entries()) {
    const place = hasKeys(node) ? key : position;
    addBefore(place, map?.get(key));
    addAfter(key, place);
  }
  let shift = 0;
  for (const { start, end, growth } of dirtyRanges) {
    for (let at = start; at < end - growth; at++) addBefore(at, list?.[at - shift]);
    for (let at = start; at < end; at++) addAfter(at, at);
    shift += growth;
  }
  return { before, after };
}

const hasKeys = ({ kind }: StateNode): boolean => kind === "o" || kind === "m";
