import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const folder = dirname(createRequire(import.meta.url).resolve("zstar/spec/README.md"));

/** Reads a file of the standard from the spec/ folder, which is part of the package. */
export function readSpec(path: string): string {
  return readFileSync(join(folder, path), "utf8");
}

export function chapterFiles(): string[] {
  return readdirSync(folder).filter((file) => file.endsWith(".md"));
}
