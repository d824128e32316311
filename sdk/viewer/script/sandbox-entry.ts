// The module `zstar/script` as the sandbox has it. The build puts it into the workers as text.
import { parameters, print } from "./api.ts";

export * from "./api.ts";
export { collect, dispatch } from "./sandbox-runtime.ts";

export function prepare(json: string): void {
  Object.assign(parameters, JSON.parse(json));
  Object.assign(globalThis, { console: { log: print, info: print, warn: print, error: print } });
}
