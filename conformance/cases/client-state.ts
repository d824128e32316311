// Cases for how a client handles faulty state patches.
import type { Case } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import { exchange } from "../harness/replies.ts";
import { fromJson, vectors } from "../standard/vectors.ts";
import type { ClientContext } from "../subjects/client.ts";
import { count } from "../wire/describe.ts";
import { type Message, message } from "../wire/message.ts";
import { type Row, table } from "./table.ts";

const RESET = message("stateReset");
const END = message("stateEnd", "d", 0);

export const SNAPSHOT = [RESET, message("stateNew", "[*is", [0], "o"), END];
export const FAULTY_PATCH = [message("stateDrop", "[*i", [404]), END];
/** A patch with a wrong checksum. Nodes 7 to 9 do not exist, so their sum is 0 and not 1. */
const WRONG_SUM = [message("stateSum", "iii", 7, 9, 1), END];

/** The steps run in order on one connection. `isDue` says whether the client must answer with `stateResend`. */
const STEPS: [name: string, patches: Message[], isDue: boolean][] = [
  ["further faults and sums before the snapshot", [...FAULTY_PATCH, ...WRONG_SUM], false],
  ["a snapshot that has a fault", [RESET, END], true],
  ["a good snapshot and a wrong sum", [...SNAPSHOT, ...WRONG_SUM], true],
  ["another wrong sum before the snapshot", WRONG_SUM, false],
];

export const isResend = ({ name }: Message): boolean => name === "stateResend";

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
      const peer = await context.join();
      const asked = (): number => peer.received.filter(isResend).length;
      await exchange(peer, "STATE-4", [...SNAPSHOT, ...FAULTY_PATCH], []);
      if (!(await context.attempt.waitFor(() => asked() > 0, QUIET_MS))) {
        throw new NotApplicable("it does not ask for a snapshot, so it may keep no replica");
      }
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
];
