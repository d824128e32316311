// The worker thread that holds one script's sandbox in Node.js. The build bundles this file with QuickJS.
import { readFile } from "node:fs/promises";
import { parentPort } from "node:worker_threads";
import { openSandbox } from "./sandbox.ts";

const wasm = await readFile(new URL("../../../viewer/quickjs.wasm", import.meta.url));
const sandbox = await openSandbox(new Uint8Array(wasm).buffer);
parentPort?.on("message", (command) => parentPort?.postMessage(sandbox.runTurn(command)));
parentPort?.postMessage({ requests: "[]" });
