import type { SocketAddress } from "../../protocol/datagram/listener.ts";
import { invalidArgument } from "../../protocol/errors.ts";
import { changeConditions, type NetworkConditions, PERFECT } from "../connection/simulation/conditions.ts";
import { HEADER_BYTES, SimulatedPath } from "../connection/simulation/simulated-path.ts";
import type { Cancel } from "../core/clock.ts";
import { seededRandom } from "../core/random.ts";
import { FakeClock } from "./fake-clock.ts";

/** Options of {@link createNetwork}. */
export interface NetworkOptions extends NetworkConditions {
  /** A whole number that decides every packet's fate. 1 by default. */
  seed?: number;
}

/** A UDP socket on a simulated network. */
export interface NetworkSocket {
  /** Where it is now. */
  readonly address: SocketAddress;
  /** Sends a datagram. One to an address that no socket has is lost. */
  send(datagram: Uint8Array, to: SocketAddress): void;
  /** Moves it to another port, as a router does that forgets its mapping. */
  changePort(): void;
  /** It sends and receives no more. */
  close(): void;
}

/** Carries datagrams in memory, on a fake clock. The same seed and the same sends give the same arrivals. */
export interface Network {
  /** How many packets were sent, how many of them it lost, and the bytes of all, with UDP and IP headers. */
  readonly counts: { readonly packets: number; readonly lost: number; readonly bytes: number };
  /** Changes some conditions, for the packets that are sent from now on. `{ loss: 1 }` cuts the cable. */
  change(conditions: NetworkConditions): void;
  /** Makes a socket on a host, which is any name. All that one host sends to another shares the bandwidth. */
  socket(host: string, onDatagram: (datagram: Uint8Array, from: SocketAddress) => void): NetworkSocket;
  /** Milliseconds since the clock started. */
  now(): number;
  /** Runs a task when the clock has moved that far. */
  after(milliseconds: number, task: () => void): Cancel;
  /** Moves the clock, delivering packets and running tasks in order. */
  advance(milliseconds: number): Promise<void>;
}

/** Makes a network with a clock of its own, for code that takes datagrams and the time from its caller. */
export function createNetwork(options: NetworkOptions = {}): Network {
  return networkOn(new FakeClock(0), options);
}

/** @internal */
export function networkOn(clock: FakeClock, { seed = 1, ...initial }: NetworkOptions): Network {
  if (!Number.isSafeInteger(seed)) throw invalidArgument(`a seed is a whole number, not ${seed}`);
  const conditions = { ...PERFECT };
  changeConditions(conditions, initial);
  const random = seededRandom(seed);
  const counts = { packets: 0, lost: 0, bytes: 0 };
  const lanes = new Map<string, SimulatedPath>();
  const receivers = new Map<string, Parameters<Network["socket"]>[1]>();
  const keyOf = ({ address, port }: SocketAddress): string => `${port} ${address}`;
  let lastPort = 0;

  function carry(datagram: Uint8Array, from: SocketAddress, to: SocketAddress): void {
    const path = JSON.stringify([from.address, to.address]);
    const lane = lanes.get(path) ?? new SimulatedPath(conditions, random, clock);
    lanes.set(path, lane);
    const copy = new Uint8Array(datagram);
    counts.packets++;
    counts.bytes += copy.length + HEADER_BYTES;
    if (!lane.carry(copy.length, () => receivers.get(keyOf(to))?.(copy, from))) counts.lost++;
  }

  const socket: Network["socket"] = (host, onDatagram) => {
    let address = { address: host, port: ++lastPort };
    receivers.set(keyOf(address), onDatagram);
    return {
      get address() {
        return address;
      },
      send: (datagram, to) => void (receivers.has(keyOf(address)) && carry(datagram, address, to)),
      changePort() {
        if (!receivers.delete(keyOf(address))) return;
        address = { address: host, port: ++lastPort };
        receivers.set(keyOf(address), onDatagram);
      },
      close: () => void receivers.delete(keyOf(address)),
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
