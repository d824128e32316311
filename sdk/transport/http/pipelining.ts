import type { IncomingMessage, ServerResponse } from "node:http";

/** A connection that sends more requests than this without waiting for their answers is closed. */
const MAX_PIPELINED = 64;

const waitingCounts = new WeakMap<object, number>();

/**
 * Calls `answer` when the earlier requests of the same connection have been answered. Node.js passes on all pipelined
 * requests at once, so a single read could otherwise open thousands of files.
 */
export function answerInTurn({ socket }: IncomingMessage, response: ServerResponse, answer: () => void): void {
  // Node.js gives a response its socket when the response before it has finished.
  if (response.socket !== null) {
    answer();
    return;
  }
  const waiting = waitingCounts.get(socket) ?? 0;
  if (waiting >= MAX_PIPELINED) {
    socket.destroy();
    return;
  }
  waitingCounts.set(socket, waiting + 1);
  response.once("socket", () => {
    waitingCounts.set(socket, (waitingCounts.get(socket) as number) - 1);
    answer();
  });
}
