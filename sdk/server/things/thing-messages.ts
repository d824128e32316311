// The fields of a thing, their defaults, and the scene messages (spec/scene.md) that carry them to a client.
import { invalidArgument, invalidData } from "../../../protocol/errors.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { Thing, ThingOptions, Xyz } from "../../core/api/thing.ts";
import { containerFault, scalarFault } from "../../state/check-value.ts";
import { formatPath, isContainer, type Path } from "../../state/path.ts";
import { type FieldShape, field } from "../../state/shape.ts";

const XYZ = field.record({ x: "f", y: "f", z: "f" });

export const THING_SHAPE = field.record({
  id: "i",
  mesh: "i",
  position: XYZ,
  rotation: XYZ,
  scale: XYZ,
  color: field.record({ r: "f", g: "f", b: "f", a: "f" }),
  texture: "i",
  glow: "f",
  parent: "i",
  smooth: "f",
  priority: "f",
  range: "f",
});

/** For each entry of `ASPECTS`, the numbers that were last sent. An aspect that has never been sent has none. */
export type SentValues = (readonly number[])[];

/** The scene's number for linear easing. */
const LINEAR = 1;

/**
 * Makes the plain object of a new thing, with a default for each option that is missing. A vector can be given as an
 * array.
 */
export function thingFrom(id: number, { position, rotation, scale, color, ...rest }: ThingOptions): Thing {
  const withDefaults = <T extends object>(defaults: T, given: object | undefined): T => {
    const names = Object.keys(defaults);
    if (given !== undefined && typeof given !== "object")
      throw invalidArgument(
        `a thing needs { ${names.join(", ")} } or an array of numbers, not ${describeValue(given)}`,
      );
    if (!Array.isArray(given)) return { ...defaults, ...given };
    return { ...defaults, ...Object.fromEntries(given.map((value, index) => [names[index] ?? index, value])) };
  };
  if (typeof rest.parent === "object") throw invalidArgument("a thing's parent is an id: write parent: other.id");
  const given = Object.entries(rest).filter(([, value]) => value !== undefined);
  return {
    mesh: -1,
    texture: -1,
    glow: 0,
    parent: -1,
    smooth: 0,
    priority: 1,
    range: 0,
    ...Object.fromEntries(given),
    id,
    position: withDefaults({ x: 0, y: 0, z: 0 }, position),
    rotation: withDefaults({ x: 0, y: 0, z: 0 }, rotation),
    scale: withDefaults({ x: 1, y: 1, z: 1 }, scale),
    color: withDefaults({ r: 1, g: 1, b: 1, a: 1 }, color),
  };
}

/** Checks a new thing at once, so that the error comes from the call of `spawn`. */
export function checkThing(value: unknown, shape: FieldShape = THING_SHAPE, path: Path = []): void {
  const fault = isContainer(value) ? containerFault(value, shape) : scalarFault(value, shape);
  if (fault !== undefined) throw invalidData(`${formatPath(path, "the new thing")} ${fault}`);
  if (isContainer(value))
    for (const [key, inner] of shape.fields) checkThing(Reflect.get(value, key), inner, [...path, key]);
}

/** A vector as the 32-bit floats that are sent, so that a change too small to be sent is not seen as a change. */
const numbersOf = (vector: Xyz | undefined, fallback: number): number[] =>
  vector ? [Math.fround(vector.x), Math.fround(vector.y), Math.fround(vector.z)] : [fallback, fallback, fallback];

/** A group of a thing's fields that one message carries. */
interface Aspect {
  /** What a client assumes until it gets this aspect's message. It is empty for the position, which is always sent. */
  readonly initial: readonly number[];
  read(thing: Thing): number[];
  /** Builds the message. `seconds` is how long a client takes to move to the new values, if the message can say so. */
  write(id: number, numbers: number[], seconds: number): Message;
}

/** The position is last because its message makes the object appear, and the object should be complete by then. */
const ASPECTS: readonly Aspect[] = [
  {
    initial: [0, 0, 0],
    read: ({ rotation }) => numbersOf(rotation, 0),
    write: (id, angles, seconds) =>
      seconds > 0
        ? direct("objectTurn", "i[3ffi", [id, angles, seconds, LINEAR])
        : direct("objectRotation", "i[3f", [id, angles]),
  },
  {
    initial: [1, 1, 1],
    read: ({ scale }) => numbersOf(scale, 1),
    write: (id, factors, seconds) => direct("objectScale", "i[3ffi", [id, factors, seconds, LINEAR]),
  },
  {
    initial: [1, 1, 1, 1],
    read: ({ color }) => (color ? [color.r, color.g, color.b, color.a].map(Math.fround) : [1, 1, 1, 1]),
    write: (id, color, seconds) => direct("objectColor", "i[4ffi", [id, color, seconds, LINEAR]),
  },
  {
    initial: [-1, 0],
    read: ({ texture, glow }) => [texture, Math.fround(glow)],
    write: (id, material) => direct("objectMaterial", "iif", [id, ...material]),
  },
  {
    initial: [-1],
    read: ({ parent }) => [parent],
    write: (id, parent) => direct("objectParent", "ii", [id, ...parent]),
  },
  {
    initial: [],
    read: ({ mesh, position }) => [mesh, ...numbersOf(position, 0)],
    write: (id, [mesh = -1, ...position], seconds) =>
      seconds > 0
        ? direct("objectMove", "ii[3ffi", [id, mesh, position, seconds, LINEAR])
        : direct("object", "ii[3f", [id, mesh, position]),
  },
];

/** Returns a message for each aspect of the thing that differs from `sent`, and updates `sent` to match. */
export function changesOf(id: number, thing: Thing, sent: SentValues, seconds: number): Message[] {
  const messages: Message[] = [];
  for (const [index, aspect] of ASPECTS.entries()) {
    const before = sent[index] ?? aspect.initial;
    const now = aspect.read(thing);
    if (now.every((number, at) => number === before[at])) continue;
    sent[index] = now;
    messages.push(aspect.write(id, now, seconds));
  }
  return messages;
}
