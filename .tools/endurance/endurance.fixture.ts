import { fork } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";

/** `npm run endure` runs these at full length, and judges their times. `npm test` runs a short version, and judges no time. */
export const IS_FULL = import.meta.env.MODE === "endurance";
export const SEED = Number(process.env.SEED ?? 1);

export const report = (line) => IS_FULL && process.stdout.write(`    ${line}\n`);
export const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** Runs one of this folder's programs for the rest of the test. The result calls its commands, one at a time. */
export async function spawn(file) {
  const child = fork(new URL(file, import.meta.url), { execArgv: ["--expose-gc", "--max-old-space-size=512"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const died = once(child, "exit").then(([status]) => Promise.reject(new Error(`${file} has ended with ${status}`)));
  died.catch(() => {});
  const answer = () => Promise.race([once(child, "message").then(([[value]]) => value), died]);
  await answer();
  return (...command) => child.send(command) && answer();
}
