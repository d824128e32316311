// The module that a script gets when it imports `zstar/script`: the public API, and the functions that sandbox.ts
// calls. The build bundles this file and embeds its text in the workers.
import { parameters, print } from "./api.ts";

export * from "./api.ts";
export { collect, dispatch } from "./sandbox-runtime.ts";

export function prepare(json: string): void {
  Object.assign(parameters, JSON.parse(json));
  Object.assign(globalThis, { console: { log: print, info: print, warn: print, error: print } });
}
