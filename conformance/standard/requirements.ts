// The standard's numbered requirements, parsed from the chapters in spec/, so that reports can quote them.
import { chapterFiles, readSpec } from "./spec-files.ts";

/** A numbered rule of the standard. */
export interface Requirement {
  /** The requirement's id, such as `TEXT-4`. */
  readonly id: string;
  /** The first of these words in the requirement's text. */
  readonly level: "MUST" | "SHOULD" | "MAY";
  /** The requirement's text in the standard. */
  readonly text: string;
  /** The file that contains the requirement, such as `spec/text.md`. */
  readonly chapter: string;
}

export const requirements: ReadonlyMap<string, Requirement> = new Map(
  chapterFiles().flatMap((file) =>
    Array.from(readSpec(file).matchAll(/^- \*\*([A-Z]+-\d+)\*\* (.*(?:\r?\n {2}.*)*)/gm), ([, id = "", body = ""]) => {
      const text = body.replace(/\s+/g, " ").replace(/\[([^\]]*)\]\([^)]*\)/g, "$1");
      const level = /\b(MUST|SHOULD|MAY)\b/.exec(text)?.[1] as Requirement["level"];
      return [id, { id, level, text, chapter: `spec/${file}` }] as const;
    }),
  ),
);

export function requirement(id: string): Requirement {
  const found = requirements.get(id);
  if (found === undefined) throw new RangeError(`the standard has no requirement ${id}`);
  return found;
}
