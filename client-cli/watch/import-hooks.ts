// Node's module hooks for a Node.js that has no `registerHooks`. They run in a thread of their own, and send what they
// find to imports.ts.
import type { InitializeHook, ResolveHook } from "node:module";
import type { MessagePort } from "node:worker_threads";
import { filesOfFailure, filesOfModule } from "./imported-files.ts";

let port: MessagePort;

export const initialize: InitializeHook<MessagePort> = (given) => {
  port = given;
};

export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  try {
    const resolved = await nextResolve(specifier, context);
    port.postMessage(filesOfModule(resolved.url));
    return resolved;
  } catch (error) {
    port.postMessage(filesOfFailure(specifier, context.parentURL));
    throw error;
  }
};
