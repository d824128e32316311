// The two ways in which a test client reaches its test server: a byte stream in memory, or a simulated UDP network.

import { invalidCall } from "../../protocol/errors.ts";
import { DatagramDialer } from "../connection/carriers/datagram-dialer.ts";
import { type CarrierAcceptor, DatagramAcceptor } from "../transport/datagram-acceptor.ts";
import type { Dial } from "../transport/dial-with-timeout.ts";

import { MemoryCarrier } from "./memory-carrier.ts";
import type { Network, NetworkSocket } from "./network.ts";

/** How one test client reaches its server. */
export interface TestLink {
  readonly dial: Dial;
  /**
   * Stops or restarts reading at the carrier. A link over UDP lacks this function, so a stalled client there only stops
   * handling its messages.
   */
  readonly stall?: (stalled: boolean) => void;
  drop(): void;
  changePort(): void;
}

const LOOPBACK = "127.0.0.1";

/** Makes a link whose every dial gives the server a new connection in memory. */
export function memoryLink(registry: CarrierAcceptor, givenHeaders: Readonly<Record<string, string>> = {}): TestLink {
  const headers = Object.fromEntries(new Headers(givenHeaders));
  const { clock, limits } = registry.context;
  let clientEnd: MemoryCarrier | undefined;
  return {
    dial: async ({ encoding }, _options, onOpen) => {
      const [own, serverEnd] = MemoryCarrier.pair();
      clientEnd = own;
      registry.accept(serverEnd, { encoding, deadline: clock.now() + limits.greetingMs, address: LOOPBACK, headers });
      onOpen(own);
    },
    stall: (stalled) => clientEnd?.stall(stalled),
    drop: () => clientEnd?.destroy(),
    changePort() {
      throw invalidCall("only a client that joined over a network has a port");
    },
  };
}

/** Puts the server on a network, and returns a function that links one more client to it. */
export function networkLinks(registry: CarrierAcceptor, network: Network): () => TestLink {
  const acceptor = new DatagramAcceptor(registry, (datagram, to) => server.send(datagram, to));
  const server = network.socket("server", (datagram, from) => acceptor.receive(datagram, from));
  return () => {
    let newest: NetworkSocket | undefined;
    return {
      dial: ({ encoding }, { signal }, onOpen) => {
        const socket = network.socket(LOOPBACK, (datagram) => dialer.receive(datagram));
        newest = socket;
        const dialer: DatagramDialer = new DatagramDialer({
          id: socket.address.port.toString(16).padStart(16, "0"),
          encoding,
          clock: registry.context.clock,
          signal,
          transmit: (datagram) => socket.send(datagram, server.address),
          onOpen,
          onClosed: () => socket.close(),
        });
        return dialer.opened;
      },
      drop: () => newest?.close(),
      changePort: () => newest?.changePort(),
    };
  };
}
