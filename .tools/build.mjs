// Compiles the package into dist/. It does nothing if dist/ is up to date, which matters because npm runs this script
// before every `npx zstar` in a clone.
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { bundleDissector } from "./wireshark.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const COMMAND = "dist/client-cli/main.js";
const DATA_FILES = ["servers/walk/barkeeper.xml"];
const TEMPLATE = "client-cli/init/template";
const CONFIG = ".tools/tsconfig.build.json";

// Folders are included, because deleting a file changes only its folder's modification time.
const sources = ["spec/grammar", "protocol", "sdk", "conformance", "servers", "client-cli"]
  .flatMap((folder) => [folder, ...readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`)])
  .filter((path) => /^[^.]*$|(?<!\.test|\.fixture)\.(tsx?|js|peggy|html|css|lua)$/.test(path));
const templateFiles = readdirSync(TEMPLATE, { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => statSync(`${TEMPLATE}/${file}`).isFile())
  .sort();
const builtAt = statSync(COMMAND, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const inputs = [
  ...sources,
  ...templateFiles.map((file) => `${TEMPLATE}/${file}`),
  ...DATA_FILES,
  CONFIG,
  ".tools/bundle.mjs",
  ".tools/wireshark.mjs",
  "tsconfig.json",
  "package-lock.json",
];
if (inputs.some((path) => statSync(path).mtimeMs > builtAt)) {
  await import("./parsers.mjs");
  rmSync("dist", { recursive: true, force: true });
  const compiler = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const { status } = spawnSync(process.execPath, [compiler, "-p", CONFIG], { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(1);
  for (const path of DATA_FILES) copyFileSync(path, `dist/${path}`);
  writeFileSync("dist/zstar.lua", bundleDissector());
  // The files of a new project go into one file, because npm would leave its test and its .gitignore out of the package.
  const template = templateFiles.map((file) => [file, readFileSync(`${TEMPLATE}/${file}`, "utf8")]);
  writeFileSync(`dist/${TEMPLATE}.json`, JSON.stringify(Object.fromEntries(template)));
  await import("./bundle.mjs").catch((error) => {
    // The command's file marks the time of the build. Remove it, or the next run would take this build as complete.
    rmSync(COMMAND);
    throw error;
  });
  chmodSync(COMMAND, 0o755);
}
