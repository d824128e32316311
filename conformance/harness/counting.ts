// Which messages are counted for resuming, and the checks on them that servers and clients share (spec/resume.md).
import type { DatagramCarrier } from "../carriers/datagram-carrier.ts";
import { entries } from "../standard/catalogue.ts";
import { describe, quote } from "../wire/describe.ts";
import { type Message, optionOf, sameContent } from "../wire/message.ts";
import { chunksOf } from "../wire/packet.ts";
import { Splitter } from "../wire/splitter.ts";
import { check, Violation } from "./outcomes.ts";
import type { Peer } from "./peer.ts";
import { explainEnding } from "./replies.ts";

const NEVER_COUNTED = ["hello", "olleh", "bye", "error", "ping", "pong", "timeAsk", "timeNow"];

export type IsCounted = (message: Message) => boolean;

/** Returns the test for whether a message counts, for the side that sent this greeting. */
export function countingRule(side: "server" | "client", greeting: Message): IsCounted {
  const listed = optionOf(greeting, "uncounted")?.split(",") ?? [];
  const uncounted = new Set([...NEVER_COUNTED, ...listed, ...(side === "client" ? ["resumeAck"] : [])]);
  return ({ name }) => !uncounted.has(name) && !entries.get(name)?.key;
}

/** Requires that a resumed connection's counted messages start with the `missed` ones. */
export async function expectReplay(
  peer: Peer,
  isCounted: IsCounted,
  missed: readonly Message[],
  requirement = "RESUME-5",
): Promise<void> {
  peer.rewind();
  for (const [at, wanted] of missed.entries()) {
    const found = await peer.next(isCounted);
    const expected = `missed message ${at + 1} of ${missed.length} to be sent again: ${describe(wanted)}`;
    if (found === undefined) throw explainEnding(peer, new Violation(requirement, expected, peer.silence()));
    check(sameContent(found, wanted), requirement, expected, describe(found));
  }
}

/** Requires that a greeting lists the same names in `uncounted` as the session's `first` one, in any order. */
export function expectSameList(greeting: Message, first: Message): void {
  const listOf = (one: Message): string => [...new Set(optionOf(one, "uncounted")?.split(","))].sort().join();
  const expected = `the same uncounted names as before, ${quote(listOf(first))}`;
  check(listOf(greeting) === listOf(first), "RESUME-17", expected, describe(greeting));
}

/** Requires that no unreliable chunk of a UDP connection has held a counted message, even one that came too late. */
export function expectReliable({ carrier, encoding }: Peer, isCounted: IsCounted): void {
  const chunks = (carrier as DatagramCarrier).port.arrivals.flatMap(chunksOf);
  for (const { bytes } of chunks.filter(({ kind }) => kind === "unreliable")) {
    for (const { result } of new Splitter(encoding).push(bytes)) {
      if ("error" in result || !isCounted(result)) continue;
      const expected = `${result.name} in the stream, or its name in the greeting's option uncounted`;
      throw new Violation("RESUME-16", expected, `${describe(result)} in an unreliable chunk`);
    }
  }
}

/** Requires a `resumeAck` with the count `handled`. Acks with lower counts may come before it. */
export async function expectAck(
  peer: Peer,
  requirement: string,
  handled: number,
  milliseconds?: number,
): Promise<void> {
  const isAck = ({ name }: Message): boolean => name === "resumeAck";
  const found = await peer.rewind().next((one) => isAck(one) && Number(one.values[0]) >= handled, milliseconds);
  if (found?.values[0] === handled) return;
  const last = found ?? peer.received.findLast(isAck);
  const actual = last === undefined ? "no resumeAck" : describe(last);
  throw explainEnding(peer, new Violation(requirement, `resumeAck i ${handled}`, actual));
}
