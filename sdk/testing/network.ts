// A simulated UDP network, with loss, delay and limited bandwidth, that runs on a fake clock.

import type { SocketAddress } from "../../protocol/datagram/listener.ts";
import { invalidArgument } from "../../protocol/errors.ts";
import { changeConditions, type NetworkConditions, PERFECT } from "../connection/simulation/conditions.ts";
import { HEADER_BYTES, SimulatedPath } from "../connection/simulation/simulated-path.ts";
import type { Cancel } from "../core/clock.ts";
import { seededRandom } from "../core/random.ts";
import { FakeClock } from "./fake-clock.ts";

/** Options of {@link createNetwork}. */
export interface NetworkOptions extends NetworkConditions {
  /** The seed of the random numbers that decide which packets are lost or delayed. A whole number, and 1 by default. */
  seed?: number;
}

/** A UDP socket on a simulated network. */
export interface NetworkSocket {
  /** The socket's current address. */
  readonly address: SocketAddress;
  /** Sends a datagram. It is lost if no socket has that address. */
  send(datagram: Uint8Array, to: SocketAddress): void;
  /** Moves the socket to another port, as happens when a router forgets its mapping. */
  changePort(): void;
  /** Closes the socket, so that it no longer sends or receives. */
  close(): void;
}

/** Carries datagrams in memory, on a fake clock. The same seed and the same sends give the same arrivals. */
export interface Network {
  /**
   * How many packets were sent, how many of them were lost, and the bytes of all of them, including UDP and IP headers.
   */
  readonly counts: { readonly packets: number; readonly lost: number; readonly bytes: number };
  /** Changes some conditions, for the packets that are sent from now on. `{ loss: 1 }` loses every packet. */
  change(conditions: NetworkConditions): void;
  /** Makes a socket on a host, which can have any name. All traffic from one host to another shares the bandwidth. */
  socket(host: string, onDatagram: (datagram: Uint8Array, from: SocketAddress) => void): NetworkSocket;
  /** Milliseconds since the clock started. */
  now(): number;
  /** Runs a task when the clock has moved that far. */
  after(milliseconds: number, task: () => void): Cancel;
  /** Moves the clock, delivering packets and running tasks in order. */
  advance(milliseconds: number): Promise<void>;
}

/**
 * Makes a network with a clock of its own, for testing code that takes its datagrams and the time from its caller. To
 * test a game over UDP, use the test server's `createNetwork` instead.
 *
 * @throws A `TypeError` with the code `invalid-argument` for a bad seed or condition.
 *
 * @example
 * ```ts
 * const network = createNetwork({ delayMs: 20 });
 * const server = network.socket("server", (datagram) => console.log(datagram));
 * network.socket("client", () => {}).send(Uint8Array.of(1, 2, 3), server.address);
 * await network.advance(100);
 * ```
 */
export function createNetwork(options: NetworkOptions = {}): Network {
  return networkOn(new FakeClock(0), options);
}

/** Makes a network on an existing clock. @internal */
export function networkOn(clock: FakeClock, { seed = 1, ...initial }: NetworkOptions): Network {
  if (!Number.isSafeInteger(seed)) throw invalidArgument(`the seed must be a whole number, not ${seed}`);
  const conditions = { ...PERFECT };
  changeConditions(conditions, initial);
  const random = seededRandom(seed);
  const counts = { packets: 0, lost: 0, bytes: 0 };
  const paths = new Map<string, SimulatedPath>();
  const receivers = new Map<string, Parameters<Network["socket"]>[1]>();
  const keyOf = ({ address, port }: SocketAddress): string => `${port} ${address}`;
  let lastPort = 0;

  function carry(datagram: Uint8Array, from: SocketAddress, to: SocketAddress): void {
    const hosts = JSON.stringify([from.address, to.address]);
    const path = paths.get(hosts) ?? new SimulatedPath(conditions, random, clock);
    paths.set(hosts, path);
    const copy = new Uint8Array(datagram);
    counts.packets++;
    counts.bytes += copy.length + HEADER_BYTES;
    if (!path.carry(copy.length, () => receivers.get(keyOf(to))?.(copy, from))) counts.lost++;
  }

  const socket: Network["socket"] = (host, onDatagram) => {
    let address = { address: host, port: ++lastPort };
    receivers.set(keyOf(address), onDatagram);
    return {
      get address() {
        return address;
      },
      send(datagram, to) {
        if (receivers.has(keyOf(address))) carry(datagram, address, to);
      },
      changePort() {
        if (!receivers.delete(keyOf(address))) return;
        address = { address: host, port: ++lastPort };
        receivers.set(keyOf(address), onDatagram);
      },
      close() {
        receivers.delete(keyOf(address));
      },
    };
  };

  return {
    counts,
    socket,
    change: (changes) => changeConditions(conditions, changes),
    now: () => clock.now(),
    after: (milliseconds, task) => clock.after(milliseconds, task),
    advance: (milliseconds) => clock.advance(milliseconds),
  };
}
