// Helpers for tests that run the built `zstar` command, or another program, as a child process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

/** The path of the built command. `npm test` builds it before the tests run. */
export const MAIN = fileURLToPath(new URL("../dist/client-cli/main.js", import.meta.url));

/**
 * Starts a program, and kills it when the test ends. The returned child process has two extra members: `done` resolves
 * to the exit status and the output, and `until(text)` waits for that text on standard output.
 */
export function launch(program, args, options) {
  const child = spawn(program, args, { ...options, env: { ...process.env, FORCE_COLOR: undefined, ...options?.env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const out = [];
  const err = [];
  child.stdout.on("data", (bytes) => out.push(bytes));
  child.stderr.on("data", (bytes) => err.push(bytes));
  child.stdin.on("error", () => {});
  const done = once(child, "close").then(([status]) => {
    const bytes = Buffer.concat(out);
    return { status, bytes, stdout: bytes.toString(), stderr: Buffer.concat(err).toString() };
  });
  const until = async (text) => {
    while (!Buffer.concat(out).includes(text)) await once(child.stdout, "data");
  };
  return Object.assign(child, { done, until });
}

export const launchZstar = (args, options) => launch(process.execPath, [MAIN, ...args], options);

/** Runs the command with `input` on its standard input, and resolves to its exit status and output. */
export function zstar(args, input = "", options = {}) {
  const child = launchZstar(args, options);
  child.stdin.end(input);
  return child.done;
}

export const zstarServe = (args, options) => zstarListening(["serve", ...args], [], options);

/** Starts a command that listens, and waits until it prints its URL. `--port 0` goes between `args` and `lastArgs`. */
export async function zstarListening(args, lastArgs, options) {
  const child = launchZstar([...args, "--port", "0", ...lastArgs], options);
  const [firstLine] = await once(createInterface({ input: child.stdout }), "line");
  const url = firstLine.replace("listening on ", "");
  return Object.assign(child, { firstLine, url, port: Number(new URL(url).port) });
}
