// Looks for misspelt names after a run. A server ignores a message that it does not know, and never sends one, so a slip
// in a line that sends or in a `no` would otherwise go unnoticed.

import { callMessages } from "../../../../protocol/catalogue-data.ts";
import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { offersCalls } from "../../../core/call-messages.ts";
import { closestName } from "../../suggest.ts";
import type { MessagePattern, Place, Step } from "../steps.ts";
import { plainText } from "../syntax/line-reader.ts";
import { membersOf, parseJson } from "../values.ts";
import type { Context } from "./context.ts";
import { hasName } from "./match.ts";

/** The check is only an aid, so it does not wait long for a server that fails to describe itself. */
const DESCRIBE_MS = 2000;

/** Shorter names, such as `ring` and `ping`, are often one letter apart on purpose. */
const MIN_GUESSED_LENGTH = 5;

const CORE_NAMES = [...coreVocabulary.keys(), ...callMessages.map(({ name }) => name)];

const JOIN_OPTIONS = [
  "name",
  "room",
  "token",
  "resume",
  "roomJoin",
  "roomList",
  "roomFilter",
  "roomOptions",
  "invitation",
  "takeover",
];

export interface Doubt {
  readonly place: Place;
  readonly text: string;
  /** True if the line is a `no` that could never have failed. */
  readonly isCertain: boolean;
}

interface Description {
  /** The signature of each of the game's messages. */
  readonly messages: ReadonlyMap<string, unknown>;
  readonly calls: readonly string[];
}

/** `steps` are those that have run. If `failed` is given, it is the last of them. */
export async function findDoubts(steps: readonly Step[], failed: Step | undefined, context: Context): Promise<Doubt[]> {
  const suspects = steps.flatMap((step) => {
    const isNegative = step.kind === "absent" || (step.kind === "scene" && step.isAbsent);
    const isSuspect = step.kind === "send" || isNegative || (step.kind === "expect" && step === failed);
    const message = isSuspect ? step.message : undefined;
    if (message === undefined || message.isQuoted || (message.name.includes("*") && !isNegative)) return [];
    return CORE_NAMES.some((name) => hasName(message, name)) ? [] : { step, message };
  });
  const call = failed?.kind === "call" ? plainText(failed.name) : undefined;
  if (suspects.length === 0 && call === undefined) return [];

  const description = await describe(context);
  const doubts = new Map<string, Doubt>();
  for (const { step, message } of suspects) {
    const doubt = message.name.includes("*")
      ? doubtAboutWildcard(step, message, description, context)
      : doubtAbout(step, message, description, failed !== undefined, context);
    if (doubt !== undefined && !doubts.get(doubt.text)?.isCertain && (doubt.isCertain || !doubts.has(doubt.text)))
      doubts.set(doubt.text, doubt);
  }
  const meant = call && !description?.calls.includes(call) ? closestName(call, description?.calls ?? []) : undefined;
  if (failed === undefined || meant === undefined) return [...doubts.values()];
  return [
    ...doubts.values(),
    { place: failed, text: `the game has no call ${call}; did you mean ${meant}?`, isCertain: false },
  ];
}

function doubtAbout(
  step: Step,
  { name, signature }: MessagePattern,
  description: Description | undefined,
  hasFailed: boolean,
  { players: { seen } }: Context,
): Doubt | undefined {
  const isAbsent = step.kind === "absent";
  const declared = description?.messages.get(name);
  // Without a description, a name that only the server has sent can have another signature from a client.
  const signatures = [
    ...(step.kind === "send" ? [] : (seen.get(name) ?? [])),
    ...(declared === undefined ? [] : [declared]),
  ];
  if (signatures.length > 0) {
    if (!isAbsent || signature === undefined || signatures.includes(signature)) return undefined;
    return {
      place: step,
      text: `${name} has the signature ${signatures.join(" or ")}, not ${signature}`,
      isCertain: true,
    };
  }
  if (seen.has(name)) return undefined;
  // A game often has pairs such as `door.lock` and `door.locked`, so what it sends says little about what it takes.
  const arrived = step.kind === "send" && !hasFailed ? [] : seen.keys();
  const meant = closestName(name, [...CORE_NAMES, ...(description?.messages.keys() ?? []), ...arrived]);
  if (description === undefined && (meant === undefined || (name.length < MIN_GUESSED_LENGTH && !hasFailed)))
    return undefined;
  const claim = description === undefined ? `${name} is no known message` : `the game declares no message ${name}`;
  const text = meant === undefined ? claim : `${claim}; did you mean ${meant}?`;
  const isSlip = meant !== undefined && (description !== undefined || meant.toLowerCase() === name.toLowerCase());
  return { place: step, text, isCertain: isAbsent && isSlip };
}

/** Checks a negative line whose name has a `*`. */
function doubtAboutWildcard(
  step: Step,
  message: MessagePattern,
  description: Description | undefined,
  { players: { seen } }: Context,
): Doubt | undefined {
  const known = [...CORE_NAMES, ...(description?.messages.keys() ?? []), ...seen.keys()];
  if (known.some((name) => hasName(message, name))) return undefined;
  const lowered = { ...message, name: message.name.toLowerCase() };
  const inOtherCase = known.find((name) => hasName(lowered, name.toLowerCase()));
  const stem = message.name.slice(0, message.name.indexOf("*"));
  const isNear = (name: string): boolean => closestName(stem, [name.slice(0, stem.length)]) !== undefined;
  const meant = inOtherCase ?? (stem.length < MIN_GUESSED_LENGTH ? undefined : known.find(isNear));
  if (description === undefined && meant === undefined) return undefined;
  return {
    place: step,
    text: `${message.name} fits no known message${meant === undefined ? "" : `; did you mean ${meant}?`}`,
    isCertain: inOtherCase !== undefined || (description !== undefined && meant !== undefined),
  };
}

/** Finds the options of `joins` that look like slips for standard ones. A server ignores an option that it does not know. */
export function doubtsAboutOptions(steps: readonly Step[]): Doubt[] {
  return steps.flatMap((step) => {
    const keys = step.kind === "join" ? [...step.options.keys()] : [];
    return keys.flatMap((key) => {
      if (JOIN_OPTIONS.includes(key)) return [];
      // A game's own `game` or `zoom` is no slip for `name` or `room`.
      const meant = JOIN_OPTIONS.find((option) => option[0] === key[0]?.toLowerCase() && closestName(option, [key]));
      const text = `${key} is no standard option; did you mean ${meant}?`;
      return meant === undefined ? [] : { place: step, text, isCertain: false };
    });
  });
}

/** Asks the server for its game's names (CALL-11). The result is undefined if it does not tell them. */
async function describe({ players }: Context): Promise<Description | undefined> {
  const player = players.connected.find(({ greeting }) => offersCalls(greeting));
  if (player === undefined) return undefined;
  player.call("describe", "null", { line: 0, source: "" });
  await players.waiter.until(() => player.answer !== undefined || player.status !== "open", DESCRIBE_MS);
  const members = player.answer?.name === "result" ? membersOf(parseJson(String(player.answer.values[1]))) : undefined;
  const messages = membersOf(members?.get("messages"));
  if (messages === undefined) return undefined;
  return {
    messages: new Map(Array.from(messages, ([name, declaration]) => [name, membersOf(declaration)?.get("signature")])),
    calls: [...(membersOf(members?.get("calls"))?.keys() ?? [])],
  };
}
