import type { Clock } from "../../core/clock.ts";
import { Fifo } from "../../core/fifo.ts";
import type { Outgoing } from "../outgoing.ts";

/** Calls back when something has been sent. */
export type Wait = (callback: () => void) => void;

const MAX_BYTES = 16 * 1024;
const OVERHEAD = 128;

/** The pongs and errors of one connection that must follow what a budget holds back (CONN-21). They keep their order. */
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

  add(outgoing: Outgoing, waits: readonly Wait[]): void {
    const answer = { outgoing, waits: waits.length };
    this.waiting.push(answer);
    this.bytes += weigh(outgoing);
    for (const wait of waits) {
      wait(() => {
        answer.waits--;
        // The last message that it waited for is only just being handed over.
        this.clock.defer(() => this.sendDue());
      });
    }
  }

  clear(): void {
    this.waiting.takeAll();
    this.bytes = 0;
  }

  private sendDue(): void {
    for (let answer = this.waiting.first; answer?.waits === 0; answer = this.waiting.first) {
      this.waiting.shift();
      this.bytes -= weigh(answer.outgoing);
      this.send(answer.outgoing);
    }
  }
}

function weigh(outgoing: Outgoing): number {
  return outgoing.bytes("binary").length + OVERHEAD;
}
