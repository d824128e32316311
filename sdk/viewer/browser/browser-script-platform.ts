import type { ScriptPlatform } from "../script/script.ts";
import { viewerFileUrl } from "./viewer-url.ts";

/** Runs each script's sandbox in a Web Worker. `route` maps a script's URL to the URL that is really fetched. */
export function browserScriptPlatform(route: ScriptPlatform["route"]): ScriptPlatform {
  return {
    route,
    spawn(onReply) {
      const worker = new Worker(viewerFileUrl("script-worker.js"), { type: "module" });
      worker.onmessage = ({ data }) => onReply(data);
      worker.onerror = () => onReply({ failure: "its sandbox has failed" });
      return { post: (command) => worker.postMessage(command), terminate: () => worker.terminate() };
    },
  };
}
