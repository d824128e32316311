import type { SocketAddress } from "../../../protocol/datagram/listener.ts";
import type { Clock } from "../../core/clock.ts";
import { seededRandom } from "../../core/random.ts";
import type { Carrier } from "../carriers/carrier.ts";
import { changeConditions, type NetworkConditions, PERFECT } from "./conditions.ts";
import { SimulatedPath } from "./simulated-path.ts";
import { SlowCarrier } from "./slow-carrier.ts";

type ForwardDatagram = (datagram: Uint8Array, peer: SocketAddress) => void;

/** The shortest time that Linux waits before it sends a TCP segment again. */
const RESEND_MS = 200;
/** With this limit, a loss of 1 stalls a stream for a long time but does not loop for ever. */
const MAX_RESENDS = 8;

/** Simulates a bad network between a proxy and its players, by delaying or dropping the traffic on real sockets. */
export class Impairment {
  private readonly conditions = { ...PERFECT };
  private readonly paths: SimulatedPath[] = [];
  private readonly random: () => number;
  private readonly clock: Clock;

  constructor(conditions: Pick<NetworkConditions, "delayMs" | "jitterMs" | "loss">, seed: number, clock: Clock) {
    changeConditions(this.conditions, conditions);
    this.random = seededRandom(seed);
    this.clock = clock;
  }

  /**
   * Returns a function that is used in place of `forward`, for one direction of a UDP socket. It drops some datagrams,
   * and passes the others to `forward` after a delay.
   */
  datagrams(forward: ForwardDatagram): ForwardDatagram {
    const path = new SimulatedPath(this.conditions, this.random, this.clock);
    this.paths.push(path);
    return (datagram, peer) => path.carry(datagram.length, () => forward(datagram, peer));
  }

  close(): void {
    for (const path of this.paths) path.skip();
  }

  /**
   * Returns a carrier that delays a stream's bytes in both directions. No bytes are dropped: as in TCP, a "lost" piece
   * arrives after a timeout, and all later pieces wait for it.
   */
  stream(carrier: Carrier): Carrier {
    const { delayMs, jitterMs, loss } = this.conditions;
    return new SlowCarrier(carrier, this.clock, () => {
      let totalMs = delayMs + this.random() * jitterMs;
      for (let resends = 0; resends < MAX_RESENDS && this.random() < loss; resends++) {
        totalMs += (RESEND_MS + 2 * delayMs) * 2 ** resends;
      }
      return totalMs;
    });
  }
}
