import type { SocketAddress } from "../../../protocol/datagram/listener.ts";
import type { Clock } from "../../core/clock.ts";
import { seededRandom } from "../../core/random.ts";
import type { Carrier } from "../carriers/carrier.ts";
import { changeConditions, type NetworkConditions, PERFECT } from "./conditions.ts";
import { SimulatedPath } from "./simulated-path.ts";
import { SlowCarrier } from "./slow-carrier.ts";

type Pass = (datagram: Uint8Array, peer: SocketAddress) => void;

/** The least that Linux waits before it sends a TCP segment again. */
const RESEND_MS = 200;
/** So that a loss of 1 stalls a stream for a long time, and not for ever in a loop. */
const MAX_RESENDS = 8;

/** A bad network between a proxy and its players. */
export class Impairment {
  private readonly conditions = { ...PERFECT };
  private readonly lanes: SimulatedPath[] = [];
  private readonly random: () => number;
  private readonly clock: Clock;

  constructor(conditions: Pick<NetworkConditions, "delayMs" | "jitterMs" | "loss">, seed: number, clock: Clock) {
    changeConditions(this.conditions, conditions);
    this.random = seededRandom(seed);
    this.clock = clock;
  }

  /** For one direction of a UDP socket. */
  datagrams(pass: Pass): Pass {
    const lane = new SimulatedPath(this.conditions, this.random, this.clock);
    this.lanes.push(lane);
    return (datagram, peer) => lane.carry(datagram.length, () => pass(datagram, peer));
  }

  close(): void {
    for (const lane of this.lanes) lane.skip();
  }

  /** A stream loses nothing. As in TCP, a lost piece comes after a timeout, and all behind it waits. */
  stream(carrier: Carrier): Carrier {
    const { delayMs, jitterMs, loss } = this.conditions;
    return new SlowCarrier(carrier, this.clock, () => {
      let late = delayMs + this.random() * jitterMs;
      for (let resends = 0; resends < MAX_RESENDS && this.random() < loss; resends++) {
        late += (RESEND_MS + 2 * delayMs) * 2 ** resends;
      }
      return late;
    });
  }
}
