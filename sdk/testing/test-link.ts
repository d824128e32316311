import type { Dial } from "../client/reach.ts";
import { DatagramDialer } from "../link/datagram-dialer.ts";
import { DatagramDoor } from "../server/datagram-door.ts";
import type { Reception } from "../server/reception.ts";
import { MemoryCarrier } from "./memory-carrier.ts";
import type { Network } from "./network.ts";

/** How one test client reaches its server. */
export interface TestLink {
  readonly dial: Dial;
  /** Undefined if the link cannot do it, and the client has to stop reading by itself. */
  readonly stall?: (stalled: boolean) => void;
  drop(): void;
  changePort(): void;
}

const LOOPBACK = "127.0.0.1";

export function memoryLink(reception: Reception): TestLink {
  const { clock, limits } = reception.context;
  const [near, far] = MemoryCarrier.pair();
  return {
    dial: async ({ encoding }, _options, onOpen) => {
      reception.accept(far, { encoding, deadline: clock.now() + limits.greetingMs, address: LOOPBACK });
      onOpen(near);
    },
    stall: (stalled) => near.stall(stalled),
    drop: () => near.destroy(),
    changePort() {
      throw new TypeError("only a client that joined over a network has a port");
    },
  };
}

/** Puts the server on a network, and returns a function that links one more client to it. */
export function networkLinks(reception: Reception, network: Network): () => TestLink {
  const door = new DatagramDoor(reception, (datagram, to) => server.send(datagram, to));
  const server = network.socket("server", (datagram, from) => door.take(datagram, from));
  return () => {
    let dialer: DatagramDialer | undefined;
    const socket = network.socket(LOOPBACK, (datagram) => dialer?.receive(datagram));
    return {
      dial: ({ encoding }, { signal }, onOpen) => {
        dialer = new DatagramDialer({
          id: socket.address.port.toString(16).padStart(16, "0"),
          encoding,
          clock: reception.context.clock,
          signal,
          transmit: (datagram) => socket.send(datagram, server.address),
          onOpen,
          onClosed: () => socket.close(),
        });
        return dialer.opened;
      },
      drop: () => socket.close(),
      changePort: () => socket.changePort(),
    };
  };
}
