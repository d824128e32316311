// What the child processes of the endurance tests share (server.mjs, crowd.mjs and nuisance.mjs). A test starts them
// with `spawn` from endurance.fixture.ts, and controls them by IPC commands.

/** The built package. @type {typeof import("zstar")} */
export const zstar = await import(new URL("../../dist/sdk/index.js", import.meta.url).href);
/** @type {typeof import("zstar/protocol")} */
export const protocol = await import(new URL("../../dist/protocol/index.js", import.meta.url).href);

export const MESSAGES = /** @type {const} */ ({ "test.echo": "s", "test.move": "ff", "test.look": "s" });

/**
 * Runs the commands that the parent test sends, and replies with each result. The process exits when the parent does.
 *
 * @param {Record<string, (...args: any[]) => unknown>} commands
 */
export function serveCommands(commands) {
  process.on("message", async (/** @type {[string, ...unknown[]]} */ [name, ...args]) =>
    process.send?.([await commands[name]?.(...args)]),
  );
  process.on("disconnect", () => process.exit());
  // An empty message tells the parent that this process is ready.
  process.send?.([]);
}
