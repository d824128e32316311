// Checks a shape against the type of a state at compile time, as check-value.ts does with values at run time. Each
// fault is a sentence that names its path, because the compiler prints that sentence in its error. The recursion follows
// the shape, which is finite, so the state's type can be recursive.
import type { IsAny, Settled } from "../core/api/game-types.ts";
import type {
  Collection,
  DataKey,
  ElementOf,
  FieldValue,
  HoldersOf,
  IsMethod,
  KeyText,
  ObjectsIn,
} from "./data-types.ts";
import type { FieldShape } from "./shape.ts";

/**
 * The type that a game's `shape` must have. It is `Given` if that is right. Otherwise each wrong part is replaced by the
 * sentence that says why, so that the compiler points at that part.
 */
export type CheckedShape<Given, Value, Holder, Viewer, Path extends string> = [
  Faults<Given, Value, Holder, Viewer, Path>,
] extends [never]
  ? Given
  : Given extends string | FieldShape
    ? ShapeError<Faults<Given, Value, Holder, Viewer, Path>>
    : [ObjectFault<Value, Path>] extends [never]
      ? CheckedFields<Settled<Given>, Value, Viewer, Path>
      : ShapeError<ObjectFault<Value, Path>>;

type CheckedFields<Given, Value, Viewer, Path extends string> = {
  readonly [Name in keyof Given]: [NameFault<Value, Name, Path>] extends [never]
    ? CheckedShape<Given[Name], FieldValue<Value, Name>, HoldersOf<Value, Name>, Viewer, `${Path}.${KeyText<Name>}`>
    : ShapeError<NameFault<Value, Name, Path>>;
};

/** No shape has this type. It only shows its sentence in the compiler's error. */
interface ShapeError<Sentence> {
  readonly error: Sentence;
}

/** Every fault of a shape, as a union of sentences. A shape of a wide type, such as `Shape`, is not checked. */
type Faults<Given, Value, Holder, Viewer, Path extends string> = FieldShape extends Given
  ? never
  : Given extends { readonly "~declared": infer Declared }
    ? RuleFault<Declared, Value, Holder, Viewer, Path> | DeclaredFaults<Declared, Value, Holder, Viewer, Path>
    : Given extends FieldShape | "any" | undefined
      ? never
      : Given extends "i" | "f" | "d"
        ? ScalarFault<Value, number, `${Path} is not always a number`>
        : Given extends "l"
          ? ScalarFault<Value, bigint, `${Path} is not always a bigint`>
          : Given extends "s"
            ? ScalarFault<Value, string, `${Path} is not always a string`>
            : Given extends ObjectsIn<Given>
              ? FieldFaults<Given, Value, Viewer, Path>
              : `the shape of ${Path} must be i, l, f, d, s, any, an object or a field function's result; a constant needs 'as const'`;

type DeclaredFaults<Declared, Value, Holder, Viewer, Path extends string> = Declared extends { inner: infer Inner }
  ? Faults<Inner, Value, Holder, Viewer, Path>
  : Declared extends { record: infer Fields }
    ? FieldFaults<Fields, Value, Viewer, Path> | RecordFault<Fields, ObjectsIn<Value>, Path>
    : Declared extends { each: infer Element; filter: infer Options }
      ? [Scalars<Value>] extends [never]
        ?
            | Faults<Element, ElementOf<Value>, Value, Viewer, `${Path}.*`>
            | ("near" extends Options ? NearFault<ElementOf<Value>, Path> : never)
        : `${Path} is not always an array, a Map, a Set or an object`
      : never;

type ScalarFault<Value, Wanted, Sentence> = unknown extends Value ? never : [Value] extends [Wanted] ? never : Sentence;

/** The members of a union that no shape of a container allows. A container can always be null or undefined. */
type Scalars<Value> = unknown extends Value ? never : Extract<Value, string | number | bigint | boolean>;

type ObjectFault<Value, Path extends string> = unknown extends Value
  ? never
  : [Value, Path] extends [undefined, "state"]
    ? "the game has no state"
    : [Extract<Value, Collection>] extends [never]
      ? [Scalars<Value>] extends [never]
        ? never
        : `${Path} is not always an object`
      : `${Path} is a collection, so its shape is field.each(...)`;

type FieldFaults<Fields, Value, Viewer, Path extends string> = unknown extends Value
  ? never
  : [ObjectFault<Value, Path>] extends [never]
    ? {
        [Name in keyof Fields]-?: [NameFault<Value, Name, Path>] extends [never]
          ? Faults<Fields[Name], FieldValue<Value, Name>, HoldersOf<Value, Name>, Viewer, `${Path}.${KeyText<Name>}`>
          : NameFault<Value, Name, Path>;
      }[keyof Fields]
    : ObjectFault<Value, Path>;

type NameFault<Value, Name, Path extends string> = string extends Name
  ? never
  : [HoldersOf<Value, Name>] extends [never]
    ? true extends HasUnlistedFields<ObjectsIn<Value>>
      ? never
      : `${Path} has no field ${KeyText<Name>}`
    : never;

/**
 * Whether an object can have fields that `keyof` does not list. It can if it has private fields, or if its type says
 * nothing, like that of `{}` or of the items of `[]`.
 */
type HasUnlistedFields<T> = [T] extends [never]
  ? true
  : T extends unknown
    ? { [Key in keyof T]: T[Key] } extends T
      ? [keyof T] extends [never]
        ? true
        : false
      : true
    : never;

type RecordFault<Fields, T, Path extends string> = string extends keyof Fields
  ? never
  : T extends unknown
    ? `the record of ${Path} lacks the field ${Exclude<KeyText<CertainKey<T>>, KeyText<keyof Fields>>}`
    : never;

/** The fields that an object certainly has. A getter looks like a field, so an object with methods has none. */
type CertainKey<T> =
  IsAny<T> extends true
    ? never
    : true extends { [Key in keyof T]: IsMethod<T[Key]> }[keyof T]
      ? never
      : DataKey<{ [Key in keyof T as Record<never, never> extends Pick<T, Key> ? never : Key]: T[Key] }>;

type NearFault<Entry, Path extends string> = unknown extends Entry
  ? never
  : [Entry] extends [never]
    ? never
    : [HoldersOf<Entry, "position" | "x" | "y" | "z"> | Extract<Entry, readonly number[]>] extends [never]
      ? `near needs a position, or x, y and z, in ${Path}.*`
      : never;

/** Checks a rule whose parameters have been annotated, as they are in a shape outside `defineGame`. */
type RuleFault<Declared, Value, Holder, Viewer, Path extends string> = Declared extends {
  rule: (player: infer Player, subject: infer Subject) => boolean;
}
  ? [Viewer] extends [Player]
    ? Declared extends { each: unknown }
      ? ScalarFault<ElementOf<Value>, Subject, `the rule of ${Path} does not take its entries`>
      : ScalarFault<Holder, Subject, `the rule of ${Path} does not take the object that has this field`>
    : `the rule of ${Path} does not take this game's players`
  : never;
