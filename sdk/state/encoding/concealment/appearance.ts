// Describes concealing objects by what clients can see of them. Old objects are read from their baselines, and new ones
// from their nodes, in the same form.
import { isContainer } from "../../path.ts";
import { toWire } from "../../shape.ts";
import type { StateNode } from "../../tracking/node.ts";
import { ABSENT, Baseline } from "../baseline.ts";
import { childNode } from "../child-node.ts";
import type { Visibility } from "../visibility.ts";

/** The most values of an object that are compared. Objects that differ only in later values count as alike. */
const MAX_TRAITS = 48;
/** How many objects are searched for traits. */
const SAMPLES = 8;
/** Stands for a container, whose contents are traits of their own. */
const CONTAINER = Symbol("container");

/** The keys that lead from an object to one of its visible values. */
type Trait = readonly unknown[];

/** An object's value for each trait. */
export type Appearance = readonly unknown[];

/**
 * Finds the traits in which some objects differ. A value that all of them share, such as `isUp` before a whole row of
 * cards is turned, identifies none of them. A single object has nothing to differ from, so all but its flags count.
 */
export function findTraits(objects: readonly Baseline[]): Trait[] {
  const traits = new Map<string, Trait>();
  for (const object of objects.slice(0, SAMPLES)) for (const trait of traitsOf(object)) traits.set(keyOf(trait), trait);
  return [...traits.values()].slice(0, MAX_TRAITS).filter((trait) => {
    const first = heldValue(objects[0] as Baseline, trait);
    if (objects.length === 1) return typeof first !== "boolean";
    return objects.some((object) => heldValue(object, trait) !== first);
  });
}

export function heldAppearance(baseline: Baseline, traits: readonly Trait[]): Appearance {
  return traits.map((trait) => heldValue(baseline, trait));
}

export function currentAppearance(node: StateNode, traits: readonly Trait[], visibility: Visibility): Appearance {
  return traits.map((trait) => currentValue(node, trait, visibility));
}

/** Returns a string that is the same for two lists exactly if their values are the same. */
export function keyOf(values: readonly unknown[]): string {
  let key = "";
  for (const value of values)
    key += typeof value === "string" ? JSON.stringify(value) : `${typeof value} ${String(value)},`;
  return key;
}

/** Lists the paths inside an object, the shortest first. */
function traitsOf(object: Baseline): Trait[] {
  const traits: Trait[] = [];
  const queue: [Trait, Baseline][] = [[[], object]];
  for (const [path, baseline] of queue) {
    // A baseline on a fast path does not know its numbers, and the keys of a filtered collection are not stable.
    if (baseline.isShared || baseline.node.shape.filter !== undefined) continue;
    for (const [key, value] of baseline.entries()) {
      // A field with a rule can go out of view in the very patch that moves its object, so it identifies nothing.
      if (baseline.node.shape.of(key).audience !== undefined || isContainer(key)) continue;
      const trait = [...path, key];
      if (traits.push(trait) === MAX_TRAITS) return traits;
      if (value instanceof Baseline) queue.push([trait, value]);
    }
  }
  return traits;
}

function heldValue(object: Baseline, trait: Trait): unknown {
  let value: unknown = object;
  for (const key of trait) value = value instanceof Baseline ? value.heldUnder(key) : ABSENT;
  return value instanceof Baseline ? CONTAINER : value;
}

function currentValue(object: StateNode, trait: Trait, visibility: Visibility): unknown {
  let node: StateNode | undefined = object;
  let value: unknown;
  for (const key of trait) {
    if (node === undefined || !node.has(key) || !visibility.sees({ node, isOverlay: false }, key)) return ABSENT;
    const given = node.get(key);
    value = isContainer(given) ? CONTAINER : toWire(given, node.shape.of(key));
    node = childNode(node, given);
  }
  return value;
}
