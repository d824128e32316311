// Helpers for the endurance tests, which put a server under heavy load, hostile clients and damaged input.
import { fork } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";

/**
 * Whether this is `npm run endure`, which runs the tests at full length and checks their timings. Any other run uses a
 * short version, and checks no timings.
 */
export const IS_FULL = import.meta.env.MODE === "endurance";
export const SEED = Number(process.env.SEED ?? 1);

/** Prints a measurement, in a full run only. */
export function report(line) {
  if (IS_FULL) process.stdout.write(`    ${line}\n`);
}
export const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/**
 * Starts one of this folder's programs for the rest of the test. Returns a function that calls one of the program's
 * commands by name and resolves to its result. Only one call may be pending at a time.
 */
export async function spawn(file) {
  const child = fork(new URL(file, import.meta.url), { execArgv: ["--expose-gc", "--max-old-space-size=512"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const died = once(child, "exit").then(([status]) => Promise.reject(new Error(`${file} has ended with ${status}`)));
  died.catch(() => {});
  const answer = () => Promise.race([once(child, "message").then(([[value]]) => value), died]);
  await answer();
  return (...command) => child.send(command) && answer();
}
