/** The built package. @type {typeof import("zstar")} */
export const zstar = await import(new URL("../../dist/sdk/index.js", import.meta.url).href);
/** @type {typeof import("zstar/protocol")} */
export const protocol = await import(new URL("../../dist/protocol/index.js", import.meta.url).href);

export const MESSAGES = /** @type {const} */ ({ "test.echo": "s", "test.move": "ff", "test.look": "s" });

/** Answers the test that has started this process, and ends with it. @param {Record<string, (...args: any[]) => unknown>} commands */
export function obey(commands) {
  process.on("message", async (/** @type {[string, ...unknown[]]} */ [name, ...args]) =>
    process.send?.([await commands[name]?.(...args)]),
  );
  process.on("disconnect", () => process.exit());
  process.send?.([]);
}
