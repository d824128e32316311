import { VARIANTS, type VariantName } from "./variant.ts";
import { quote } from "./wire/describe.ts";

/** Cases that are expected to fail: one a line, after a variant if it fails only there. `#` starts a comment. */
export class KnownFailures {
  private readonly listed = new Set<string>();

  /** Throws a `TypeError` that names the line of an entry that is no case. */
  constructor(lines: readonly string[], ids: readonly string[]) {
    for (const [index, line] of lines.entries()) {
      const words = line.replace(/#.*/s, "").trim().split(/\s+/);
      const [id = "", variant] = words.toReversed();
      if (id === "") continue;
      const refuse = (cause: string): TypeError => new TypeError(`line ${index + 1} of the known failures ${cause}`);
      if (words.length > 2 || (variant !== undefined && !VARIANTS.some(({ name }) => name === variant))) {
        throw refuse(`is ${quote(line.trim())}; write a case's id, or a variant such as text/stream and then the id`);
      }
      if (!ids.includes(id)) throw refuse(`names ${quote(id)}, which is no case; --list shows them`);
      this.listed.add(words.join(" "));
    }
  }

  has(id: string, variant: VariantName | null): boolean {
    return this.listed.has(id) || this.listed.has(`${variant} ${id}`);
  }
}
