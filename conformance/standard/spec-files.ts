import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const folder = dirname(createRequire(import.meta.url).resolve("zstar/spec/README.md"));

/** A file of the standard, which the package ships. */
export function readSpec(path: string): string {
  return readFileSync(join(folder, path), "utf8");
}

export function chapterFiles(): string[] {
  return readdirSync(folder).filter((file) => file.endsWith(".md"));
}
