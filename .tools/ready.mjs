// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @param {string} path */
function changedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** @param {string} command */
function run(command) {
  // Its output goes to standard error, so that a server's first line stays the first.
  const { status } = spawnSync(command, { shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (
  changedAt("package-lock.json") > changedAt("node_modules/.package-lock.json") ||
  changedAt("node_modules/typescript") === 0
) {
  run("npm ci --include=dev --ignore-scripts");
}

const sources = ["protocol", "sdk", "servers", "client-cli"].flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => /(?<!\.test|\.fixture)\.ts$/.test(file))
    .map((file) => `${folder}/${file}`),
);
if (Math.max(...sources.map(changedAt)) > changedAt("dist/client-cli/main.js")) run("npm run --silent build");
