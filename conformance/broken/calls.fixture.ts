// Implementations with one flaw each in their calls: [requirement, case, the flaw, how it is made].
import { message } from "../wire/message.ts";
import { programWith } from "./others.fixture.ts";
import { changes, hangsUpOn, misreads, miswrites } from "./taps.fixture.ts";

export const callServerFlaws = [
  ["CALL-3", "calls/one-answer", "answers twice", changes("refusal", (refusal) => [refusal, refusal])],
  ["CALL-3", "calls/one-answer", "drops the sign of an id", miswrites("refusal iss\n-1\n", "refusal iss\n1\n")],
  ["CALL-1", "calls/signature", "takes a string for an id", misreads("call ss", "call is")],
  ["CALL-6", "calls/unknown-name", "finds a call named constructor", misreads("constructor", "describe")],
  ["CALL-7", "calls/bad-input", "takes NaN for JSON", misreads("\nNaN\n", "\n0\n")],
  [
    "CALL-4",
    "calls/describe",
    "writes a result with single quotes",
    miswrites(/^(0 0 result is\n1\n)\{"name"/, "$1{'name'"),
  ],
  ["CALL-11", "calls/describe", "leaves out its controls", miswrites('"controls"', '"inputs"')],
  ["CALL-5", "calls/describe", "has a call with no dot", miswrites('"calls":{', '"calls":{"play":{}')],
  [
    "CALL-10",
    "calls/resume",
    "forgets an answer in a break",
    {
      writes(one, io) {
        io.isResumed ||= one.name === "olleh" && one.values[1].includes("resumed=1");
        return io.isResumed && one.name === "refusal" ? [] : undefined;
      },
    },
  ],
];

export const callClientFlaws = [
  ["CALL-9", "calls/stray-answer", "dies of an answer that it did not expect", hangsUpOn(/only a test/)],
  [
    "CALL-2",
    "calls/not-offered",
    "calls any server",
    changes("hello", (hello) => [hello, message("call", "iss", 1, "describe", "null")]),
  ],
];

/** A shell program that answers each call with `times` refusals, written for the pair `to`. */
export const refusingProgram = (to = "$address $port", code = "unknown-call", times = 1) =>
  programWith(
    `[ "$name" = call ] && for _ in $(seq ${times}); do printf '%s refusal iss\\n%s\\n${code}\\nno\\n\\n' "${to}" "$text"; done`,
  );

export const callProgramFlaws = [
  ["CALL-13", "calls/program-answers", "answers to everyone", refusingProgram("0 0")],
  ["CALL-13", "calls/program-answers", "has its own code for an unknown call", refusingProgram(undefined, "what")],
  ["CALL-13", "calls/program-answers", "answers twice", refusingProgram(undefined, undefined, 2)],
];

export const callGathererFlaws = [
  ["CALL-15", "calls/passed-on", "passes a second answer on", { player: changes("result", (one) => [one, one]) }],
  [
    "CALL-14",
    "calls/link-offers-none",
    "always offers calls",
    { link: misreads("2\nversion=1", "3\ncalls=1\nversion=1") },
  ],
];
