// Reads the list of mixed values with which several state messages end. ../encoding/value-list.ts builds it.
import type { Value } from "../../../protocol/message.ts";

/**
 * Thrown for a patch with one of the faults that spec/state.md lists. `StateReceiver` catches it and asks for a
 * snapshot.
 */
export class PatchFault extends Error {}

/** Throws a {@link PatchFault} unless the condition holds. */
export function ensure(condition: boolean, fault: string): asserts condition {
  if (!condition) throw new PatchFault(fault);
}

/**
 * Reads values from the last five items of a message: a string of type letters, and one array each for integers,
 * floats, doubles and strings. `resolve` turns a reference into the container with that id.
 */
export class ValueReader {
  readonly kinds: string;
  private readonly arrays: readonly (readonly unknown[])[];
  private readonly taken = [0, 0, 0, 0];
  private readonly resolve: (id: number) => unknown;
  private position = 0;

  constructor(values: readonly Value[], resolve: (id: number) => unknown) {
    this.kinds = values.at(-5) as string;
    ensure(/^[ifdslrTFnu]*$/.test(this.kinds), "a value has an unknown type letter");
    this.arrays = values.slice(-4) as unknown[][];
    this.resolve = resolve;
  }

  /** Reads one value for each letter, and checks that nothing is left over. */
  all(): unknown[] {
    const values = Array.from(this.kinds, () => this.next());
    this.end();
    return values;
  }

  /** The array that holds all values, if they are numbers of one type. The caller can then use it directly. */
  get onlyNumbers(): readonly number[] | undefined {
    const index = /^(i+|f+|d+)$/.test(this.kinds) ? "ifd".indexOf(this.kinds[0] as string) : -1;
    return index >= 0 && this.arrays.every((array, at) => at === index || array.length === 0)
      ? (this.arrays[index] as number[])
      : undefined;
  }

  /** Reads the next value. The letters repeat if there are more values than letters. */
  next(): unknown {
    const kind = this.kinds[this.position++ % this.kinds.length];
    switch (kind) {
      case "i":
        return this.take(0);
      case "f":
        return this.take(1);
      case "d":
        return this.take(2);
      case "s":
        return this.take(3);
      case "r":
        return this.resolve(this.take(0) as number);
      case "l":
        return readBigInteger(this.take(3) as string);
      case "T":
      case "F":
        return kind === "T";
      case "n":
      case "u":
        return kind === "n" ? null : undefined;
      default:
        throw new PatchFault("a value has no type letter");
    }
  }

  /** Checks that every element of the four arrays has been read. */
  end(): void {
    ensure(
      this.arrays.every(({ length }, at) => this.taken[at] === length),
      "an array has more elements than the values need",
    );
  }

  private take(array: number): unknown {
    const element = this.arrays[array]?.[(this.taken[array] as number)++];
    ensure(element !== undefined, "an array has fewer elements than the values need");
    return element;
  }
}

function readBigInteger(digits: string): bigint {
  ensure(
    /^(0|-?[1-9]\d{0,18})$/.test(digits) && BigInt.asIntN(64, BigInt(digits)) === BigInt(digits),
    "a big integer is malformed",
  );
  return BigInt(digits);
}
