import { invalidArgument } from "../../protocol/errors.ts";
import { describeValue } from "../../protocol/validate.ts";
import type { Player } from "../core/api/room.ts";

/** Whether a player may see something. For a field it gets the object that holds it, and for an entry the entry. */
// biome-ignore lint/suspicious/noExplicitAny: a shape is declared apart from the state's type, so the caller names both
export type Visibility = (player: Player<any, any>, subject: any) => boolean;

/** Which entries of a collection a player gets. With both, an entry must pass both. */
export interface EntryFilter {
  /** Those for which this returns true. */
  readonly visibleTo?: Visibility;
  /** Those within this distance of the player's `viewpoint`, by their `position` or their `x`, `y` and `z`. */
  readonly near?: number;
}

/**
 * What a value in the state is like: a wire type, `"any"`, an object of shapes for some of an object's fields, or
 * something from {@link field}.
 */
export type Shape = "i" | "l" | "f" | "d" | "s" | "any" | FieldShape | { readonly [name: string]: Shape };

/** A shape that {@link field} has made. */
export class FieldShape {
  /** The build strips the other members, and a class with none would take any value. */
  declare private readonly brand: never;
  /** @internal */
  readonly type: "any" | "i" | "l" | "f" | "d" | "s" | "steps" | "object" | "record" | "each" | "local" = "any";
  /** @internal Steps in one unit. */
  readonly scale: number = 0;
  /** @internal */
  readonly fields: ReadonlyMap<string, FieldShape> = new Map();
  /** @internal */
  readonly element: FieldShape | undefined;
  /** @internal */
  readonly filter: EntryFilter | undefined;
  /** @internal Who sees the field that has this shape. Everyone if undefined, and nobody if null. */
  readonly audience: Visibility | null | undefined;
  /** @internal The fields whose audience has to be asked. */
  readonly ruledFields: readonly string[];
  /** @internal Here, or at any depth within. */
  readonly hidesAnything: boolean;
  /** @internal Whether a store keeps the field that has this shape, and whether it keeps all of its own. */
  readonly isStored: boolean = true;
  /** @internal */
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

  /** @internal Whether players can see different contents. */
  get isRuled(): boolean {
    return this.filter !== undefined || this.ruledFields.length > 0;
  }

  /** @internal The shape of what a container of this shape holds under a key. */
  of(key: unknown): FieldShape {
    return this.element ?? this.fields.get(key as string) ?? ANY;
  }
}

export const ANY = new FieldShape({});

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
  if (inner.audience !== undefined) throw invalidArgument("a field can have only one rule of who sees it");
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

/** Makes the shapes that a letter or an object cannot say. */
export const field = {
  /** A number that players get rounded to a multiple of `step`. A small change then costs one byte. */
  precision(step: number): FieldShape {
    requirePositive("precision", step);
    return new FieldShape({ type: "steps", scale: 1 / step });
  },

  /** An object with exactly these fields, which can be neither added to nor deleted. It is the fastest to change. */
  record(fields: { readonly [name: string]: Shape }): FieldShape {
    return new FieldShape({ type: "record", fields: compileFields(fields) });
  },

  /** An array, a Map, a Set or an object whose values all have one shape. */
  each(shape: Shape, filter: EntryFilter = {}): FieldShape {
    const { visibleTo, near, ...rest } = filter;
    const [stray] = Object.keys(rest);
    if (stray !== undefined) throw invalidArgument(`each has no option ${stray}; it can have visibleTo and near`);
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

  /** A field that only some players get. `rule` is asked each tick, with the player and the object that has the field. */
  visibleTo(rule: Visibility, shape: Shape = "any"): FieldShape {
    requireFunction(rule);
    return withAudience(rule, shape);
  },

  /** A field that no player gets. */
  hidden: (shape: Shape = "any"): FieldShape => withAudience(null, shape),

  /** A field that players get, but that no store keeps. A loaded room has there what a new one has, or else 0, "" or undefined. */
  transient: (shape: Shape = "any"): FieldShape => new FieldShape({ ...compileShape(shape), isStored: false }),

  /** A field that is no part of the state: it can hold anything, such as a player or a timer, and is neither sent, undone nor stored. */
  local: (): FieldShape => new FieldShape({ type: "local", audience: null, isStored: false }),
};

/** Whether a container of one shape can stand where the other is declared. Who sees the field itself does not count. */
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

/** Never -0, and without the branch that `Math.round` has. @internal */
export const toSteps = (value: number, scale: number): number => Math.floor(value * scale + 0.5);

/** A value as players get it. @internal */
export function toWire(value: unknown, { type, scale }: FieldShape): unknown {
  if (type === "f") return Math.fround(value as number);
  if (type === "steps") return toSteps(value as number, scale) / scale;
  return type === "i" ? (value as number) + 0 : value;
}
