import { createSocket } from "node:dgram";
import { once } from "node:events";
import { seededRandom } from "../../dist/sdk/core/random.js";

/** The size of the UDP and IPv4 headers, which is added to the count for each datagram. */
const HEADER_BYTES = 28;

/**
 * Starts a relay between one client and a server on loopback. The relay delays every datagram and drops some at random.
 * It counts the bytes of all datagrams, including the dropped ones.
 *
 * @param {number} serverPort
 * @param {{ delayMs: number, loss: number, seed: number }} conditions
 */
export async function startRelay(serverPort, { delayMs, loss, seed }) {
  const socket = createSocket("udp4");
  const randomToServer = seededRandom(2 * seed);
  const randomToClient = seededRandom(2 * seed + 1);
  let clientPort = 0;
  let bytes = 0;
  let isOpen = true;
  socket.on("message", (datagram, { port }) => {
    const isFromServer = port === serverPort;
    if (!isFromServer) clientPort = port;
    bytes += datagram.length + HEADER_BYTES;
    const random = isFromServer ? randomToClient : randomToServer;
    if (random() < loss) return;
    setTimeout(() => {
      if (isOpen) socket.send(datagram, isFromServer ? clientPort : serverPort, "127.0.0.1");
    }, delayMs);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return {
    port: socket.address().port,
    /** Stops the relay, and returns the total bytes that it has received. */
    close() {
      isOpen = false;
      socket.close();
      return bytes;
    },
  };
}
