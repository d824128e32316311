import { openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Worker } from "node:worker_threads";
import { explainFileFailure } from "../../core/printable.ts";
import type { ScriptPlatform } from "./script.ts";

/** Runs each script's sandbox in a worker thread of Node.js, for the terminal viewer. */
export const NODE_SCRIPT_PLATFORM: ScriptPlatform = {
  async readFile(path) {
    const stats = await stat(path).catch((error) => Promise.reject(new Error(explainFileFailure(error))));
    if (!stats.isFile()) throw new Error("it is not a file");
    return openAsBlob(path);
  },
  spawn(onReply) {
    const root = dirname(createRequire(import.meta.url).resolve("zstar/package.json"));
    const worker = new Worker(join(root, "dist/sdk/viewer/script/thread-worker.js"), { execArgv: [], env: {} });
    worker
      .on("message", onReply)
      .on("error", (error) => onReply({ failure: `its sandbox has failed: ${error.message}` }));
    return { post: (command) => worker.postMessage(command), terminate: () => void worker.terminate() };
  },
};
