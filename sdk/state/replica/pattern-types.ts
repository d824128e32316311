// Follows an `onChange` pattern through the type of a state, as pattern.ts does with values. The recursion follows the
// pattern and never lists all paths, so a large or recursive state type costs nothing extra.
import type { IsOpenString } from "../../core/api/game-types.ts";
import type { KeyNamed, KeyText } from "../data-types.ts";
import type { Path } from "../path.ts";
import type { StateChange } from "./changes.ts";

/**
 * The pattern itself if the state has such a path. Otherwise it is the patterns that are right up to the first wrong
 * key, which the compiler then offers in its error and in an editor's completions.
 */
export type CheckedPattern<State, Pattern extends string> = string extends Pattern
  ? Pattern
  : Pattern extends unknown
    ? Follow<State, KeysOf<Pattern>> extends { expected: infer Expected extends string }
      ? Expected
      : Pattern
    : never;

/**
 * The changes that a pattern selects. A field that is optional only because a rule can hide it is never `undefined` in
 * a change, so the server's state is followed too.
 */
export type ChangeAt<State, ServerState, Pattern extends string> = string extends Pattern
  ? StateChange
  : Pattern extends unknown
    ? Follow<State, KeysOf<Pattern>> extends { value: infer Value; path: infer Keys extends Path }
      ? Follow<ServerState, KeysOf<Pattern>> extends { value: infer ServerValue }
        ? StateChange<undefined extends ServerValue ? Value : Exclude<Value, undefined>, Keys>
        : StateChange<Value, Keys>
      : StateChange
    : never;

/** Splits a pattern as `parsePath` does. */
type KeysOf<Pattern extends string> = Split<Pattern> extends ["state", ...infer Keys] ? Keys : Split<Pattern>;

type Split<Text extends string> = Text extends `${infer Before}["${infer Quoted}"]${infer After}`
  ? [...Split<Before>, Quoted, ...Split<After>]
  : Text extends `${infer Before}[${infer Index}]${infer After}`
    ? [...Split<Before>, Index, ...Split<After>]
    : Text extends `${infer Before}.${infer After}`
      ? [...Split<Before>, ...Split<After>]
      : Text extends ""
        ? []
        : [Text];

/** Gives `{ value, path }` at the end of the keys, or `{ expected }` at the first key that does not exist. */
type Follow<Value, Keys, Passed extends Path = [], Prefix extends string = ""> = Keys extends [
  infer Key extends string,
  ...infer Rest,
]
  ? unknown extends Value
    ? { value: unknown; path: Path }
    : Keys extends ["**"]
      ? { value: unknown; path: readonly [...Passed, ...unknown[]] }
      : Step<Value, Key> extends infer Found extends [unknown, unknown]
        ? [Found] extends [never]
          ? { expected: `${Prefix}${NextKey<Value> | "**"}` }
          : Follow<Found[1], Rest, [...Passed, Found[0]], `${Prefix}${Key}.`>
        : never
  : { value: Value; path: Readonly<Passed> };

/** The entries of a container that one key of a pattern matches, as a union of `[key, value]`. */
type Step<Container, Text extends string> = Container extends string | number | bigint | boolean | null | undefined
  ? never
  : Container extends ReadonlyMap<infer Key, infer Value>
    ? Entry<Matching<Key, Text>, Value>
    : Container extends ReadonlySet<infer Member>
      ? Entry<Matching<Member, Text>, Member>
      : Container extends readonly unknown[]
        ? Text extends keyof Container & `${number}`
          ? [number, Container[Text]]
          : Entry<Matching<number, Text>, Container[number]>
        : [keyof Container] extends [never]
          ? [string, unknown]
          : FieldEntry<Container, Text extends "*" ? keyof Container : FieldMatching<Container, Text>>;

type Entry<Key, Value> = [Key] extends [never] ? never : [Key, Value];

/** The keys of an object are strings at run time, even if its type says that they are numbers. */
type FieldEntry<Container, Key> = Key extends keyof Container ? [KeyText<Key>, Container[Key]] : never;

type FieldMatching<Container, Text extends string> = [KeyNamed<Container, Text>] extends [never]
  ? Matching<keyof Container, Text>
  : KeyNamed<Container, Text>;

/** The keys that a text can stand for. A text such as `${number}` comes from a template, and stands for many. */
type Matching<Key, Text extends string> = Text extends "*"
  ? Key
  : unknown extends Key
    ? Key
    : Key extends unknown
      ? Text extends KeyText<Unbranded<Key>>
        ? Key
        : [IsOpenString<Text>, KeyText<Unbranded<Key>>] extends [true, Text]
          ? Key
          : never
      : never;

/** A key without its brand, as `string` for `string & { brand: "id" }`. No text in a pattern has a brand. */
type Unbranded<Key> = Key extends object ? (Key extends string ? string : Key extends number ? number : never) : Key;

type NextKey<Container> = Container extends string | number | bigint | boolean | null | undefined
  ? never
  : Container extends readonly unknown[] | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
    ? "*"
    : "*" | LiteralOnly<KeyText<keyof Container>>;

type LiteralOnly<Text extends string> = Text extends unknown ? (IsOpenString<Text> extends true ? never : Text) : never;
