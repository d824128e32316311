// Cases for a server that must outlast its connections, however many there are and however they end (CONN-48).
import type { Carrier } from "../carriers/carrier.ts";
import type { StreamCarrier } from "../carriers/stream-carrier.ts";
import { type Case, stream } from "../case.ts";
import { check, Unreachable, Violation } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import type { ServerContext } from "../subjects/server.ts";
import { delimited } from "../wire/binary.ts";
import { count, describe } from "../wire/describe.ts";
import { chat, type Message, optionOf, ping } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import { answersStill, joinAnother, otherHello } from "./other-player.ts";
import { opening, type Visit, Visits, visit } from "./visits.ts";

const RETRY_MS = 100;

const reset = (carrier: Carrier): void => carrier.drop();
const close = (carrier: Carrier): void => carrier.release();
const abandon = (carrier: Carrier): void => (carrier as StreamCarrier).destroy();

/** Requires that a new player is admitted. A server that limits the rate of connections gets the timeout to recover. */
async function expectAdmits(context: ServerContext, after: string): Promise<void> {
  const deadline = performance.now() + context.attempt.timeoutMs;
  for (;;) {
    const peer = await context.open();
    peer.send(otherHello(context));
    const first = await peer.next();
    peer.leave();
    if (first?.name === "olleh") return;
    if (performance.now() > deadline) {
      throw new Violation("CONN-48", `olleh ${after}`, first ? describe(first) : `nothing: ${peer.silence()}`);
    }
    await context.attempt.pause(RETRY_MS);
  }
}

/** Joins as a player that stays during the case. In a game with one place, it leaves again to let the others in. */
async function joinToStay(context: ServerContext): Promise<Peer> {
  const stayer = await context.join();
  const other = await joinAnother(context);
  (other ?? stayer).leave();
  return stayer;
}

/** Makes each kind of visit `rounds` times while `stayer` stays, and requires that the server still admits a player. */
async function expectOutlasts(
  context: ServerContext,
  stayer: Peer,
  rounds: number,
  kinds: readonly ((index: number) => Visit)[],
): Promise<void> {
  const total = rounds * kinds.length;
  const visits = new Visits();
  const after = (): string => `after ${count(visits.made, "connection")} had come and gone`;
  try {
    await visits.make(context, total, (index) => (kinds[index % kinds.length] as (typeof kinds)[0])(index));
    stayer.note(`${count(visits.made, "more connection")} came and went`);
    if (!stayer.hasLeft) await answersStill(stayer, "CONN-48");
    await expectAdmits(context, after());
  } catch (error) {
    throw error instanceof Unreachable ? new Violation("CONN-48", `an answer ${after()}`, error.message) : error;
  }
  visits.requireAll(total);
}

/** Returns a test of whether the first bytes on another connection give it the id and the room of this player. */
function hasIdOf(player: Peer): (answer: Buffer) => boolean {
  const olleh = player.received[0] as Message;
  if (optionOf(olleh, "id") === undefined) return () => false;
  const keys = ["id", "room"].filter((key) => optionOf(olleh, key) !== undefined);
  const options = keys.map((key) => `${key}=${optionOf(olleh, key)}`);
  const written = options.map((option) =>
    player.encoding === "text" ? Buffer.from(`\n${option}\n`) : delimited(Buffer.from(option)),
  );
  return (answer) => !player.hasLeft && player.ending === undefined && written.every((bytes) => answer.includes(bytes));
}

export const wearCases: Case<ServerContext>[] = [
  {
    id: "wear/closed-while-writing",
    title: "Players that close or reset while output is on its way to them disturb nobody",
    requirements: ["CONN-48"],
    on: stream,
    async run(context) {
      const player = await context.join();
      context.attempt.isHarmless = false;
      const hello = opening(player, otherHello(context));
      const pings = Buffer.concat(Array(20).fill(player.encode(ping("s", "x".repeat(3000)))));
      for (const end of [reset, abandon, reset, abandon]) {
        // The first write to a closed socket succeeds. A later one fails, which kills a process that has not ignored
        // SIGPIPE. So the server must write several times, to the player that has gone and to all players.
        const askAndEnd = (carrier: Carrier): void => {
          carrier.write(pings, false);
          end(carrier);
        };
        await visit(context, { bytes: hello, onAnswer: askAndEnd });
        await answersStill(player, "CONN-48", chat("are you"), chat("still there?"));
      }
      await answersStill(player, "CONN-48");
    },
  },
  {
    id: "wear/many-players",
    title: "It still admits a player after 400 have closed, vanished or been cut short",
    requirements: ["CONN-48", "CONN-47"],
    on: stream,
    async run(context) {
      const stayer = await joinToStay(context);
      const isStayersId = hasIdOf(stayer);
      const halfMessage = stayer.encode(ping("s", "cut short")).subarray(0, -2);
      const player =
        (end: (carrier: Carrier) => void, ...rest: Input[]) =>
        (index: number): Visit => ({
          bytes: opening(stayer, otherHello(context), ...rest),
          onAnswer(carrier, answer) {
            end(carrier);
            const actual = `player ${index + 1} of those that came later got the id of the first, which is still there`;
            check(!isStayersId(answer), "CONN-47", "an id that no other player has", actual);
          },
        });
      // The other cases end hundreds of connections with `bye`.
      const kinds = [player(close), player(reset), player(reset), player(reset, halfMessage)];
      await expectOutlasts(context, stayer, 100, kinds);
    },
  },
  {
    id: "wear/many-strangers",
    title: "It still admits a player after 1,200 connections that it never admitted",
    requirements: ["CONN-48"],
    on: stream,
    async run(context) {
      const stayer = await joinToStay(context);
      const rejected = opening(stayer, faulty(stayer.encoding, "hello")[0]);
      const kinds = [close, reset].flatMap((onAnswer) =>
        [Buffer.alloc(0), rejected].map((bytes) => (): Visit => ({ bytes, onAnswer })),
      );
      await expectOutlasts(context, stayer, 300, kinds);
    },
  },
];
