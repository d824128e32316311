// Connections that a case makes by the hundred. Their answers are not parsed, since a large scene would take too long.
import type { Carrier } from "../carriers/carrier.ts";
import { OutOfTime, Unreachable } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import type { ServerContext } from "../subjects/server.ts";
import { PREAMBLE } from "../wire/binary.ts";

/** Python's default queue of unaccepted connections holds five, and a connection that finds it full waits a second. */
const AT_ONCE = 4;

/** What the runner sends on one connection, and what it does once the first bytes of the answer have come. */
export interface Visit {
  readonly bytes: Buffer;
  readonly onAnswer: (carrier: Carrier, answer: Buffer) => void;
}

/** Encodes the first bytes of a stream in the encoding of `peer`. */
export function opening(peer: Peer, ...inputs: Input[]): Buffer {
  const preamble = peer.encoding === "binary" ? [PREAMBLE] : [];
  return Buffer.concat([...preamble, ...inputs.map((input) => peer.encode(input))]);
}

/** Makes one visit, and throws `Unreachable` if it gets no answer. A visit that sends nothing waits for none. */
export async function visit(context: ServerContext, { bytes, onAnswer }: Visit): Promise<void> {
  const { attempt } = context;
  const carrier = await context.dialer.dial("");
  attempt.onEnd(() => carrier.release());
  let answer: Buffer | undefined = bytes.length === 0 ? bytes : undefined;
  const onBytes = (received: Buffer): void => {
    if (answer !== undefined) return;
    answer = received;
    attempt.wake();
  };
  carrier.listen({ onBytes, onWhole: onBytes, onBroken() {}, onEnd: () => onBytes(Buffer.alloc(0)) });
  carrier.write(bytes, false);
  const first = await attempt.waitFor(() => answer);
  if (first === undefined) throw new Unreachable(`no answer to a new connection in ${attempt.timeoutMs / 1000} s`);
  onAnswer(carrier, first);
}

/** A series of visits, of which a few are made at once. */
export class Visits {
  /** How many visits have begun. */
  made = 0;
  private isOver = false;

  /** Makes up to `total` visits, and stops early after half of the timeout. */
  async make(context: ServerContext, total: number, visitAt: (index: number) => Visit): Promise<void> {
    context.attempt.isHarmless = false;
    const startedAt = performance.now();
    // After a quarter of the time, a pace that falls far short ends the series early.
    const hasTime = (): boolean => {
      const used = (performance.now() - startedAt) / (context.attempt.timeoutMs / 2);
      return used < 0.25 || (used < 1 && this.made / total > used / 3);
    };
    const work = async (): Promise<void> => {
      while (!this.isOver && this.made < total && hasTime()) {
        await visit(context, visitAt(this.made++));
      }
    };
    try {
      await Promise.all(Array.from({ length: AT_ONCE }, work));
    } finally {
      this.isOver = true;
    }
  }

  /** Ends the case as not applicable if time ran out, so that a pass always stands for the same load. */
  requireAll(total: number): void {
    if (this.made >= total) return;
    throw new OutOfTime(`only ${this.made} of ${total} connections fit in the time`);
  }
}
