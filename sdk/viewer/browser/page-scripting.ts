import type { Scripting } from "../script/script.ts";

/** `route` says where to ask for a URL. */
export function pageScripting(route: Scripting["route"]): Scripting {
  return {
    route,
    spawn(onReply) {
      const worker = new Worker("/.zstar/script-worker.js", { type: "module" });
      worker.onmessage = ({ data }) => onReply(data);
      worker.onerror = () => onReply({ failure: "its sandbox has failed" });
      return { post: (order) => worker.postMessage(order), terminate: () => worker.terminate() };
    },
  };
}
