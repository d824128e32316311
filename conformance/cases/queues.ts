// Cases for a server whose URL names a matchmaking queue. For any other room they are not applicable.
import { randomBytes } from "node:crypto";
import type { Case } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { collect, describeUpToSilence, sendWithBarrier } from "../harness/replies.ts";
import { readSpec } from "../standard/spec-files.ts";
import type { ServerContext } from "../subjects/server.ts";
import { describe, quote } from "../wire/describe.ts";
import { codeOf, type Message, message, optionOf } from "../wire/message.ts";

/** The runner opens a connection for each seat, and so leaves larger matches alone. */
const MAX_SEATS = 16;

const isStatus = ({ name }: Message): boolean => name === "queue.status";
const isPrimary = ({ name }: Message): boolean => name === "primary";
const isRefused = (peer: Peer): boolean => peer.received.some((one) => codeOf(one) === "refused");
const newPartyCode = (size: number): string => `${size}-${randomBytes(16).toString("hex")}`;

/** Greets, and waits for everything that answers the greeting. */
async function greet(context: ServerContext, hello: Message): Promise<Peer> {
  const peer = await context.open();
  peer.send(hello);
  await collect(peer, sendWithBarrier(peer, []));
  return peer;
}

/** Requires that a `queue.status` follows its table, and returns its values. */
function readStatus(status: Message): { needed: number; present: number; size: number } {
  const [waiting = 0, needed = 0, present = 0, size = 0, bots = 0] = status.values as number[];
  const isInRange = waiting >= 1 && present >= 1 && present <= size && size <= needed && bots >= -1;
  check(
    status.signature.startsWith("iiiii") && isInRange,
    "QUEUE-1",
    "five integers in their ranges",
    describe(status),
  );
  return { needed, present, size };
}

/** Joins the room as one player. The case is not applicable unless the room is a queue. */
async function joinQueue(context: ServerContext): Promise<{ peer: Peer; needed: number }> {
  const peer = await context.join();
  await collect(peer, sendWithBarrier(peer, []));
  // Another room can have a message of its own with this name.
  const status = peer.received.find((one) => isStatus(one) && one.signature.startsWith("iiiii"));
  if (status === undefined) throw new NotApplicable("its room is not a queue");
  return { peer, needed: readStatus(status).needed };
}

/** Returns how many seats the queue's matches have, and leaves the queue again. */
async function countSeats(context: ServerContext): Promise<number> {
  const { peer, needed } = await joinQueue(context);
  peer.send(message("bye"));
  await peer.closes();
  return needed;
}

async function addPlayers(context: ServerContext, count: number): Promise<Peer[]> {
  if (count >= MAX_SEATS) throw new NotApplicable(`its matches have more than ${MAX_SEATS} seats`);
  const peers: Peer[] = [];
  while (peers.length < count) peers.push(await greet(context, context.hello()));
  return peers;
}

/** Waits for a player's `primary`, and returns the room in its URL. A queue is free to make no match. */
async function roomWithTicket(peer: Peer): Promise<string> {
  const primary = await peer.rewind().next(isPrimary);
  if (primary === undefined) throw new NotApplicable(`it makes no match of the runner's players: ${peer.silence()}`);
  const url = String(primary.values[0]);
  const room = url.startsWith("?") ? new URLSearchParams(url).get("room") : null;
  if (room === null) throw new NotApplicable("its matches are not rooms of the same server");
  return room;
}

/** Greets with nothing but a room, and so with no token. */
function greetRoom(context: ServerContext, room: string): Promise<Peer> {
  return greet(context, message("hello", "s[*s", context.settings.name, [`room=${room}`]));
}

/** Follows a ticket, and returns the name of the match's room. */
async function enterMatch(context: ServerContext, room: string): Promise<string | undefined> {
  const peer = await greetRoom(context, room);
  const [first] = peer.received;
  check(first?.name === "olleh", "QUEUE-4", "olleh from the match", describeUpToSilence(peer, peer.received));
  return optionOf(first as Message, "room");
}

async function expectRefusal(context: ServerContext, code: string, requirement: string): Promise<void> {
  const peer = await greet(context, context.hello([`partyCode=${code}`]));
  const answer = peer.received.find(isStatus) ?? peer.received.at(-1);
  const actual = answer === undefined ? peer.silence() : describe(answer);
  check(isRefused(peer), requirement, `error refused for the party code ${quote(code)}`, actual);
}

export const queueCases: Case<ServerContext>[] = [
  {
    id: "queue/status",
    title: "A queue tells a new player its status first",
    requirements: ["QUEUE-1"],
    async run(context) {
      const { peer, needed } = await joinQueue(context);
      for (const { received } of [peer, ...(await addPlayers(context, needed - 1))]) {
        const first = received.find((one) => isStatus(one) || isPrimary(one) || one.name === "pong");
        if (first !== undefined) check(isStatus(first), "QUEUE-1", "queue.status first", describe(first));
        for (const status of received.filter(isStatus)) readStatus(status);
      }
    },
  },
  {
    id: "queue/tickets",
    title: "Each player gets a ticket of its own, without which the match admits nobody",
    requirements: ["QUEUE-3", "QUEUE-4", "QUEUE-5"],
    async run(context) {
      const { peer, needed } = await joinQueue(context);
      const rooms: string[] = [];
      for (const one of [peer, ...(await addPlayers(context, needed - 1))]) rooms.push(await roomWithTicket(one));
      check(new Set(rooms).size === rooms.length, "QUEUE-3", "another URL for each player", "one URL twice");
      const match = await enterMatch(context, rooms[0] as string);
      if (match === undefined) return;
      check(match !== rooms[0], "QUEUE-4", "a room with no ticket in olleh", "the room with its ticket");
      const stranger = await greetRoom(context, match);
      const actual = describeUpToSilence(stranger, stranger.received.slice(0, 1));
      check(isRefused(stranger), "QUEUE-5", "error refused for a client with no ticket", actual);
    },
  },
  {
    id: "queue/party-codes",
    title: "A malformed party code is refused, and so is a party that fits no team",
    requirements: ["QUEUE-8", "QUEUE-11"],
    async run(context) {
      const needed = await countSeats(context);
      const vectors = JSON.parse(readSpec("vectors/queues.json")) as { code: string; size: number | null }[];
      for (const { code, size } of vectors) if (size === null) await expectRefusal(context, code, "QUEUE-8");
      await expectRefusal(context, newPartyCode(needed + 1), "QUEUE-11");
    },
  },
  {
    id: "queue/party",
    title: "A party waits until it is complete, and goes to one match",
    requirements: ["QUEUE-10", "QUEUE-2"],
    async run(context) {
      const needed = await countSeats(context);
      const hello = context.hello([`partyCode=${newPartyCode(2)}`]);
      const first = await greet(context, hello);
      const status = first.received.find(isStatus);
      if (status === undefined) throw new NotApplicable("it takes no party of two");
      check(readStatus(status).size === 2, "QUEUE-10", "the status of a party of two", describe(status));
      await addPlayers(context, needed - 1);
      await context.attempt.pause();
      const early = first.received.find(isPrimary);
      check(early === undefined, "QUEUE-10", "no match for half of a party", early ? describe(early) : "");

      const second = await greet(context, hello);
      const firstRoom = await roomWithTicket(first);
      const firstMatch = await enterMatch(context, firstRoom);
      const secondMatch = await enterMatch(context, await roomWithTicket(second));
      check(firstMatch === secondMatch, "QUEUE-10", "one match for both", `${firstMatch} and ${secondMatch}`);
      const hasHeard = first.received.some((one) => isStatus(one) && readStatus(one).present === 2);
      check(hasHeard, "QUEUE-2", "a status with both players of the party", "none before the match");
    },
  },
];
