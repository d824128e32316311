// Cases for long text that is not ASCII. A subject that reads or shortens text by bytes cuts it inside a character.
import { type Case, text } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { exchange } from "../harness/replies.ts";
import { expectOlleh } from "../subjects/connector.ts";
import type { ServerContext } from "../subjects/server.ts";
import { delimited } from "../wire/binary.ts";
import { count, describe, quote } from "../wire/describe.ts";
import { chat, type Message, mentions, PORTABLE_BYTES, ping, pongOf } from "../wire/message.ts";
import { answersStill, isDismissed } from "./other-player.ts";
import type { ConnectionContext } from "./table.ts";

/**
 * Returns two texts of nearly `bytes` bytes. Their characters take four bytes in UTF-8 and two units in UTF-16, and
 * start one place apart. So a cut at any fixed place is inside a character in at least one of them.
 */
const longTexts = (bytes: number): string[] => ["a", "aa"].map((lead) => lead + "🙂".repeat((bytes - 2) >> 2));

/** A cut character that is still sent as valid UTF-8 has become U+FFFD, a question mark as in Java, or a lone escape. */
const CUT_CHARACTER = /\ufffd|(?<=🙂)\?|^\?(?=🙂)|(?<=🙂)\\ud83d(?!\\ud)/u;

function expectWhole(messages: readonly Message[]): void {
  for (const { name, values } of messages) {
    for (const value of values.flat()) {
      const found = typeof value === "string" && value.includes("🙂") && CUT_CHARACTER.exec(value);
      if (!found) continue;
      const around = Array.from(value.slice(Math.max(0, found.index - 8), found.index + 8))
        .slice(1, -1)
        .join("");
      const shown = `${name} with ${quote(found[0])} near ${quote(around)}`;
      throw new Violation("CONN-49", "text that is cut between characters", shown);
    }
  }
}

/** A character that was cut and not repaired makes its message malformed. That is the fault of the cut. */
function blameCut(error: unknown): never {
  if (!(error instanceof Violation && /UTF-8|surrogate|\\ud83d|bad-frame/i.test(error.actual))) throw error;
  throw new Violation("CONN-49", "text that is cut between characters", error.actual);
}

/** Builds a faulty message with this text where a number belongs, or in binary where the name belongs. */
function quotable(peer: Peer, value: Buffer): Buffer {
  if (peer.encoding === "text") return Buffer.concat([Buffer.from("0 0 ping i\n"), value, Buffer.from("\n\n")]);
  return delimited(Buffer.concat([Buffer.of(0), delimited(value), delimited(Buffer.alloc(0))]));
}

export const unicodeCases: Case<ConnectionContext>[] = [
  {
    id: "unicode/long-string",
    title: "A long string that is not ASCII comes back whole",
    requirements: ["MSG-4"],
    async run(context) {
      const peer = await context.join();
      for (const value of longTexts(PORTABLE_BYTES - 40)) {
        peer.send(ping("s", value));
        await exchange(peer, "MSG-4", [], [pongOf(ping("s", value))]);
      }
    },
  },
  {
    id: "unicode/quoted-fault",
    title: "An error that quotes bad input is valid text",
    requirements: ["CONN-49", "MSG-1"],
    async run(context) {
      const peer = await context.join();
      const code = text(context.variant) ? "bad-value" : "bad-frame";
      const inputs = longTexts(4000).map((value) => quotable(peer, Buffer.from(value)));
      await exchange(peer, "CONN-15", inputs, [code, code]).catch(blameCut);
      expectWhole(peer.received.filter(({ name }) => name === "error"));
      peer.leave();
      const other = await context.join();
      await exchange(other, "CONN-15", [quotable(other, Buffer.from('\xff\xc3"\r\0x', "latin1"))], [code]);
    },
  },
];

export const serverUnicodeCases: Case<ServerContext>[] = [
  {
    id: "unicode/long-chat",
    title: "Long chat that is not ASCII is shortened or split between characters, and by its bytes",
    requirements: ["CONN-49", "CONN-39"],
    async run(context) {
      const speaker = await context.join();
      context.attempt.isHarmless = false;
      // In text, each of these control characters is sent as one byte and comes back as six.
      const growing = text(context.variant) ? `0 0 chatMSG si\na${"\x01".repeat(20_000)}\n0\n\n` : chat("a");
      for (const line of [...longTexts(PORTABLE_BYTES - 20).map((value) => chat(value)), growing]) {
        if (isDismissed(speaker)) break;
        speaker.send(line);
        await answersStill(speaker, "CONN-20").catch(blameCut);
      }
      await context.attempt
        .waitFor(() => speaker.received.some((one) => mentions(one, "🙂")), QUIET_MS)
        .catch(blameCut);
      expectWhole(speaker.received);
      const large = speaker.received.find(({ bytes }) => bytes.length > PORTABLE_BYTES);
      const actual = large && `${count(large.bytes.length, "byte")}: ${describe(large)}`;
      check(actual === undefined, "CONN-39", "the chat line to be split, shortened or refused", actual ?? "");
    },
  },
  {
    id: "unicode/long-name",
    title: "A long name of a player or a room that is not ASCII is shortened between characters",
    requirements: ["CONN-49"],
    async run(context) {
      for (const name of longTexts(2000)) {
        const peer = await context.openWith((opened) => opened.send(context.hello([], name))).catch(blameCut);
        expectOlleh(peer);
        context.attempt.isHarmless = false;
        await answersStill(peer, "CONN-20", chat("hi")).catch(blameCut);
        expectWhole(peer.received);
        peer.leave();
      }
      // A server may refuse the name of a room, and quote it in its error.
      for (const room of longTexts(2000)) {
        const peer = await context.open();
        peer.send(context.hello([`room=${room}`]));
        await peer.next().catch(blameCut);
        expectWhole(peer.received);
        peer.leave();
      }
    },
  },
];
