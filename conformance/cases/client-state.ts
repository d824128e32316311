// Cases for how a client applies state patches. The runner sees a replica only through `stateResend`.
import type { Case } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, NotApplicable, Violation } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import { exchange, expectBefore, type Reply, sendWithBarrier } from "../harness/replies.ts";
import { fromJson, vectors } from "../standard/vectors.ts";
import { checksum } from "../state/checksum.ts";
import { Replica } from "../state/replica.ts";
import type { ClientContext } from "../subjects/client.ts";
import { count } from "../wire/describe.ts";
import { type Encoding, type Message, message, sample } from "../wire/message.ts";
import { faulty } from "./faulty.ts";
import { type Row, table } from "./table.ts";

export const RESET = message("stateReset");
export const END = message("stateEnd", "d", 0);

export const SNAPSHOT = [RESET, message("stateNew", "[*is", [0], "o"), END];
export const FAULTY_PATCH = [message("stateDrop", "[*i", [404]), END];
/** A patch with a wrong checksum. Nodes 7 to 9 do not exist, so their sum is 0 and not 1. */
export const WRONG_SUM = [message("stateSum", "iii", 7, 9, 1), END];

/** The steps run in order on one connection. `isDue` says whether the client must answer with `stateResend`. */
const STEPS: [name: string, patches: Message[], isDue: boolean][] = [
  ["further faults and sums before the snapshot", [...FAULTY_PATCH, ...WRONG_SUM], false],
  ["a snapshot that has a fault", [RESET, END], true],
  ["a good snapshot and a wrong sum", [...SNAPSHOT, ...WRONG_SUM], true],
  ["another wrong sum before the snapshot", WRONG_SUM, false],
];

export const isResend = ({ name }: Message): boolean => name === "stateResend";

/** How long the runner waits for a `stateResend` that is due, after the client has answered a later ping. */
export const REQUEST_MS = 5 * QUIET_MS;

const REPEATS = 4;

export const NO_REPLICA = "it does not ask for a snapshot, so it may keep no replica";

/** Ends messages that start with a snapshot by a `stateSum` that is right for all their nodes, and a `stateEnd`. */
export function withRightSum(messages: readonly Message[]): Message[] {
  const replica = new Replica();
  for (const one of messages.slice(messages.findLastIndex(({ name }) => name === RESET.name) + 1)) replica.apply(one);
  const ids = [...replica.nodes.keys()];
  const first = Math.min(...ids);
  const last = Math.min(Math.max(...ids), first + 65_535);
  return [...messages, message("stateSum", "iii", first, last, checksum(replica.nodes, first, last)), END];
}

/** Sends the inputs once, and returns whether a `stateResend` follows within this time after their replies. */
async function asksAfter(peer: Peer, inputs: Input[], milliseconds: number, replies: Reply[] = []): Promise<boolean> {
  const asked = (): number => peer.received.filter(isResend).length;
  const before = asked();
  await expectBefore(peer, sendWithBarrier(peer, inputs), "STATE-4", replies);
  return (await peer.attempt.waitFor(() => asked() > before, milliseconds)) ?? false;
}

/** Starts a client that is seen to keep a replica, since it asks for a snapshot after a faulty patch. */
async function joinWithReplica(context: ClientContext): Promise<Peer> {
  const peer = await context.join();
  // There are two faults, so that a client which overlooks one is still tested.
  const patches = [...SNAPSHOT, ...FAULTY_PATCH, message("stateNew", "[*is", [0], "o"), END];
  if (!(await asksAfter(peer, patches, QUIET_MS))) throw new NotApplicable(NO_REPLICA, "state");
  return peer;
}

/** Lists patches that each have one fault: those of the vectors, and those with a message that gets an `error`. */
function faultRows(encoding: Encoding): Row[] {
  const [faultyDrop, code] = faulty(encoding, "stateDrop");
  const fromVectors = vectors("state")
    .filter(({ requirements, messages }) => requirements.includes("STATE-4") && messages[0]?.name === RESET.name)
    .map(({ name, messages }): Row => [name, messages.map(fromJson), []]);
  return [
    ...fromVectors,
    ["a faulty message", [faultyDrop, END], [code]],
    ["a wrong signature", [sample("stateDrop", "s"), END], ["wrong-signature"]],
    ["a stateEnd with a wrong signature", [sample("stateEnd", "s")], ["wrong-signature"]],
  ];
}

/** Lists runs of patches that leave a client with no cause to ask for a snapshot. Each starts with a snapshot. */
function goodRows(encoding: Encoding): Row[] {
  const [faultyDrop, code] = faulty(encoding, "stateDrop");
  const fromVectors = vectors("state")
    .filter(({ resends }) => resends === 0)
    .map(
      ({ name, messages }): Row => [`the vector "${name}" and a right sum`, withRightSum(messages.map(fromJson)), []],
    );
  return [
    ["a snapshot of an empty object", SNAPSHOT, []],
    ...fromVectors,
    ["a snapshot that replaces a faulty patch before its end", [...SNAPSHOT, faultyDrop, ...SNAPSHOT], [code]],
  ];
}

/** A client can ask for a snapshot by itself now and then, so a row is the cause only if it asks each time. */
async function alwaysAsksAfter(peer: Peer, [, inputs, replies]: Row, milliseconds: number): Promise<boolean> {
  for (let round = 0; round < REPEATS; round++) {
    if (!(await asksAfter(peer, inputs, milliseconds, replies))) return false;
  }
  return true;
}

export const clientStateCases: Case<ClientContext>[] = [
  {
    id: "state/faults",
    title: "A patch with a fault gets no error",
    requirements: ["STATE-4"],
    run: (context) =>
      table(
        context,
        "STATE-4",
        vectors("state")
          .filter(({ requirements }) => requirements.includes("STATE-4"))
          // All rows share one connection, so the row that has no snapshot must go first.
          .sort(
            (one, other) =>
              Number(one.messages[0]?.name === RESET.name) - Number(other.messages[0]?.name === RESET.name),
          )
          .map(({ name, messages }): Row => [name, messages.map(fromJson), []]),
      ),
  },
  {
    id: "state/asking",
    title: "If it keeps a replica, it asks once for a snapshot after a fault or a wrong sum",
    requirements: ["STATE-6"],
    async run(context) {
      const peer = await joinWithReplica(context);
      const asked = (): number => peer.received.filter(isResend).length;
      let due = 1;
      for (const [name, patches, isDue] of STEPS) {
        due += Number(isDue);
        await exchange(peer, "STATE-4", patches, []);
        await context.attempt.waitFor(() => asked() >= due);
        check(
          asked() === due,
          "STATE-6",
          `${count(due, "stateResend request")} in total, after ${name}`,
          count(asked(), "request"),
        );
      }
    },
  },
  {
    id: "state/every-fault",
    title: "If it keeps a replica, it notices each fault of a patch",
    requirements: ["STATE-6"],
    async run(context) {
      const peer = await joinWithReplica(context);
      for (const [name, inputs, replies] of faultRows(peer.encoding)) {
        context.attempt.transcript.cut();
        const hasAsked = await asksAfter(peer, [...SNAPSHOT, ...inputs], REQUEST_MS, replies);
        check(hasAsked, "STATE-6", `stateResend after ${name}`, "none");
      }
    },
  },
  {
    id: "state/good-patches",
    title: "If it keeps a replica, it finds no fault in good patches, and has the right sum after them",
    requirements: ["STATE-3"],
    async run(context) {
      const peer = await joinWithReplica(context);
      const rows = goodRows(peer.encoding);
      const inputs = rows.flatMap((row) => row[1]);
      const replies = rows.flatMap((row) => row[2]);
      if (!(await asksAfter(peer, inputs, QUIET_MS, replies))) return;
      // Most clients ask before their pong, so the first search for the cause does not wait.
      for (const milliseconds of [0, QUIET_MS]) {
        for (const row of rows) {
          context.attempt.transcript.cut();
          if (!(await alwaysAsksAfter(peer, row, milliseconds))) continue;
          throw new Violation("STATE-3", `no stateResend after ${row[0]}`, "stateResend");
        }
      }
    },
  },
];
