/** Returns the canonical text of an `f` or a `d` value (TEXT-14). */
export function spellFloat(value: number, scalar: string): string {
  if (value === 0) return Object.is(value, -0) ? "-0" : "0";
  return String(scalar === "d" ? value : Math.sign(value) * shortestFloat32(Math.abs(value)));
}

function shortestFloat32(value: number): number {
  const [mantissa = "", exponent] = value.toExponential(100).split("e");
  const exact = mantissa.replace(".", "");
  for (let length = 1; ; length++) {
    const below = Number(exact.slice(0, length));
    const rest = exact.slice(length);
    const half = "5".padEnd(rest.length, "0");
    const isAboveNearer = rest === half ? below % 2 === 1 : rest > half;
    const found = (isAboveNearer ? [below + 1, below] : [below, below + 1])
      .map((digits) => Number(`${digits}e${Number(exponent) - length + 1}`))
      .find((candidate) => Math.fround(candidate) === value);
    if (found !== undefined) return found;
  }
}
