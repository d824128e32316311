import type { Clock } from "../../core/clock.ts";
import { Fifo } from "../../core/fifo.ts";
import type { Outgoing } from "../outgoing.ts";

/** Something to wait for. It calls its callback once certain messages have been sent. */
export type Wait = (callback: () => void) => void;

const MAX_BYTES = 16 * 1024;
const OVERHEAD = 128;

/**
 * Queues one connection's `pong` and `error` replies. A reply must follow the replies to earlier messages (CONN-21),
 * and a bandwidth budget can delay those. Because the reply waits here, the connection can go on handling input
 * meanwhile. The replies keep their order.
 */
export class DeferredReplies {
  private readonly waiting = new Fifo<{ readonly outgoing: Outgoing; waits: number }>();
  private readonly clock: Clock;
  private readonly send: (outgoing: Outgoing) => void;
  private bytes = 0;

  constructor(clock: Clock, send: (outgoing: Outgoing) => void) {
    this.clock = clock;
    this.send = send;
  }

  get isEmpty(): boolean {
    return this.waiting.length === 0;
  }

  get isFull(): boolean {
    return this.bytes > MAX_BYTES;
  }

  /** Queues a reply, which is sent when all its waits are over. */
  add(outgoing: Outgoing, waits: readonly Wait[]): void {
    const reply = { outgoing, waits: waits.length };
    this.waiting.push(reply);
    this.bytes += weigh(outgoing);
    for (const wait of waits) {
      wait(() => {
        reply.waits--;
        // The last message that the reply waited for is still being written, so the reply is sent afterwards.
        this.clock.defer(() => this.sendDue());
      });
    }
  }

  clear(): void {
    this.waiting.takeAll();
    this.bytes = 0;
  }

  private sendDue(): void {
    for (let reply = this.waiting.first; reply?.waits === 0; reply = this.waiting.first) {
      this.waiting.shift();
      this.bytes -= weigh(reply.outgoing);
      this.send(reply.outgoing);
    }
  }
}

function weigh(outgoing: Outgoing): number {
  return outgoing.bytes("binary").length + OVERHEAD;
}
