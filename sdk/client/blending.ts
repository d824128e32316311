// Blends two samples of an Interpolator. It decides which entities in them are the same one, and which numbers are
// quantities. Everything else keeps its earlier value.
import { addField, hasFields, isEnumerable } from "../state/copy.ts";
import { isContainer } from "../state/path.ts";

/** How a number gets from one sample to the next. A `label` jumps if it is whole, and is otherwise a quantity. */
type Motion = "linear" | "angle" | "discrete" | "label";

/** The last words of names whose whole numbers are categories or counts, so that no value lies between two of them. */
const LABELS = new Set(
  (
    "color colour tint rgb rgba kind type team owner seat slot index frame state status mode phase flag mask " +
    "mesh model sprite skin tile weapon level round count score lives ammo kills deaths seed"
  ).split(" "),
);

/** The most field names whose last word is remembered. An object that is used as a dictionary has endless names. */
const MAX_NAMES = 1024;
const LAST_WORDS = new Map<string, string>();

export interface BlendOptions {
  readonly id: string;
  readonly angles: readonly string[];
  readonly discrete: readonly string[];
  readonly continuous: readonly string[];
}

export class Blender {
  /** For each object of a sample, the object that it is a copy of. Patches keep a client's objects, so this names it. */
  readonly sources = new WeakMap<object, object>();
  private readonly id: string;
  /** The motions that the options give. They also hold for everything inside such a field. */
  private readonly declared = new Map<string, Motion>();

  constructor({ id, angles, discrete, continuous }: BlendOptions) {
    this.id = id;
    for (const name of continuous) this.declared.set(name, "linear");
    for (const name of angles) this.declared.set(name, "angle");
    for (const name of [...discrete, id]) this.declared.set(name, "discrete");
  }

  /** Returns the value that is `fraction` of the way from one sample to the next. */
  blend(first: unknown, second: unknown, fraction: number): unknown {
    // A sample can have cycles and shared objects, so each object is blended only once.
    const results = new Map<object, object>();
    const start = <T extends object>(from: object, result: T): T => {
      results.set(from, result);
      return result;
    };
    const blend = (from: unknown, to: unknown, motion: Motion, inherited?: Motion): unknown => {
      if (typeof from === "number" && typeof to === "number") return blendNumbers(from, to, fraction, motion);
      if (!isContainer(from) || !isContainer(to) || inherited === "discrete") return from;
      if (results.has(from)) return results.get(from);
      if (from instanceof Map && to instanceof Map) {
        const result = start(from, new Map());
        for (const [key, value] of from) result.set(key, blend(value, to.get(key), motion, inherited));
        return result;
      }
      if (from instanceof Set && to instanceof Set) {
        const result = start(from, new Set());
        const partners = this.partnersOf([...from], [...to]);
        for (const [index, member] of [...from].entries())
          result.add(blend(member, partners?.[index], motion, inherited));
        return result;
      }
      if (Array.isArray(from) && Array.isArray(to)) {
        const result = start(from, [] as unknown[]);
        const partners = this.partnersOf(from, to) ?? (from.length === to.length ? to : []);
        for (const [index, item] of from.entries()) result.push(blend(item, partners[index], motion, inherited));
        return result;
      }
      if (!hasFields(from) || !hasFields(to) || !Object.is(this.idOf(from), this.idOf(to))) return from;
      const result = start(from, Object.create(Object.getPrototypeOf(from)));
      for (const key of Object.getOwnPropertyNames(from)) {
        const declared = this.declared.get(key) ?? inherited;
        const own = isId(key) && !this.declared.has(key) ? "discrete" : (declared ?? guessMotion(key, from[key]));
        addField(result, key, blend(from[key], to[key], own, declared), isEnumerable(from, key));
      }
      return result;
    };
    return blend(first, second, "linear");
  }

  /**
   * Finds each item's later self by its id, or else by the object that it was copied from. Returns undefined if no item
   * has an id and none has a later self, so that only their order can pair them.
   */
  private partnersOf(from: readonly unknown[], to: readonly unknown[]): unknown[] | undefined {
    if (!from.some(isContainer)) return undefined;
    const identityOf = (item: unknown): unknown =>
      isContainer(item) ? (this.idOf(item) ?? this.sources.get(item)) : undefined;
    // Items that share an id are paired in their order.
    const later = new Map<unknown, unknown[]>();
    for (const item of to.toReversed()) {
      const identity = identityOf(item);
      if (identity === undefined) continue;
      const items = later.get(identity) ?? [];
      items.push(item);
      later.set(identity, items);
    }
    const partners = from.map((item) => later.get(identityOf(item))?.pop());
    if (from.some((item) => this.idOf(item) !== undefined)) return partners;
    if (partners.every((partner) => partner === undefined)) return undefined;
    // A number that stands between objects has no identity, and keeps its place.
    const isSameLength = from.length === to.length;
    return partners.map((partner, index) => (isSameLength && !isContainer(from[index]) ? to[index] : partner));
  }

  private idOf(item: unknown): unknown {
    const id = hasFields(item) ? item[this.id] : undefined;
    return isContainer(id) ? undefined : id;
  }
}

/** Judges a field by its name. A list under a singular name is a vector, as a `color` of red, green and blue is. */
function guessMotion(name: string, value: unknown): Motion {
  const word = lastWordOf(name);
  if (word.endsWith("s") && LABELS.has(word.slice(0, -1))) return "label";
  return typeof value === "number" && LABELS.has(word) ? "label" : "linear";
}

const isId = (name: string): boolean => /^(u|uu|gu)?ids?$/.test(lastWordOf(name));

/** Returns the last word of a name in lower case, such as `id` for `ownerId`, `owner_id` and `ownerID`. */
function lastWordOf(name: string): string {
  let word = LAST_WORDS.get(name);
  if (word === undefined) {
    word = (/([A-Z]+s?|[A-Z]?[a-z]+)\d*$/.exec(name)?.[1] ?? "").toLowerCase();
    if (LAST_WORDS.size < MAX_NAMES) LAST_WORDS.set(name, word);
  }
  return word;
}

function blendNumbers(from: number, to: number, fraction: number, motion: Motion): number {
  if (motion === "discrete" || (motion === "label" && Number.isInteger(from) && Number.isInteger(to))) return from;
  const distance = to - from;
  // A number that is infinite, or not a number, has no way that leads to it or from it.
  if (!Number.isFinite(distance)) return from;
  return from + fraction * (motion === "angle" ? distance - 360 * Math.round(distance / 360) : distance);
}
