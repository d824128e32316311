import { createSocket } from "node:dgram";
import { once } from "node:events";
import { seededRandom } from "../../dist/sdk/core/random.js";

/** UDP's and IPv4's. */
const HEADER_BYTES = 28;

/**
 * Passes datagrams between one client and a server on loopback, late and not always. It counts lost ones too.
 *
 * @param {number} serverPort
 * @param {{ delayMs: number, loss: number, seed: number }} conditions
 */
export async function startRelay(serverPort, { delayMs, loss, seed }) {
  const socket = createSocket("udp4");
  const [towardsServer, towardsClient] = [seededRandom(2 * seed), seededRandom(2 * seed + 1)];
  let clientPort = 0;
  let bytes = 0;
  let isOpen = true;
  socket.on("message", (datagram, { port }) => {
    const isFromServer = port === serverPort;
    if (!isFromServer) clientPort = port;
    bytes += datagram.length + HEADER_BYTES;
    if ((isFromServer ? towardsClient : towardsServer)() < loss) return;
    setTimeout(() => isOpen && socket.send(datagram, isFromServer ? clientPort : serverPort, "127.0.0.1"), delayMs);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return {
    port: socket.address().port,
    /** Returns the bytes that it was given. */
    close() {
      isOpen = false;
      socket.close();
      return bytes;
    },
  };
}
