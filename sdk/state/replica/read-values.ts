import type { Value } from "../../../protocol/message.ts";

/** A patch has one of the faults of spec/state.md. */
export class PatchFault extends Error {}

export function need(holds: boolean, fault: string): asserts holds {
  if (!holds) throw new PatchFault(fault);
}

/** Reads the kinds and the four arrays that end a message. */
export class ValueReader {
  readonly kinds: string;
  private readonly arrays: readonly (readonly unknown[])[];
  private readonly taken = [0, 0, 0, 0];
  private readonly resolve: (id: number) => unknown;
  private position = 0;

  constructor(values: readonly Value[], resolve: (id: number) => unknown) {
    this.kinds = values.at(-5) as string;
    need(/^[ifdslrTFnu]*$/.test(this.kinds), "a kind is no letter of a value");
    this.arrays = values.slice(-4) as unknown[][];
    this.resolve = resolve;
  }

  /** One for each letter. */
  all(): unknown[] {
    const values = Array.from(this.kinds, () => this.next());
    this.end();
    return values;
  }

  /** The only array that has elements, if every value is a number from it. Those need no reading one by one. */
  get onlyNumbers(): readonly number[] | undefined {
    const index = /^(i+|f+|d+)$/.test(this.kinds) ? "ifd".indexOf(this.kinds[0] as string) : -1;
    return index >= 0 && this.arrays.every((array, at) => at === index || array.length === 0)
      ? (this.arrays[index] as number[])
      : undefined;
  }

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
        throw new PatchFault("a value has no kind");
    }
  }

  end(): void {
    need(
      this.arrays.every(({ length }, at) => this.taken[at] === length),
      "an array has more elements than the values need",
    );
  }

  private take(array: number): unknown {
    const element = this.arrays[array]?.[(this.taken[array] as number)++];
    need(element !== undefined, "an array has fewer elements than the values need");
    return element;
  }
}

function readBigInteger(digits: string): bigint {
  need(
    /^(0|-?[1-9]\d{0,18})$/.test(digits) && BigInt.asIntN(64, BigInt(digits)) === BigInt(digits),
    "a big integer is malformed",
  );
  return BigInt(digits);
}
