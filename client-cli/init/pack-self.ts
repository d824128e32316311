// zstar is not in a registry, so a new project carries its own tarball of it. That makes the project independent of
// where this copy came from, and lets `npm ci` work inside `docker build` and on any other machine.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { runNpm } from "./npm.ts";

const manifestPath = createRequire(import.meta.url).resolve("zstar/package.json");
const manifest: { version: string; files: string[] } = JSON.parse(readFileSync(manifestPath, "utf8"));

export const TARBALL_NAME = `zstar-${manifest.version}.tgz`;

/** Returns a tarball of the copy of zstar that is running, which can be a clone or an installed package. */
export function packSelf(): Uint8Array {
  // A copy is packed, and it has no scripts. Some versions of npm run `prepare` even with --ignore-scripts, and an
  // installed package lacks the files for that.
  const copy = mkdtempSync(join(tmpdir(), "zstar-init-"));
  try {
    for (const name of [...manifest.files.filter((entry) => !entry.startsWith("!")), "README.md", "LICENSE"])
      cpSync(join(dirname(manifestPath), name), join(copy, name), { recursive: true, dereference: true });
    const published = { ...manifest, scripts: undefined, devDependencies: undefined };
    writeFileSync(join(copy, "package.json"), JSON.stringify(published, null, 2));
    const failure = runNpm(["pack", "--loglevel=error", "--pack-destination=."], copy, "ignore");
    if (failure !== undefined) throw new Error(`cannot copy zstar into the project: ${failure}`);
    return readFileSync(join(copy, TARBALL_NAME));
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
