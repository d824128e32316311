import type { Case } from "../case.ts";
import type { ConnectionContext } from "../cases/table.ts";
import type { Observation } from "../harness/attempt.ts";
import type { Input } from "../harness/peer.ts";
import { expectBefore, expectReplies, type Reply } from "../harness/replies.ts";
import type { Outcome } from "../run-case.ts";
import { type Message, pongOf } from "../wire/message.ts";
import { writeText } from "../wire/text.ts";

export type Script = Case<ConnectionContext>["run"];

/** Runs a probe as a case of its own, and says whether the subject has survived it. */
export type RunProbe = (probe: Case<ConnectionContext>) => Promise<Outcome & { readonly hasCrashed: boolean }>;

/** How a probe has failed. */
export type ProbeFailure = Observation & { readonly hasCrashed: boolean };

/** A subject with very many faults gets no more probes than this on one variant. */
const MAX_PROBES = 60;

const isMessage = (input: Input): input is Message => typeof input === "object" && "name" in input;

/**
 * Runs *probes*: the simplest exchanges of some kind, each on a new connection and only once. Every method returns how
 * the probe failed, or undefined if it passed or could not be made.
 */
export class Probes {
  private readonly runProbe: RunProbe | undefined;
  private readonly results = new Map<string, ProbeFailure | undefined>();

  /** Without `runProbe`, no probe can be made. */
  constructor(runProbe: RunProbe | undefined) {
    this.runProbe = runProbe;
  }

  ping(sent: Message): Promise<ProbeFailure | undefined> {
    return this.exchange([sent], [], pongOf(sent));
  }

  /** Sends the inputs, and requires these replies and then the pong `last`. */
  exchange(inputs: Input[], replies: Reply[], last: Message): Promise<ProbeFailure | undefined> {
    const key = inputs.map((input) => String(isMessage(input) ? writeText(input) : input)).join("");
    return this.run(key, async (context) => {
      const peer = await context.join();
      peer.send(...inputs);
      // A pong that is awaited alone fails at once if it is wrong, and not only after a timeout.
      if (replies.length === 0) await expectReplies(peer, "CONN-20", [last]);
      else await expectBefore(peer, last, "CONN-20", replies);
    });
  }

  async run(key: string, run: Script): Promise<ProbeFailure | undefined> {
    const { runProbe, results } = this;
    if (runProbe === undefined || results.has(key) || results.size >= MAX_PROBES) return results.get(key);
    const { own, end, hasCrashed } = await runProbe({ id: "probe", title: key, requirements: [], run });
    const seen = own.find(({ violation }) => violation === end);
    results.set(key, seen && { ...seen, hasCrashed });
    return results.get(key);
  }
}
