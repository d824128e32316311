// Parses signatures such as `ii[3f`, which give the types of a message's values. The second half of the file does the
// same in the type system, so that the compiler can check a message's values.

import type { Value } from "./message.ts";

// A scalar type is the character code of its letter, so that the codecs switch on small integers.
export const INT32 = 0x69;
export const INT64 = 0x6c;
export const FLOAT32 = 0x66;
export const FLOAT64 = 0x64;
export const STRING = 0x73;
export const BYTES = 0x62;

/** The `length` of an item that is one value, and not an array. */
export const SINGLE = 0;
/** The `length` of an array such as `[*f`, whose count is sent before its values. */
export const COUNTED = -1;

/** One item of a signature: a single value or an array. */
export interface Item {
  /** The item as the signature spells it, such as `[3f`. */
  readonly text: string;
  /** The type of the item's values, such as `INT32`. */
  readonly scalar: number;
  /** `SINGLE`, `COUNTED`, or the length of a fixed array. */
  readonly length: number;
}

export const SIGNATURE_RULE =
  "a signature is at most 255 characters of i, l, f, d, s, b and arrays such as [3f (1 to 65535) or [*f";

/** Returns the items of a signature, or undefined if it is not a valid signature. */
export function parseSignature(signature: unknown): Item[] | undefined {
  if (typeof signature !== "string" || signature.length > 255) return undefined;
  const items: Item[] = [];
  let parsed = 0;
  for (const [text, size] of signature.matchAll(/(?:\[(\*|[1-9]\d*))?[ilfdsb]/gy)) {
    const length = lengthOf(size);
    if (length > 65535) return undefined;
    items.push({ text, scalar: text.charCodeAt(text.length - 1), length });
    parsed += text.length;
  }
  return parsed === signature.length ? items : undefined;
}

/** Converts the text between `[` and the type's letter, if there is any, to the `length` of an item. */
function lengthOf(size: string | undefined): number {
  if (size === undefined) return SINGLE;
  return size === "*" ? COUNTED : Number(size);
}

interface ScalarTypes {
  i: number;
  l: bigint;
  f: number;
  d: number;
  s: string;
  b: Uint8Array;
}

/** A tuple of N values of type T. Past 64 values it is a plain array, since so long a tuple is of no use. */
type Tuple<T, N extends string, Built extends T[] = []> = `${Built["length"]}` extends N
  ? Built
  : Built["length"] extends 64
    ? T[]
    : Tuple<T, N, [...Built, T]>;

type Digit = "0" | "1" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9";

/** Splits `3fs` into `["3", "fs"]`. */
type SplitDigits<S extends string, Digits extends string = ""> = S extends `${infer D extends Digit}${infer Rest}`
  ? SplitDigits<Rest, `${Digits}${D}`>
  : [Digits, S];

type Parse<S extends string, Done extends unknown[]> = S extends ""
  ? Done
  : S extends `${infer T extends keyof ScalarTypes}${infer Rest}`
    ? Parse<Rest, [...Done, ScalarTypes[T]]>
    : S extends `[*${infer T extends keyof ScalarTypes}${infer Rest}`
      ? Parse<Rest, [...Done, ScalarTypes[T][]]>
      : S extends `[${infer Sized}`
        ? SplitDigits<Sized> extends [infer N extends string, `${infer T extends keyof ScalarTypes}${infer Rest}`]
          ? N extends "" | `0${string}`
            ? never
            : Parse<Rest, [...Done, Tuple<ScalarTypes[T], N>]>
          : never
        : never;

/**
 * The values of a signature literal: `Values<"ii[3f">` is `[number, number, [number, number, number]]`.
 * It is `never` for a literal that is not a valid signature.
 */
export type Values<S extends string> = string extends S ? Value[] : Parse<S, []>;

type ReadonlyArrays<T> = { [K in keyof T]: T[K] extends unknown[] ? Readonly<T[K]> : T[K] };

/** Like {@link Values}, for a sender, whose arrays can be read-only. */
export type Inputs<S extends string> = ReadonlyArrays<Values<S>>;

/**
 * Returns how many bytes one value in an array counts towards a server's size limit. Decoding takes time and memory for
 * each value, however short it is on the wire. Strings, byte arrays and bigints cost most, since they become objects.
 */
export function weightOf(scalar: number): number {
  return scalar === INT32 || scalar === FLOAT32 || scalar === FLOAT64 ? 4 : 16;
}
