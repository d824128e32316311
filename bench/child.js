// Child processes that a benchmark controls by IPC commands. The parent calls `spawn`, and the child calls `obey`.
import { fork } from "node:child_process";
import { once } from "node:events";

/** @typedef {Record<string, (...args: any[]) => unknown>} AnyCommands */

/**
 * Runs one of a child's commands, and resolves to the result.
 *
 * @template {AnyCommands} Commands
 * @typedef {<Name extends keyof Commands>(name: Name, ...args: Parameters<Commands[Name]>) => Promise<Awaited<ReturnType<Commands[Name]>>>} Ask
 */

/**
 * Starts a module as a child process. If the child fails, this process fails too.
 *
 * @param {URL} module
 * @param {string[]} args
 * @param {string[]} execArgv Options for Node.js itself.
 */
export async function spawn(module, args, execArgv) {
  const env = { ...process.env, NODE_ENV: "production" };
  const child = fork(module, args, { execArgv, env, stdio: ["ignore", 2, 2, "ipc"] });
  child.on("exit", (status) => {
    if (status) process.exit(1);
  });
  const ended = once(child, "exit");
  await once(child, "message");
  return {
    /** @type {Ask<any>} */
    async ask(name, ...args) {
      child.send([name, ...args]);
      const [[result]] = await once(child, "message");
      return result;
    },
    stop() {
      child.disconnect();
      return ended;
    },
  };
}

/**
 * Runs the commands that the parent sends, until the parent disconnects.
 *
 * @param {AnyCommands} commands
 */
export function obey(commands) {
  process.on("message", async (/** @type {[string, ...unknown[]]} */ [name, ...args]) =>
    process.send?.([await commands[name]?.(...args)]),
  );
  process.on("disconnect", () => process.exit());
  // An empty message tells the parent that this process is ready.
  process.send?.([]);
}
