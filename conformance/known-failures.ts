import { invalidArgument } from "../protocol/errors.ts";
import type { Finding } from "./report.ts";
import { requirements } from "./standard/requirements.ts";
import { VARIANTS, type VariantName } from "./variant.ts";
import { quote } from "./wire/describe.ts";

interface Entry {
  readonly variant: string | undefined;
  readonly id: string;
  /** The requirements that the case may break. An empty list allows any. */
  readonly excused: readonly string[];
}

/** Cases that are expected to fail or warn: `[variant] case [requirement...]` on each line. `#` starts a comment. */
export class KnownFailures {
  private readonly entries: Entry[] = [];

  /** Throws a `TypeError` that gives the line number of an invalid entry. */
  constructor(lines: readonly string[], ids: readonly string[]) {
    for (const [index, line] of lines.entries()) {
      const words = line.replace(/#.*/s, "").match(/\S+/g) ?? [];
      const variant = VARIANTS.some(({ name }) => name === words[0]) && words.length > 1 ? words[0] : undefined;
      const [id, ...excused] = words.slice(variant === undefined ? 0 : 1);
      if (id === undefined) continue;
      const refuse = (cause: string): TypeError => invalidArgument(`line ${index + 1} of the known failures ${cause}`);
      if (!ids.includes(id)) {
        throw refuse(`names ${quote(id)}, which is not the full id of a case; --list shows the ids`);
      }
      const stray = excused.find((word) => !requirements.has(word));
      if (stray !== undefined) throw refuse(`has ${quote(stray)} after the case id, which is not a requirement id`);
      if (id === "output/everything" && excused.length === 0) {
        throw refuse(`would allow every violation in the output; name the requirements, as in "${id} TEXT-14"`);
      }
      this.entries.push({ variant, id, excused });
    }
  }

  /**
   * Whether the case is listed, and its entries allow every requirement that it broke. An entry can name the requirement
   * that a fault was traced to, or the one under which the case noticed it.
   */
  covers(id: string, variant: VariantName | null, findings: readonly Finding[]): boolean {
    const listed = this.entries.filter((entry) => entry.id === id && (entry.variant ?? variant) === variant);
    const isExcused = ({ requirement, seenAs }: Finding): boolean =>
      listed.some(
        ({ excused }) => excused.length === 0 || excused.some((rule) => [requirement.id, seenAs].includes(rule)),
      );
    return listed.length > 0 && findings.every(isExcused);
  }
}
