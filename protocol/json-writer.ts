import { toBase64 } from "./bytes.ts";
import { shortestFloat32, spellFloat } from "./float32.ts";
import type { Layout } from "./layout.ts";
import type { Message, Scalar } from "./message.ts";
import { BYTES, FLOAT32, FLOAT64, INT32, SINGLE } from "./signature.ts";
import { explainInvalid } from "./validate.ts";
import { escapeUnits } from "./wire-error.ts";
import { INVALID, SlabWriter } from "./writer.ts";

/** Writes the JSON form (spec/json.md), with one message on each line. */
export class JsonWriter extends SlabWriter {
  private readonly alsoEscape: RegExp | undefined;

  /** `alsoEscape` is a global pattern for characters to escape beyond those that JSON demands. */
  constructor(alsoEscape?: RegExp) {
    super();
    this.alsoEscape = alsoEscape;
  }

  protected put(message: Message, layout: Layout, at: number): number {
    if (explainInvalid(message, layout) !== undefined) return INVALID;
    const { address, port, name, signature, values } = message;
    const spelled = layout.items.map(({ scalar, length }, index) =>
      length === SINGLE
        ? this.spell(scalar, values[index] as Scalar)
        : `[${(values[index] as Scalar[]).map((value) => this.spell(scalar, value))}]`,
    );
    const header = `"address":${address},"port":${port},"name":"${name}","signature":"${signature}"`;
    return this.putText(`{${header},"values":[${spelled}]}\n`, at);
  }

  /** Returns one value as JSON. Numbers do not go through `JSON.stringify`, which would lose the sign of -0. */
  private spell(scalar: number, value: Scalar): string {
    switch (scalar) {
      case INT32:
        return String(value);
      case FLOAT32:
        return spellFloat(shortestFloat32(Math.fround(value as number)));
      case FLOAT64:
        return spellFloat(value as number);
      case BYTES:
        return `"${toBase64(value as Uint8Array)}"`;
      default: {
        const quoted = JSON.stringify(String(value));
        return this.alsoEscape === undefined ? quoted : quoted.replace(this.alsoEscape, escapeUnits);
      }
    }
  }
}
