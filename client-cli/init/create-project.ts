// Writes the files of a new project. It checks all their places first, so a refusal leaves the folder as it was.
import { lstatSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { explainFileFailure } from "../../sdk/core/printable.ts";
import { packSelf, TARBALL_NAME } from "./pack-self.ts";

/** The project does not come with these, but installing, building or running it would change them. */
const GENERATED = ["package-lock.json", "node_modules", "dist", "data"];

export function createProject(folder: string): void {
  // The build collects template/ into one file, because npm leaves tests and .gitignore files out of a package.
  const texts: Record<string, string> = JSON.parse(readFileSync(new URL("template.json", import.meta.url), "utf8"));
  const tarball = `vendor/${TARBALL_NAME}`;
  const manifest = JSON.parse(texts["package.json"] as string);
  manifest.name = packageNameOf(folder);
  manifest.dependencies.zstar = `file:${tarball}`;
  texts["package.json"] = `${JSON.stringify(manifest, null, 2)}\n`;

  explainFailure(folder, () => requireFree(folder, [...Object.keys(texts), tarball, ...GENERATED]));
  const files = { ...texts, [tarball]: packSelf() };
  explainFailure(folder, () => {
    for (const [path, contents] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), contents, { flag: "wx" });
    }
  });
}

/** Makes a name that npm accepts from the folder's name. */
function packageNameOf(folder: string): string {
  const words =
    basename(resolve(folder))
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const name = words.join("-").slice(0, 100);
  return name === "" || name === "zstar" ? "my-game" : name;
}

function requireFree(folder: string, paths: readonly string[]): void {
  // A broken link counts as existing, because writing to it would create its target.
  const exists = (path: string): boolean => lstatSync(join(folder, path), { throwIfNoEntry: false }) !== undefined;
  const isFolder = (path: string): boolean =>
    statSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory() === true;
  const notFolder = [".", ...paths.map(dirname)].find((path) => exists(path) && !isFolder(path));
  if (notFolder !== undefined) throw new Error(`${join(folder, notFolder)} is not a folder`);
  const taken = paths.filter(exists);
  if (taken.length > 0) throw new Error(`it already has ${taken.join(", ")}; choose another folder`);
}

function explainFailure(folder: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    throw new Error(`cannot make a project in ${folder}: ${explainFileFailure(error)}`);
  }
}
