// Checks what a receiver does with messages that their sender may not send.
import { check } from "../harness/outcomes.ts";
import { collect, describeUpToSilence, isReply, sendWithBarrier } from "../harness/replies.ts";
import { catalogue } from "../standard/catalogue.ts";
import { describe, describeAll } from "../wire/describe.ts";
import { codeOf, type Message, mentions, sameContent, sample } from "../wire/message.ts";
import { type ConnectionContext, type Row, table } from "./table.ts";

const refused = (sent: Message): Row => [`${sent.name} ${sent.signature}`.trim(), [sent], ["not-allowed"]];

/** A client refuses every such message. A server refuses a second greeting, and may ignore the others (CONN-51). */
export async function checkDirections(context: ConnectionContext): Promise<void> {
  const isServer = context.role === "server";
  const greetings = ["hello", "olleh"].map((name) => sample(name, "s[*s"));
  const misdirected = catalogue.messages
    .filter(({ name, direction }) => direction === context.role && name !== "hello")
    .map(({ name, signature }) => sample(name, signature ?? ""));
  // This one has a wrong signature too, which shows whether the direction is checked first.
  misdirected.push(sample(isServer ? "object" : "control", "s"));
  if (isServer) await expectRefusedOrIgnored(context, misdirected);
  await table(context, "CONN-13", [...greetings, ...(isServer ? [] : misdirected)].map(refused));
}

async function expectRefusedOrIgnored(context: ConnectionContext, messages: readonly Message[]): Promise<void> {
  const peer = await context.join();
  context.attempt.isHarmless = false;
  const barriers = messages.map((sent) => sendWithBarrier(peer, [sent]));
  for (const [at, sent] of messages.entries()) {
    const { replies, isComplete } = await collect(peer, barriers[at]);
    // A server may disconnect a client that keeps sending what it must not.
    if (!isComplete && peer.received.some((one) => one.name === "bye" || codeOf(one) === "refused")) return;
    const codes = replies.filter(isReply).map((reply) => codeOf(reply) ?? reply.name);
    const actual = isComplete ? describeAll(replies) : describeUpToSilence(peer, replies);
    const isRight = isComplete && ["", "not-allowed"].includes(codes.join());
    check(isRight, "CONN-13", `error not-allowed, or no reply, for ${describe(sent)}, and then a pong`, actual);
  }
  // A game could send a sample's numbers by chance, so only the samples with a string show that one was passed on.
  const passedOn = peer.received.filter((one) => mentions(one, "x") && messages.some((sent) => sameContent(one, sent)));
  check(passedOn.length === 0, "CONN-13", "no message of the wrong direction to be passed on", describeAll(passedOn));
  peer.leave();
}
