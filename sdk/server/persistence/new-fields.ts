// Gives a loaded state the fields that the game's `state` function has gained since the room was stored.
//
// A field that the room lacks is not always new. The game may have deleted it, which the room's stored `Outline` shows.
// Or `state` may make up its keys, which further calls of `state` show.
import { findDivergence } from "../../state/compare.ts";
import { defineField } from "../../state/contents.ts";
import { entriesOf, isContainer } from "../../state/path.ts";
import type { FieldShape } from "../../state/shape.ts";
import { DefaultCopier } from "./default-copier.ts";
import { classOf, entryStepOf, type Outline, type Template } from "./state-template.ts";

/** A key is a field only if this many further results of `state` all have it. */
const SAMPLES = 16;

type Fields = Record<string, unknown>;

/** A container of the loaded state, and what is known about its place. */
interface Visit {
  readonly loaded: object;
  readonly place: Template;
  /** The outline that the place had when the room was stored. Undefined if `state` had no such place. */
  readonly before: Outline | undefined;
  /** The container that the new state has under the same keys. Items of arrays and Sets move, and so have none. */
  readonly twin: object | undefined;
}

/** A field that a loaded object lacks. */
interface Gap extends Visit {
  readonly key: string;
  /** The path of the field, by which the gaps of one place are grouped. */
  readonly id: string;
}

/** A room that is being loaded. */
export interface FieldSources {
  /** The loaded state, after `migrate`. */
  readonly state: unknown;
  /** The shapes of containers that the game may have moved to another place. */
  readonly shapes: ReadonlyMap<object, FieldShape>;
  /** Undefined for a room that release 0.1.0 has stored. */
  readonly before: Outline | undefined;
  /** Describes the result of `state` that gives the default values. */
  readonly template: Template;
  /** Calls `state` again, and describes the result. */
  sample(): Template;
  /** The fields that samples have confirmed. A game's rooms share this set, so that only one pays for the samples. */
  readonly confirmed: Set<string>;
}

/** Adds the new fields. Returns the paths of those that `state` has no single default for, which stay missing. */
export function addNewFields(sources: FieldSources): string[] {
  const gaps = withoutRandomKeys(findGaps(sources), sources);
  if (gaps.length === 0) return [];
  const copier = new DefaultCopier(sources.template.containers[0] as object, sources.state as object);
  const hasOneDefault = new Map<string, boolean>();
  const missing = new Set<string>();
  for (const { loaded, place, twin, key, id } of gaps) {
    const shape = place.shape.of(key);
    const isInTwin = twin !== undefined && Object.hasOwn(twin, key);
    if (!isInTwin && !hasOneDefault.has(id)) hasOneDefault.set(id, isSameInAll(place.containers, key));
    if (isInTwin) defineField(loaded, key, copier.copy((twin as Fields)[key], shape));
    else if (hasOneDefault.get(id))
      defineField(loaded, key, copier.copyApart((place.containers[0] as Fields)[key], shape));
    else missing.add(`state${[...place.path, `.${key}`].map((step) => (step[0] === "*" ? "[]" : step)).join("")}`);
  }
  return [...missing];
}

function findGaps({ state, shapes, before, template }: FieldSources): Gap[] {
  const isNew = newFieldTest(before);
  const gaps: Gap[] = [];
  const visited = new Map<Template, Set<object>>();
  const placesByShape = new Map<FieldShape, Pick<Visit, "place" | "before">>();
  const visit = (loaded: unknown, place: Template | undefined, outline: Outline | undefined, twin: unknown): void => {
    if (!isContainer(loaded) || place === undefined || place.children.size === 0) return;
    const seen = visited.get(place) ?? new Set();
    if (seen.has(loaded) || classOf(loaded) !== classOf(place.containers[0] as object)) return;
    visited.set(place, seen.add(loaded));
    const here = { loaded, place, before: outline, twin: isContainer(twin) ? twin : undefined };
    if (place.isCollection) visitEntries(here);
    else visitFields(here);
  };
  const visitFields = (here: Visit): void => {
    const { loaded, place, twin } = here;
    for (const [step, child] of place.children) {
      const key = step.slice(1);
      if (Object.hasOwn(loaded, key)) visit(valueAt(loaded, key), child, here.before?.[step], valueAt(twin, key));
      else if (isRequired(place.shape, key) || isNew(here, step)) gaps.push({ ...here, key, id: idOf(child) });
    }
  };
  const visitEntries = ({ loaded, place, before: outline, twin }: Visit): void => {
    for (const [key, entry] of entriesOf(loaded)) {
      if (!isContainer(entry)) continue;
      const step = entryStepOf(entry);
      const entryTwin = Array.isArray(loaded) ? undefined : valueAt(twin, key);
      const isAlike = step !== "*" || place.shape.of(key).type !== "any" || hasFieldsOf(entry, outline?.[step]);
      if (isAlike || entryTwin !== undefined) visit(entry, place.children.get(step), outline?.[step], entryTwin);
    }
  };
  const notePlaces = (place: Template, outline: Outline | undefined): void => {
    placesByShape.set(place.shape, { place, before: outline });
    for (const [step, child] of place.children) if (child.shape.type !== "any") notePlaces(child, outline?.[step]);
  };

  visit(state, template, before, template.containers[0]);
  // A container keeps its shape when it moves, so it needs the fields of the place that it came from.
  notePlaces(template, before);
  for (const [loaded, shape] of shapes) {
    const origin = placesByShape.get(shape);
    visit(loaded, origin?.place, origin?.before, undefined);
  }
  return gaps;
}

/** Makes the test for whether a field that an object lacks is new, and so was not deleted by the game. */
function newFieldTest(root: Outline | undefined): (visit: Visit, step: string) => boolean {
  // With no outline, any nested object could be a dictionary. Only the root and the shape are trusted to name fields.
  if (root === undefined) return ({ place }, step) => place.path.length === 0 || place.shape.fields.has(step.slice(1));
  let allSteps: Set<string> | undefined;
  return ({ place, before = {} }, step) => {
    const steps = Object.keys(before);
    if (steps.length === 0) {
      // The object may come from another place, as when `migrate` has moved it. Its deleted keys must stay deleted.
      allSteps ??= stepsIn(root, new Set());
      return !allSteps.has(step);
    }
    if (Object.hasOwn(before, step) || Object.hasOwn(before, "*")) return false;
    // A number or a date that has replaced another is taken for a key from the clock, which no sample would reveal.
    const isNumeric = (one: string): boolean => /^\.\d/.test(one);
    return !(isNumeric(step) && steps.some((old) => isNumeric(old) && !place.children.has(old)));
  };
}

function withoutRandomKeys(gaps: Gap[], { sample, confirmed }: FieldSources): Gap[] {
  let doubtful = [...new Set(gaps.map(({ id }) => id))].filter((id) => !confirmed.has(id));
  for (let count = 0; count < SAMPLES && doubtful.length > 0; count++) {
    const template = sample();
    doubtful = doubtful.filter((id) => hasPlace(template, JSON.parse(id)));
  }
  for (const id of doubtful) confirmed.add(id);
  return gaps.filter(({ id, place, key }) => confirmed.has(id) || isRequired(place.shape, key));
}

/** Whether the tracker refuses an object that lacks this field. */
function isRequired(shape: FieldShape, key: string): boolean {
  return shape.fields.has(key) && (shape.type === "record" || shape.of(key).hidesAnything);
}

/** Whether a plain object in a collection looks like those that `state` used to put there. */
function hasFieldsOf(entry: object, outline: Outline = {}): boolean {
  const steps = Object.keys(outline);
  return steps.length > 0 && steps.every((step) => step[0] === "*" || Object.hasOwn(entry, step.slice(1)));
}

function isSameInAll(objects: readonly object[], key: string): boolean {
  const first = valueAt(objects[0], key);
  return objects.every((object) => Object.hasOwn(object, key) && !findDivergence(first, valueAt(object, key)));
}

function hasPlace(root: Template, path: readonly string[]): boolean {
  return path.reduce<Template | undefined>((place, step) => place?.children.get(step), root) !== undefined;
}

function stepsIn(outline: Outline, steps: Set<string>): Set<string> {
  for (const [step, inner] of Object.entries(outline)) stepsIn(inner, steps.add(step));
  return steps;
}

function valueAt(container: object | undefined, key: unknown): unknown {
  if (container instanceof Map) return container.get(key);
  const hasKey = container !== undefined && typeof key === "string" && Object.hasOwn(container, key);
  return hasKey ? (container as Fields)[key] : undefined;
}

const idOf = ({ path }: Template): string => JSON.stringify(path);
