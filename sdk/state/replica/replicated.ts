// The type of a state as a client has it, worked out from the types of the server's state and of its shape.
import type { IsMethod, KeyNamed } from "../data-types.ts";
import type { FieldShape } from "../shape.ts";

/**
 * A state as a client sees it. It is read-only at every depth, because only the server changes it, and an instance of a
 * class is plain data without its methods. Given the type of the game's shape, it also lacks the hidden and local
 * fields, and a field that has a visibility rule is optional.
 */
export type Replicated<State, Given = unknown> = unknown extends State
  ? State
  : FieldShape extends Given
    ? PlainData<State>
    : Given extends { readonly "~declared": infer Declared }
      ? Declared extends { inner: infer Inner } | { record: infer Inner }
        ? Replicated<State, Declared extends { inner: unknown } ? Declared["inner"] : Inner>
        : Declared extends { each: infer Element; filter: infer Options }
          ? Entries<State, Element, [Options] extends [never] ? false : true>
          : PlainData<State>
      : Given extends string | FieldShape | undefined
        ? PlainData<State>
        : Fields<State, Given>;

type Scalar = string | number | bigint | boolean | null | undefined;

/** A part of the state in which nothing is hidden. */
type PlainData<T> = unknown extends T
  ? T
  : T extends Scalar
    ? T
    : T extends ReadonlyMap<infer Key, infer Value>
      ? ReadonlyMap<Key, PlainData<Value>>
      : T extends ReadonlySet<infer Member>
        ? ReadonlySet<PlainData<Member>>
        : T extends readonly (infer Item)[]
          ? // The compiler expands a mapped array at once, which would never end for a recursive type such as JSON.
            Item[] extends T
            ? readonly PlainData<Item>[]
            : { readonly [Index in keyof T]: PlainData<T[Index]> }
          : { readonly [Key in keyof T as SentKey<T, Key>]: PlainData<T[Key]> };

type SentKey<T, Key extends keyof T> = Key extends symbol ? never : IsMethod<T[Key]> extends true ? never : Key;

/** A container whose shape is `field.each`. A filter can take any entry away, even from a tuple or an object. */
type Entries<T, Element, IsFiltered> = T extends Scalar
  ? T
  : T extends ReadonlyMap<infer Key, infer Value>
    ? ReadonlyMap<Key, Replicated<Value, Element>>
    : T extends ReadonlySet<infer Member>
      ? ReadonlySet<Replicated<Member, Element>>
      : T extends readonly (infer Item)[]
        ? IsFiltered extends true
          ? readonly Replicated<Item, Element>[]
          : { readonly [Index in keyof T]: Replicated<T[Index], Element> }
        : [IsFiltered, HasFixedKeys<T>] extends [true, true]
          ? { readonly [Key in keyof T as SentKey<T, Key>]?: Replicated<T[Key], Element> }
          : { readonly [Key in keyof T as SentKey<T, Key>]: Replicated<T[Key], Element> };

type HasFixedKeys<T> = string extends keyof T ? false : number extends keyof T ? false : true;

/** An object that has shapes for some of its fields. */
type Fields<T, Given> = T extends Scalar
  ? T
  : Merged<
      {
        readonly [Key in keyof T as KeyFor<"everyone", T, Given, Key>]: Replicated<T[Key], ShapeOfField<Given, Key>>;
      } & {
        readonly [Key in keyof T as KeyFor<"some", T, Given, Key>]?: Replicated<T[Key], ShapeOfField<Given, Key>>;
      }
    >;

/** One object type in place of an intersection, which is easier to read in an editor. */
type Merged<T> = { [Key in keyof T]: T[Key] } & NonNullable<unknown>;

type ShapeOfField<Given, Key> = [KeyNamed<Given, Key>] extends [never]
  ? unknown
  : Given[KeyNamed<Given, Key> & keyof Given];

/** The key, if its field goes to this audience. A field whose shape is one of several may or may not be sent. */
type KeyFor<Wanted, T, Given, Key extends keyof T> = (
  [AudienceOf<ShapeOfField<Given, Key>>] extends ["everyone"]
    ? "everyone"
    : [AudienceOf<ShapeOfField<Given, Key>>] extends ["nobody"]
      ? "nobody"
      : "some"
) extends Wanted
  ? SentKey<T, Key>
  : never;

type AudienceOf<Given> = unknown extends Given
  ? "everyone"
  : Given extends { readonly "~declared": infer Declared }
    ? Declared extends { audience: infer Audience }
      ? Audience
      : Declared extends { inner: infer Inner }
        ? AudienceOf<Inner>
        : "everyone"
    : "everyone";
