// The types that connect a shape with the type of a state. Information flows both ways. `ShapeContext` carries the
// state's types down to each visibility rule, and `TypedShape` carries what the `field` functions declared back up.
// shape-faults.ts compares the two.
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { Settled } from "../core/api/game-types.ts";
import type { ElementOf, FieldName, FieldValue, HoldersOf } from "./data-types.ts";
import type { EntryFilter, FieldShape, Shape, Visibility } from "./shape.ts";

/** The type of something that a shape cannot know, because it is declared outside `defineGame`. */
// biome-ignore lint/suspicious/noExplicitAny: a rule in such a shape must be free to read any field
export type Unchecked = any;

/** Where a shape is used: the value that it describes, the object that has this value, and the game's player types. */
interface ShapePlace<Value, Holder, Messages, Data> {
  /** Exists only for the compiler. */
  readonly "~place"?: { value: Value; holder: Holder; messages: Messages; data: Data };
}

/** A {@link FieldShape} whose type records what it declares. The `field` functions return these. */
export interface TypedShape<
  Declared,
  Value = Unchecked,
  Holder = Unchecked,
  Messages extends Declarations = Unchecked,
  Data = Unchecked,
> extends FieldShape,
    ShapePlace<Value, Holder, Messages, Data> {
  /** Exists only for the compiler. */
  readonly "~declared": Declared;
  /**
   * A shape cannot be called. TypeScript postpones a generic call that returns something callable until it has inferred
   * the rest of the outer call. So this signature lets a rule get its types from the `state` beside it.
   */
  (notCallable: never): never;
}

/**
 * Gives each `field` call in a shape its {@link ShapePlace}, while the shape's own type `Given` is not yet inferred.
 * After that this type is `never`, so it lets nothing pass and shows in no error.
 */
export type ShapeContext<Given, Value, Holder, Messages, Data> = [Given] extends [never]
  ? Places<Value, Holder, Messages, Data>
  : never;

type Places<Value, Holder, Messages, Data> =
  ShapePlace<Value, Holder, Messages, Data> | FieldPlaces<Value, Messages, Data>;

type FieldPlaces<Value, Messages, Data> = {
  readonly [Name in keyof AllFields<Value> & string]?: Places<
    Known<Value, FieldValue<Value, Name>>,
    Known<Value, HoldersOf<Value, Name>>,
    Messages,
    Data
  >;
};

/** The compiler knows that any name can be a key of this type, even before it has inferred `Value`. */
type AllFields<Value> = [Value] extends [unknown] ? Record<FieldName<Value>, true> : never;

/** The type of a container's entries, as a rule gets them. */
type EntryOf<Value> = Known<Value, ElementOf<Value>>;

/** `Part`, unless nothing is known of the value that it is a part of. */
type Known<Whole, Part> = unknown extends Whole ? Unchecked : [Part] extends [never] ? Unchecked : Part;

/** A shape as an argument of a `field` function: it is inferred as `Given`, and its own parts get their places. */
type ShapeArgument<Given, Value, Holder, Messages, Data> =
  Given | ShapeContext<Given, Settled<Value>, Settled<Holder>, Settled<Messages>, Settled<Data>>;

/** The functions of `field`. The compiler infers all their type parameters. */
export interface FieldFunctions {
  /** A number that players get rounded to a multiple of `step`. A small change then costs one byte. */
  precision(step: number): TypedShape<{ inner: "d" }>;

  /** An object with exactly these fields: none can be added or deleted. Records are the fastest objects to change. */
  record<
    const Given extends { readonly [name: string]: Shape },
    Value = Unchecked,
    Holder = Unchecked,
    Messages extends Declarations = Unchecked,
    Data = Unchecked,
  >(
    fields: ShapeArgument<Given, Value, Holder, Messages, Data>,
  ): TypedShape<{ record: Given }, Value, Holder, Messages, Data>;

  /** An array, a Map, a Set or an object whose values all have one shape. */
  each<
    const Given extends Shape,
    Value = Unchecked,
    Holder = Unchecked,
    Messages extends Declarations = Unchecked,
    Data = Unchecked,
    Options extends keyof EntryFilter = never,
    Entry = EntryOf<Value>,
  >(
    shape: ShapeArgument<Given, EntryOf<Value>, Value, Messages, Data>,
    filter?: EntryFilter<Entry, Messages, Data> & { readonly [Name in Options]?: unknown },
  ): TypedShape<
    { each: Given; filter: Options; rule: Visibility<Entry, Messages, Data> },
    Value,
    Holder,
    Messages,
    Data
  >;

  /**
   * A field that only some players get. `rule` is called each tick, with the player and the object that has the field.
   */
  visibleTo<
    const Given extends Shape,
    Value = Unchecked,
    Holder = Unchecked,
    Messages extends Declarations = Unchecked,
    Data = Unchecked,
  >(
    rule: Visibility<Holder, Messages, Data>,
    shape?: ShapeArgument<Given, Value, Holder, Messages, Data>,
  ): TypedShape<
    { inner: Given; audience: "some"; rule: Visibility<Holder, Messages, Data> },
    Value,
    Holder,
    Messages,
    Data
  >;

  /** A field that no player gets. */
  hidden<
    const Given extends Shape,
    Value = Unchecked,
    Holder = Unchecked,
    Messages extends Declarations = Unchecked,
    Data = Unchecked,
  >(
    shape?: ShapeArgument<Given, Value, Holder, Messages, Data>,
  ): TypedShape<{ inner: Given; audience: "nobody" }, Value, Holder, Messages, Data>;

  /**
   * A field that players get, but that is not stored. When a room is loaded, the field has the value that it has in a
   * new room, or else 0, "" or undefined.
   */
  transient<
    const Given extends Shape,
    Value = Unchecked,
    Holder = Unchecked,
    Messages extends Declarations = Unchecked,
    Data = Unchecked,
  >(
    shape?: ShapeArgument<Given, Value, Holder, Messages, Data>,
  ): TypedShape<{ inner: Given }, Value, Holder, Messages, Data>;

  /**
   * A field that is not part of the state. It can hold anything, such as a player or a timer. It is not sent, not
   * rolled back and not stored.
   */
  local(): TypedShape<{ audience: "nobody" }>;
}

/**
 * A checked shape without the state's types in it. A game's type is then shorter, and a declaration file need not name
 * the types of the state's parts, which their modules may not export.
 */
export type WithoutPlaces<Given> = FieldShape extends Given
  ? Shape
  : Given extends { readonly "~declared": infer Declared }
    ? TypedShape<{
        [Key in Exclude<keyof Declared, "rule">]: Key extends "filter" ? Declared[Key] : WithoutPlaces<Declared[Key]>;
      }>
    : Given extends object
      ? { [Name in keyof Given]: WithoutPlaces<Given[Name]> }
      : Given;
