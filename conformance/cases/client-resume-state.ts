// Cases for what becomes of a client's replica after a break. The runner sees a replica only through `stateResend`.
import type { Case } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import type { ClientContext } from "../subjects/client.ts";
import { message } from "../wire/message.ts";
import { startAnew } from "./client-resume-endings.ts";
import { ClientSession } from "./client-session.ts";
import { END, NO_REPLICA, REQUEST_MS, SNAPSHOT, WRONG_SUM, withRightSum } from "./client-state.ts";

/** Starts a session with a client that is seen to keep a replica, and gives it a good one. */
async function startWithReplica(context: ClientContext): Promise<ClientSession> {
  const session = await ClientSession.start(context);
  await session.provoke(1);
  if (session.requests === 0) throw new NotApplicable(NO_REPLICA, "state");
  await session.settle(SNAPSHOT);
  return session;
}

export const resumedStateCases: Case<ClientContext>[] = [
  {
    id: "resume/replica",
    title: "If it keeps a replica, that and a patch that has not ended go on after a resume",
    requirements: ["RESUME-20"],
    async run(context) {
      const session = await startWithReplica(context);
      const made = message("stateNew", "[*is", [1], "a");
      const referred = message("stateFields", "[*i[*ss[*i", [0], ["list"], "r", [1]);
      await session.settle([made]);
      await session.breakOff();
      await session.resume();
      await context.attempt.pause();
      if (session.requests > 0) throw new NotApplicable("it asks for a snapshot after each resume");
      await session.settle(withRightSum([...SNAPSHOT, made, referred]).slice(SNAPSHOT.length + 1));
      if (!(await context.attempt.waitFor(() => session.requests > 0, QUIET_MS))) return;
      // The client may have asked for a reason of its own, but hardly at this moment in every attempt.
      throw new RetryCase(new Violation("RESUME-20", "the rest of the patch to be applied", "stateResend"));
    },
  },
  {
    id: "resume/old-state",
    title: "After scene=new or a new session, nothing is left of its replica, its patch or its request",
    requirements: ["STATE-6", "RESUME-11", "RESUME-22"],
    async run(context) {
      const session = await startWithReplica(context);
      for (const way of ["scene=new", "a new session"]) {
        // This leaves a good replica, an unanswered request and most of a snapshot. Each would prevent a request below.
        const before = session.requests;
        await session.settle([...SNAPSHOT, ...WRONG_SUM, ...SNAPSHOT.slice(0, -1)]);
        await context.attempt.waitFor(() => session.requests > before, QUIET_MS);
        await session.breakOff();
        if (way === "scene=new") await session.resume(undefined, "RESUME-11", way);
        else await startAnew(session);
        await session.settle([END]);
        const hasAsked = await context.attempt.waitFor(() => session.requests > 0, REQUEST_MS);
        const expected = `stateResend for a patch that comes before the first snapshot after ${way}`;
        check(hasAsked === true, "STATE-6", expected, "none, as if it had kept something of the old state");
      }
    },
  },
];
