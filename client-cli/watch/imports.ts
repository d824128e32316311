// Finds the files that a game imports, by listening to Node's module loaders. So the list is right for any syntax and
// any loader, and includes the modules that the game imports later.
import Module from "node:module";
import { pathToFileURL } from "node:url";
import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import type { StampedFile } from "./file-stamps.ts";
import { filesOfFailure, filesOfModule } from "./imported-files.ts";

type OnFiles = (files: readonly StampedFile[]) => void;
type Resolve = (specifier: string, context: { parentURL?: string }) => { url: string };
type RegisterHooks = (hooks: { resolve(...args: [...Parameters<Resolve>, next: Resolve]): { url: string } }) => void;

/** Starts to report imported files. Returns a function that at once reports those that are still on their way. */
export function trackImports(onFiles: OnFiles): () => void {
  const { registerHooks } = Module as { registerHooks?: RegisterHooks };
  if (registerHooks === undefined) return trackInThread(onFiles);
  registerHooks({
    resolve(specifier, context, nextResolve) {
      try {
        const resolved = nextResolve(specifier, context);
        onFiles(filesOfModule(resolved.url));
        return resolved;
      } catch (error) {
        onFiles(filesOfFailure(specifier, context.parentURL));
        throw error;
      }
    },
  });
  return () => {};
}

/** Before Node.js 22.15, hooks run in another thread, and do not hear of `require`. */
function trackInThread(onFiles: OnFiles): () => void {
  const { port1, port2 } = new MessageChannel();
  Module.register("./import-hooks.js", import.meta.url, { data: port2, transferList: [port2] });
  port1.on("message", onFiles).unref();

  const commonJs = Module.prototype as unknown as { load(path: string): void };
  const { load } = commonJs;
  commonJs.load = function (path) {
    onFiles(filesOfModule(pathToFileURL(path).href));
    load.call(this, path);
  };

  return () => {
    for (let next = receiveMessageOnPort(port1); next; next = receiveMessageOnPort(port1)) onFiles(next.message);
  };
}
