// Matchmaking queues with one flaw each: [requirement, case, the flaw, its hooks].
import { message } from "../wire/message.ts";
import { changes, misreads } from "./taps.fixture.ts";

/** A game whose default room is a queue. */
export const queueingGame = { name: "pairs", queues: { main: { teams: [2, 2] } } };

const EARLY = message("primary", "s", "?room=elsewhere");
const changesStatus = (change) => changes("queue.status", change);

export const queueFlaws = [
  ["QUEUE-1", "queue/status", "needs no seats", changesStatus((one) => ({ ...one, values: one.values.with(1, 0) }))],
  ["QUEUE-1", "queue/status", "sends primary before the status", changesStatus((one) => [EARLY, one])],
  ["QUEUE-3", "queue/tickets", "gives all players one URL", changes("primary", () => EARLY)],
  [
    "QUEUE-4",
    "queue/tickets",
    "does not know its own tickets",
    misreads(/(room=main\.[\w-]{12}\.)[\w-]{8}/, "$1unknown0"),
  ],
  ["QUEUE-5", "queue/tickets", "admits a client with no ticket", misreads(/room=main\.[\w-]{12}\n/, "room=open\n")],
  ["QUEUE-8", "queue/party-codes", "ignores a word as a party code", misreads("partyCode=friends", "other=friends")],
  ["QUEUE-11", "queue/party-codes", "cuts a large party down", misreads("partyCode=5-", "partyCode=2-")],
  ["QUEUE-10", "queue/party", "ignores party codes", misreads("partyCode=", "other=")],
  [
    "QUEUE-10",
    "queue/party",
    "matches half of a party",
    changesStatus((one) => (one.values[2] < one.values[3] ? [one, EARLY] : undefined)),
  ],
  [
    "QUEUE-2",
    "queue/party",
    "does not report a party's players",
    changesStatus((one) => (one.values[2] > 1 ? [] : undefined)),
  ],
];
