import type { ClientRequest } from "node:http";
import type { WebSocket } from "ws";
import type { Encoding } from "../../protocol/codec.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import type { Tap } from "./tap.ts";

const END_OF_HEAD = "\r\n\r\n";

/**
 * Makes the option `finishRequest` of `ws`, through which a tap sees what the carrier of a client's WebSocket hides:
 * the answer to the upgrade request, control frames, and messages of the wrong kind.
 */
export function tapWebSocket(tap: Tap, encoding: Encoding): (request: ClientRequest, webSocket: WebSocket) => void {
  return (request, webSocket) => {
    request.once("socket", (socket) => {
      let start = "";
      let tail = "";
      const onData = (bytes: Buffer): void => {
        const text = tail + bytes.toString("latin1");
        start += text.slice(tail.length, tail.length + "HTTP/1.1 101".length - start.length);
        // Frames can follow an upgrade in the same read. The body of any other answer is worth seeing.
        const headEnd = start.endsWith(" 101") ? text.indexOf(END_OF_HEAD) : -1;
        tap.handshake(headEnd < 0 ? bytes : bytes.subarray(0, headEnd + END_OF_HEAD.length - tail.length));
        tail = text.slice(-END_OF_HEAD.length);
        if (headEnd >= 0) socket.off("data", onData);
      };
      socket.prependListener("data", onData);
    });
    webSocket.on("message", (_payload, isBinary) => {
      const kind = isBinary ? "binary" : "text";
      if (kind !== encoding) tap.note(`the next WebSocket message is of the kind ${kind}, and not ${encoding}`);
    });
    webSocket.on("ping", () => tap.note("a WebSocket ping has come, and is answered"));
    webSocket.on("close", (status, reason) => {
      tap.note(`the WebSocket's status is ${status}${reason.length > 0 ? `: ${excerpt(String(reason))}` : ""}`);
    });
    request.end();
  };
}
