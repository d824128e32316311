import { lookup } from "node:dns/promises";
import type { CarrierEvents } from "../connection/carriers/carrier.ts";
import { type Dial, explainDialFailure } from "../transport/dial-with-timeout.ts";
import { UdpSocket } from "../transport/udp-socket.ts";

/**
 * Opens a bare UDP socket as a carrier, for `zstar emit --raw --datagram`. Each write is one datagram, and so is each
 * read. There is no handshake, and nothing is acknowledged or sent again.
 */
export const dialBareUdp: Dial = async ({ host, port }, { tap }, onOpen) => {
  // With no handshake, there is no way to try each address. Servers listen on IPv4 by default.
  const addresses = await lookup(host, { all: true });
  const { address } = addresses.find(({ family }) => family === 4) ?? (addresses[0] as { address: string });
  let events: CarrierEvents | undefined;
  let isClosed = false;
  const close = (cause?: string): void => {
    if (!isClosed) void socket.close().then(() => events?.onClose(cause));
    isClosed = true;
  };
  const receive = (datagram: Uint8Array): void => {
    tap?.datagram("received", datagram);
    events?.onData(datagram);
  };
  const socket = new UdpSocket(address, receive, {
    onError: (error) => close(`the datagram was not delivered: ${explainDialFailure(error)}`),
  });
  await socket.connect({ address, port }).catch((error) => {
    close();
    throw error;
  });
  onOpen({
    packets: true,
    listen(listener) {
      events = listener;
    },
    write(datagram) {
      tap?.datagram("sent", datagram);
      socket.send(datagram);
      return true;
    },
    // Datagrams cannot be held back at their sender.
    pause() {},
    resume() {},
    end: () => close(),
    destroy: () => close(),
  });
};
