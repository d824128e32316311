// Finds the shortest decimal of a float32 (TEXT-14).

/** Powers of ten that a float64 holds exactly. */
export const POWERS_OF_TEN: readonly number[] = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** Between these, nine digits need at most 12 decimal places, and a float32 times 1e12 is exact in a float64. */
export const ARITHMETIC_MIN = 1e-4;
export const ARITHMETIC_MAX = 2 ** 24;

/**
 * The float64 whose own shortest decimal is that of the float32 `value`, so `String` spells it.
 * `value` must be a finite float32.
 */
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
 * The decimal places that give six significant digits, where the search starts. Any shorter decimal that reads back
 * is the six-digit one without its trailing zeros. For a fraction in the arithmetic range.
 */
export function firstPlaces(size: number): number {
  if (size < 1) return size >= 0.1 ? 6 : size >= 0.01 ? 7 : size >= 0.001 ? 8 : 9;
  return size < 10 ? 5 : size < 100 ? 4 : size < 1000 ? 3 : size < 10_000 ? 2 : 1;
}

/** The digits of the best decimal with that many places that reads back as `size`, or 0 if none does. */
export function digitsAt(size: number, places: number): number {
  const scale = POWERS_OF_TEN[places] as number;
  const scaled = size * scale;
  let digits = Math.floor(scaled + 0.5);
  if (digits - scaled === 0.5) digits -= digits % 2;
  // The farther neighbour can win only at a power of two, and in this range those have short exact decimals.
  return Math.fround(digits / scale) === size ? digits : 0;
}

/** The results for the values that take the slow search. There are only a few hundred powers of two. */
const POWERS_OF_TWO = new Map<number, number>();

function searchByDigits(size: number): number {
  if (Number.isInteger(Math.log2(size))) {
    if (!POWERS_OF_TWO.has(size)) POWERS_OF_TWO.set(size, searchBothNeighbours(size));
    return POWERS_OF_TWO.get(size) as number;
  }
  // A subnormal has fewer than six digits of precision, so its search starts at one.
  for (let length = size < 2 ** -126 ? 1 : 6; ; length++) {
    const nearest = Number(size.toPrecision(length));
    if (Math.fround(nearest) !== size) continue;
    // `toPrecision` rounds a tie up, where the even digit is wanted. A tie is exact with one more digit.
    const isTie = nearest > size && Number(size.toPrecision(length + 1)) === size;
    return isTie ? searchBothNeighbours(size) : nearest;
  }
}

/** At a power of two the gap below is half the gap above, so the farther decimal can be the one that reads back. */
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
