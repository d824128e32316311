// Rules that cases about other things rely on, each with a sign that a case has relied on it, and a probe for it.
import type { Action, Observation } from "../harness/attempt.ts";
import { check } from "../harness/outcomes.ts";
import { expectReplies } from "../harness/replies.ts";
import type { ExchangeStep } from "../harness/transcript.ts";
import { message, ping, pongOf } from "../wire/message.ts";
import type { Script } from "./probes.ts";

interface Foundation {
  readonly requirement: string;
  /** `steps` are the last steps on the connection that was used last. */
  readonly isUsed: (steps: readonly ExchangeStep[], actions: ReadonlySet<Action>) => boolean;
  readonly probe: Script;
}

/** Whether the runner has sent this text, perhaps in several writes. */
export function hasSent(steps: readonly ExchangeStep[], text: string): boolean {
  const sent = steps.filter(({ kind }) => kind === "sent").map(({ hex }) => hex);
  return Buffer.from(sent.join(""), "hex").includes(text, 0, "latin1");
}

const FOUNDATIONS: readonly Foundation[] = [
  {
    requirement: "TEXT-1",
    isUsed: (steps) => hasSent(steps, "\r\n"),
    async probe(context) {
      if (context.variant.encoding !== "text") return;
      const peer = await context.join();
      peer.send("0 0 ping i\r\n7\r\n\r\n");
      await expectReplies(peer, "TEXT-1", [pongOf(ping("i", 7))]);
    },
  },
  {
    requirement: "CONN-46",
    isUsed: (steps) => steps.length > 0 && steps.every(({ connection, kind }) => connection !== "" && kind === "sent"),
    async probe(context) {
      if (context.role !== "server") return;
      await context.join();
      const second = await context.open();
      second.send(message("hello"));
      check((await second.next()) !== undefined || second.ending !== undefined, "CONN-46", "an answer", "nothing");
    },
  },
  {
    requirement: "CONN-24",
    isUsed: (_steps, actions) => actions.has("bye"),
    async probe(context) {
      const peer = await context.join();
      peer.send(message("bye"));
      check(await peer.closes(), "CONN-24", "a close", "none");
    },
  },
  {
    requirement: "CONN-25",
    isUsed: (_steps, actions) => actions.has("half-close"),
    async probe(context) {
      const peer = await context.join();
      peer.halfClose();
      check(await peer.closes(), "CONN-25", "a close", "none");
    },
  },
];

/** Returns the foundations that a case had relied on when it failed. */
export function foundationsOf({ exchange }: Observation, actions: ReadonlySet<Action>): Foundation[] {
  const last = exchange.findLast(({ kind }) => kind === "sent");
  const steps = exchange.filter(({ connection }) => connection === last?.connection);
  return FOUNDATIONS.filter(({ isUsed }) => isUsed(steps, actions));
}
