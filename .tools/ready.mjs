// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const installedAt = statSync("node_modules/.package-lock.json", { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (statSync("package-lock.json").mtimeMs > installedAt || !existsSync("node_modules/typescript")) {
  // npm's output goes to standard error, so that `listening on URL` stays the first line that `npm start` prints.
  const { status } = spawnSync("npm ci --include=dev --ignore-scripts", { shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(1);
}

await import("./build.mjs");
