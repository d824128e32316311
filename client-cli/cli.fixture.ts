import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

/** The built command, which `npm test` brings up to date first. */
export const MAIN = fileURLToPath(new URL("../dist/client-cli/main.js", import.meta.url));

/** Starts a program. `done` resolves to its status and output. */
export function launch(program, args, options) {
  const child = spawn(program, args, { ...options, env: { ...process.env, FORCE_COLOR: undefined, ...options?.env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [out, err] = [[], []];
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

export function zstar(args, input = "", options = {}) {
  const child = launchZstar(args, options);
  child.stdin.end(input);
  return child.done;
}

export const zstarServe = (args, options) => zstarListening(["serve", ...args], [], options);

/** Starts a command on a free port, which is named between the two lists of arguments. */
export async function zstarListening(args, lastArgs, options) {
  const child = launchZstar([...args, "--port", "0", ...lastArgs], options);
  const [firstLine] = await once(createInterface({ input: child.stdout }), "line");
  const url = firstLine.replace("listening on ", "");
  return Object.assign(child, { firstLine, url, port: Number(new URL(url).port) });
}
