// Cases for calls that a hosted program answers, and for the host or the gathering proxy that passes them on.
import type { Case } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import type { IntermediaryContext } from "../subjects/intermediary.ts";
import type { ProgramContext } from "../subjects/program.ts";
import { describeAll, quote } from "../wire/describe.ts";
import { message, routed, samePair } from "../wire/message.ts";
import {
  call,
  expectIds,
  expectRefusal,
  isAnswer,
  NO_SUCH_CALL,
  nextAnswers,
  offersCalls,
  parseResult,
  UNKNOWN_NAMES,
} from "./calls.ts";
import { expectPassed } from "./passed.ts";

export const programCallCases: Case<ProgramContext>[] = [
  {
    id: "calls/program-answers",
    title: "If it answers calls, it answers each one once, to its caller",
    requirements: ["CALL-13"],
    async run(context) {
      const [program, ada] = await context.startWithPlayer();
      const { peer } = program;
      const describeId = UNKNOWN_NAMES.length;
      program.sendAs(ada, ...UNKNOWN_NAMES.map((name, id) => call(id, name)), call(describeId, "describe"));
      await program.waitForProbe(program.addProbe());
      await context.attempt.pause();
      if (!peer.received.some(isAnswer)) throw new NotApplicable("it answers no calls");
      await nextAnswers(peer, describeId + 1, "CALL-13");
      const answers = peer.received.filter(isAnswer);
      expectIds(answers, [...UNKNOWN_NAMES.keys(), describeId], "CALL-13");
      const strays = answers.filter((answer) => !samePair(answer, ada));
      check(strays.length === 0, "CALL-13", `answers with the pair ${ada.address} ${ada.port}`, describeAll(strays));
      for (const answer of answers) {
        const name = UNKNOWN_NAMES[answer.values[0] as number];
        if (name !== undefined) expectRefusal(answer, "unknown-call", "CALL-13", `the name ${quote(name)}`);
        else if (answer.name === "result") parseResult(answer, "CALL-13");
      }
    },
  },
];

export const hostCallCases: Case<IntermediaryContext>[] = [
  {
    id: "calls/passed-on",
    title: "It passes on valid calls and their first answers, and refuses the rest itself",
    requirements: ["CALL-15"],
    async run(context) {
      const host = await context.gather(["gather=1", "calls=1"]);
      const ada = await host.addPlayer();
      if (!offersCalls(ada.player)) throw new NotApplicable("it offers no calls");
      const valid = [call(1, NO_SUCH_CALL, '{"a":[1]}'), call(2, NO_SUCH_CALL)];
      ada.player.send(...valid, call(3, NO_SUCH_CALL, "{"));
      const heard = await host.toProgram(ada, "CALL-15");
      const expected = valid.map((one) => routed(ada.pair, one));
      expectPassed("CALL-15", heard, expected, "at the program");

      const result = message("result", "is", 1, "true");
      const written = [result, result, message("result", "is", 2, "{"), message("result", "is", 4, "true")];
      host.program.send(...written.map((one) => routed(ada.pair, one)));
      const answers = (await host.toPlayer(ada, "CALL-15")).filter(isAnswer);
      expectIds(answers, [1, 2, 3], "CALL-15");
      for (const answer of answers) {
        if (answer.values[0] === 1) expectPassed("CALL-15", [answer], [result], "at the player");
        else if (answer.values[0] === 2) expectRefusal(answer, "internal", "CALL-15", "a result that is not JSON");
        else expectRefusal(answer, "invalid-input", "CALL-15", "an input that is not JSON");
      }
    },
  },
];

export const gathererCallCases: Case<IntermediaryContext>[] = [
  {
    id: "calls/link-offers-none",
    title: "It offers no calls if its server offers none",
    requirements: ["CALL-14"],
    async run(context) {
      const { player } = await (await context.gather()).addPlayer();
      check(!offersCalls(player), "CALL-14", "an olleh without calls=1", "calls=1");
    },
  },
];
