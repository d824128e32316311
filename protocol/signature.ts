import type { Value } from "./message.ts";

// Character codes, so that the codecs switch on small integers.
export const INT32 = 0x69;
export const INT64 = 0x6c;
export const FLOAT32 = 0x66;
export const FLOAT64 = 0x64;
export const STRING = 0x73;
export const BYTES = 0x62;

export const SINGLE = 0;
export const COUNTED = -1;

export interface Item {
  /** As in the signature, such as `[3f`. */
  readonly text: string;
  readonly scalar: number;
  /** `SINGLE`, `COUNTED`, or the length of a fixed array. */
  readonly length: number;
}

export const SIGNATURE_RULE =
  "a signature is at most 255 characters of i, l, f, d, s, b and arrays such as [3f (1 to 65535) or [*f";

/** The items of a signature, or undefined if it is none. */
export function parseSignature(signature: unknown): Item[] | undefined {
  if (typeof signature !== "string" || signature.length > 255) return undefined;
  const items: Item[] = [];
  let parsed = 0;
  for (const [text, size] of signature.matchAll(/(?:\[(\*|[1-9]\d*))?[ilfdsb]/gy)) {
    const length = size === undefined ? SINGLE : size === "*" ? COUNTED : Number(size);
    if (length > 65535) return undefined;
    items.push({ text, scalar: text.charCodeAt(text.length - 1), length });
    parsed += text.length;
  }
  return parsed === signature.length ? items : undefined;
}

interface ScalarTypes {
  i: number;
  l: bigint;
  f: number;
  d: number;
  s: string;
  b: Uint8Array;
}

/** A tuple of N, or a plain array where a tuple would be too long to be of use. */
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
 * It is `never` for a literal that is no signature.
 */
export type Values<S extends string> = string extends S ? Value[] : Parse<S, []>;

type ReadonlyArrays<T> = { [K in keyof T]: T[K] extends unknown[] ? Readonly<T[K]> : T[K] };

/** Like {@link Values}, for a sender, whose arrays can be read-only. */
export type Inputs<S extends string> = ReadonlyArrays<Values<S>>;

/**
 * The least that a value in an array counts towards a size limit, in bytes. Decoding takes time and memory for each value
 * however short it is, and most for those that become objects: strings, byte arrays and bigints.
 */
export function weightOf(scalar: number): number {
  return scalar === INT32 || scalar === FLOAT32 || scalar === FLOAT64 ? 4 : 16;
}
