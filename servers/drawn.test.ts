// `zstar view`, and the servers in other languages as it shows them.
// @module-tag slow
import { execFile, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { findProgram, scratchFolder, start } from "../sdk/sdk.fixture.ts";
import { browserTest, eventually, inspect, openViewer, sceneOf } from "../sdk/viewer/browser/viewer.fixture.ts";

const root = fileURLToPath(new URL(".", import.meta.url));
const ZSTAR = [process.execPath, join(root, "../dist/client-cli/main.js")];
const servers = JSON.parse(readFileSync(join(root, "servers.json"), "utf8")).filter(
  ({ language }) => language !== "TypeScript",
);

/** Runs a command for the rest of the test, and reads a line of its output. */
async function lastWordOf([file, ...args], pattern, cwd) {
  const child = spawn(file, args, {
    cwd,
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: "1" },
    stdio: ["ignore", "pipe", "ignore"],
  });
  onTestFinished(() => void child.kill());
  for await (const line of createInterface({ input: child.stdout }))
    if (pattern.test(line)) return line.split(" ").at(-1);
  throw new Error(`${file} has ended`);
}

browserTest.for(servers)(
  "$folder is drawn",
  { timeout: 120_000 },
  async ({ folder, needs, build, run, hosted }, { skip }) => {
    skip(!needs.every(findProgram), `it needs ${needs.join(" and ")}`);
    const [cwd, scratch] = [join(root, folder), scratchFolder()];
    const fill = (command) =>
      command.filter((word) => !word.startsWith("CFLAGS=")).map((word) => word.replace("{build}", scratch));
    if (build) await promisify(execFile)(build[0], fill(build.slice(1)), { cwd });
    const url = await lastWordOf(fill(run ?? [...ZSTAR, "host", "--port", "0", "--", ...hosted]), /^listening/, cwd);
    const page = await openViewer(await lastWordOf([...ZSTAR, "view", url, "--port", "0"], /^Open/));
    await eventually(async () => new Set((await sceneOf(page)).data).size).toBeGreaterThan(20);
    const count = await inspect(page);
    await eventually(() => count("triangles")).toBeGreaterThan(10);
    expect(await page.locator("#log .error").allTextContents()).toEqual([]);
  },
);

browserTest("the flags of the greeting reach the server", async () => {
  const greeted = [];
  const login = ({ name, token, options }) => greeted.push([name, token, options.get("a"), options.get("b")]) > 0;
  const { url } = await start({ name: "door", login });
  const flags = "--name ada --token sesame --option a=1&b=2 --option b=#3 --port 0".split(" ");
  await openViewer(await lastWordOf([...ZSTAR, "view", url, ...flags], /^Open/));
  expect(greeted).toEqual([["ada", "sesame", "1&b=2", "#3"]]);
});
