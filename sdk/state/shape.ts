// Shapes: a game's optional description of its state. A shape gives a value's type on the wire, says which players see
// it, and says whether it is stored. The tracker checks values against their shapes, and the delta encoder uses the
// shapes to round and to hide values.
import { invalidArgument } from "../../protocol/errors.ts";
import { describeValue } from "../../protocol/validate.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { Player } from "../core/api/room.ts";
import type { FieldFunctions, Unchecked } from "./shape-types.ts";

/**
 * Decides whether a player may see something. For a field, `subject` is the object that has the field. For an entry of
 * a collection, `subject` is the entry's value.
 */
export type Visibility<Subject = Unchecked, Messages extends Declarations = Unchecked, Data = Unchecked> = (
  player: Player<Messages, Data>,
  subject: Subject,
) => boolean;

/** Chooses which entries of a collection a player gets. If both options are set, an entry must pass both. */
export interface EntryFilter<Entry = Unchecked, Messages extends Declarations = Unchecked, Data = Unchecked> {
  /** The player gets only the entries for which this function returns true. */
  readonly visibleTo?: Visibility<Entry, Messages, Data>;
  /**
   * The player gets only the entries within this distance of its `viewpoint`. An entry's location is its `position`, or
   * else its `x`, `y` and `z`.
   */
  readonly near?: number;
}

/**
 * Describes a value in the state. A shape is a type letter as in a signature, `"any"`, a plain object that gives the
 * shapes of some fields, or the result of a {@link field} function.
 */
export type Shape = "i" | "l" | "f" | "d" | "s" | "any" | FieldShape | { readonly [name: string]: Shape };

/** A shape that {@link field} has made. */
export class FieldShape {
  /** Keeps this type distinct. The build strips most other members, and a plain object could match the rest. */
  declare private readonly brand: never;
  /** @internal */
  readonly type: "any" | "i" | "l" | "f" | "d" | "s" | "steps" | "object" | "record" | "each" | "local" = "any";
  /** @internal The number of steps in one unit for `field.precision`, and 0 for every other shape. */
  readonly scale: number = 0;
  /** @internal */
  readonly fields: ReadonlyMap<string, FieldShape> = new Map();
  /** @internal */
  readonly element: FieldShape | undefined;
  /** @internal */
  readonly filter: EntryFilter | undefined;
  /** @internal Who sees the field that has this shape: everyone if undefined, and nobody if null. */
  readonly audience: Visibility | null | undefined;
  /** @internal The names of the fields that have a `visibleTo` rule. */
  readonly ruledFields: readonly string[];
  /** @internal Whether this shape, or a shape at any depth inside it, hides something from players. */
  readonly hidesAnything: boolean;
  /** @internal Whether a store keeps the field that has this shape. */
  readonly isStored: boolean = true;
  /** @internal Whether a store keeps every field or element directly inside this shape. */
  readonly isAllStored: boolean;

  /** @internal */
  constructor(parts: Partial<FieldShape>) {
    Object.assign(this, parts);
    this.ruledFields = [...this.fields].filter(([, { audience }]) => audience).map(([name]) => name);
    this.isAllStored = [this.element, ...this.fields.values()].every((inner) => inner?.isStored !== false);
    this.hidesAnything =
      this.audience !== undefined ||
      this.filter !== undefined ||
      [this.element, ...this.fields.values()].some((inner) => inner?.hidesAnything);
  }

  /** @internal Whether different players can see different entries of a container with this shape. */
  get isRuled(): boolean {
    return this.filter !== undefined || this.ruledFields.length > 0;
  }

  /** @internal Returns the shape of the value that a container with this shape holds under a key. */
  of(key: unknown): FieldShape {
    return this.element ?? this.fields.get(key as string) ?? ANY;
  }
}

/** The shape of a value for which the game has declared nothing. */
export const ANY = new FieldShape({});

/** Turns any form of shape into a {@link FieldShape}. Throws `invalid-argument` if it is not a valid shape. */
export function compileShape(shape: Shape): FieldShape {
  if (shape instanceof FieldShape) return shape;
  if (shape === "any") return ANY;
  if (typeof shape === "string" && /^[ilfds]$/.test(shape)) return new FieldShape({ type: shape });
  if (shape?.constructor?.name === FieldShape.name)
    throw invalidArgument(
      'a shape comes from a second copy of zstar: install only one, and load it as an ES module, with "type": "module" in package.json',
    );
  return new FieldShape({ type: "object", fields: compileFields(shape) });
}

function compileFields(shapes: unknown): Map<string, FieldShape> {
  if (typeof shapes !== "object" || shapes === null || Object.getPrototypeOf(shapes) !== Object.prototype) {
    const forms = '"i", "l", "f", "d", "s", "any", an object of shapes, or something from `field`';
    throw invalidArgument(`a shape is ${forms}, not ${describeValue(shapes)}`);
  }
  return new Map(Object.entries(shapes).map(([name, shape]) => [name, compileShape(shape)]));
}

function withAudience(audience: Visibility | null, shape: Shape): FieldShape {
  const inner = compileShape(shape);
  if (inner.audience !== undefined) throw invalidArgument("a field can have only one visibility rule");
  return new FieldShape({ ...inner, audience });
}

function requireFunction(rule: unknown): void {
  if (typeof rule !== "function") throw invalidArgument(`visibleTo needs a function, not ${describeValue(rule)}`);
}

function requirePositive(name: string, value: unknown): void {
  if (!(typeof value === "number" && value > 0 && Number.isFinite(value) && Number.isFinite(1 / value))) {
    throw invalidArgument(`${name} needs a number above 0, not ${describeValue(value)}`);
  }
}

/**
 * Makes the shapes that a type letter or a plain object cannot express.
 *
 * @throws A `TypeError` with the code `invalid-argument`, from any of these functions, if an argument is not valid.
 * @example
 * ```ts
 * const shape = {
 *   deck: field.hidden(),
 *   ships: field.each(field.record({ x: field.precision(0.01), y: field.precision(0.01) }), { near: 50 }),
 *   seats: field.each({ hand: field.visibleTo((player, seat) => seat.owner === player.id) }),
 * };
 * ```
 */
export const field = {
  precision(step: number): FieldShape {
    requirePositive("precision", step);
    return new FieldShape({ type: "steps", scale: 1 / step });
  },

  record(fields: { readonly [name: string]: Shape }): FieldShape {
    return new FieldShape({ type: "record", fields: compileFields(fields) });
  },

  each(shape: Shape, filter: EntryFilter = {}): FieldShape {
    const { visibleTo, near, ...rest } = filter;
    const [unknownOption] = Object.keys(rest);
    if (unknownOption !== undefined)
      throw invalidArgument(`each has no option ${unknownOption}; it can have visibleTo and near`);
    if (visibleTo !== undefined) requireFunction(visibleTo);
    if (near !== undefined) requirePositive("near", near);
    const element = compileShape(shape);
    if (element.audience !== undefined) {
      throw invalidArgument(
        "to hide some entries write each(shape, { visibleTo }), and to hide all put the rule around each",
      );
    }
    return new FieldShape({
      type: "each",
      element,
      filter: (visibleTo ?? near) === undefined ? undefined : { visibleTo, near },
    });
  },

  visibleTo(rule: Visibility, shape: Shape = "any"): FieldShape {
    requireFunction(rule);
    return withAudience(rule, shape);
  },

  hidden: (shape: Shape = "any"): FieldShape => withAudience(null, shape),

  transient: (shape: Shape = "any"): FieldShape => new FieldShape({ ...compileShape(shape), isStored: false }),

  local: (): FieldShape => new FieldShape({ type: "local", audience: null, isStored: false }),
} as FieldFunctions;

/**
 * Tells whether a container with one shape may be put where the other shape is declared. The `audience` of the two
 * shapes themselves is ignored, but that of each field inside them must match.
 */
export function isSameShape(one: FieldShape, other: FieldShape): boolean {
  const isSameField = (a: FieldShape | undefined, b: FieldShape | undefined): boolean =>
    a === b || (a !== undefined && b !== undefined && a.audience === b.audience && isSameShape(a, b));
  return (
    one === other ||
    (one.type === other.type &&
      one.scale === other.scale &&
      one.filter?.near === other.filter?.near &&
      one.filter?.visibleTo === other.filter?.visibleTo &&
      isSameField(one.element, other.element) &&
      one.fields.size === other.fields.size &&
      [...one.fields].every(([name, shape]) => isSameField(shape, other.fields.get(name))))
  );
}

/** Rounds a number to whole steps. Unlike `Math.round`, it never returns -0 and needs no branch. @internal */
export const toSteps = (value: number, scale: number): number => Math.floor(value * scale + 0.5);

/** Returns a value as players get it, which means rounded as its shape says. @internal */
export function toWire(value: unknown, { type, scale }: FieldShape): unknown {
  if (type === "f") return Math.fround(value as number);
  if (type === "steps") return toSteps(value as number, scale) / scale;
  // Adding 0 turns -0 into 0.
  return type === "i" ? (value as number) + 0 : value;
}
