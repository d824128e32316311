// Finds the shortest decimal that reads back as a given float32, as the text encoding asks (TEXT-14). JavaScript does
// this only for float64: it prints the float32 nearest to 0.1 as 0.10000000149011612.

/** Powers of ten that a float64 holds exactly. */
export const POWERS_OF_TEN: readonly number[] = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/**
 * The lower end of the arithmetic range, in which plain arithmetic finds the digits. Within that range, nine
 * significant digits need at most 12 decimal places, and a float32 times 1e12 is exact in a float64. Values outside the
 * range take a slower search through strings.
 */
export const ARITHMETIC_MIN = 1e-4;
/** The upper end of the arithmetic range, which is not included. */
export const ARITHMETIC_MAX = 2 ** 24;

/** Returns the float64 that `String` prints as the shortest decimal of `value`, which must be a finite float32. */
export function shortestFloat32(value: number): number {
  const size = Math.abs(value);
  if (size < ARITHMETIC_MAX && Number.isInteger(size)) return value;
  if (size < ARITHMETIC_MIN || size >= ARITHMETIC_MAX) return Math.sign(value) * searchByDigits(size);
  for (let places = firstPlaces(size); ; places++) {
    const digits = digitsAt(size, places);
    if (digits !== 0) return (Math.sign(value) * digits) / (POWERS_OF_TEN[places] as number);
  }
}

/**
 * Returns the number of decimal places at which the search starts, which gives six significant digits (or a few more
 * from 100,000 up). Fewer places need not be tried: if a shorter decimal reads back as `size`, the search finds it with
 * trailing zeros. `size` must be in the arithmetic range, and must not be a whole number.
 */
export function firstPlaces(size: number): number {
  if (size < 1) {
    if (size >= 0.1) return 6;
    if (size >= 0.01) return 7;
    return size >= 0.001 ? 8 : 9;
  }
  if (size < 10) return 5;
  if (size < 100) return 4;
  if (size < 1000) return 3;
  return size < 10_000 ? 2 : 1;
}

/**
 * Rounds `size` to that many decimal places. Returns the digits as an integer, or 0 if they do not read back as `size`.
 */
export function digitsAt(size: number, places: number): number {
  const scale = POWERS_OF_TEN[places] as number;
  const scaled = size * scale;
  let digits = Math.floor(scaled + 0.5);
  // A tie goes to the even digit.
  if (digits - scaled === 0.5) digits -= digits % 2;
  // Only the nearest decimal is tried. The second nearest can be the right one only for a power of two, and in this
  // range every power of two has a short exact decimal.
  return Math.fround(digits / scale) === size ? digits : 0;
}

/** Caches the results for powers of two, which need the slowest search. There are only a few hundred of them. */
const POWERS_OF_TWO = new Map<number, number>();

/** Finds the shortest decimal by trying more and more significant digits. */
function searchByDigits(size: number): number {
  if (Number.isInteger(Math.log2(size))) {
    if (!POWERS_OF_TWO.has(size)) POWERS_OF_TWO.set(size, searchBothNeighbours(size));
    return POWERS_OF_TWO.get(size) as number;
  }
  // A subnormal has fewer than six digits of precision, so its search starts at one.
  for (let length = size < 2 ** -126 ? 1 : 6; ; length++) {
    const nearest = Number(size.toPrecision(length));
    if (Math.fround(nearest) !== size) continue;
    // `toPrecision` rounds a tie up, but the standard wants the even digit. In a tie, one more digit gives the exact
    // value.
    const isTie = nearest > size && Number(size.toPrecision(length + 1)) === size;
    return isTie ? searchBothNeighbours(size) : nearest;
  }
}

/**
 * Tries the decimals on both sides of `size`, at each length. At a power of two, the gap to the float32 below is half
 * the gap to the one above, so the farther decimal can be the only one that reads back.
 */
function searchBothNeighbours(size: number): number {
  const [mantissa = "", exponent] = size.toExponential(40).split("e");
  const exact = mantissa.replace(".", "");
  // A subnormal has fewer than six digits of precision, so its search starts at one.
  for (let length = size < 2 ** -126 ? 1 : 6; ; length++) {
    const below = Number(exact.slice(0, length));
    const rest = exact.slice(length);
    const aboveIsBetter = /^50*$/.test(rest) ? below % 2 === 1 : rest >= "5";
    for (const digits of aboveIsBetter ? [below + 1, below] : [below, below + 1]) {
      const candidate = Number(`${digits}e${Number(exponent) - length + 1}`);
      if (Math.fround(candidate) === size) return candidate;
    }
  }
}

/** Spells a finite number as JavaScript does, but keeps the sign of -0. */
export function spellFloat(value: number): string {
  return Object.is(value, -0) ? "-0" : String(value);
}
