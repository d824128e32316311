// The Web Worker that holds one script's sandbox. script/thread-worker.ts does the same job in Node.js.

import { messageOf } from "../../core/printable.ts";
import { openSandbox } from "../script/sandbox.ts";

try {
  const sandbox = await openSandbox(await (await fetch("quickjs.wasm")).arrayBuffer());
  self.onmessage = ({ data }) => postMessage(sandbox.runTurn(data));
  postMessage({ requests: "[]" });
} catch (error) {
  postMessage({ failure: `its sandbox could not be started: ${messageOf(error)}` });
}
