// The steps in which a player sends something: a message, a control or a call.

import { requireLayout } from "../../../../protocol/layout.ts";
import { direct, type Message } from "../../../../protocol/message.ts";
import { COUNTED, SINGLE } from "../../../../protocol/signature.ts";
import { WireError } from "../../../../protocol/wire-error.ts";
import { offersCalls } from "../../../core/call-messages.ts";
import { didYouMean } from "../../suggest.ts";
import { messageFromWords } from "../../words.ts";
import type { MessagePattern, PlayerStep, StepOf } from "../steps.ts";
import { itemsOf, jsonOf, parseJson, textOf } from "../values.ts";
import { type Context, pongTimeFor, timeFor } from "./context.ts";
import { showList, showPath, showTime } from "./display.ts";
import { Failure } from "./failure.ts";
import { Match } from "./match.ts";
import type { Player } from "./player.ts";
import { CALL_FAULT_CODES, explainFaultCode, namesCode } from "./refusals.ts";
import type { Variables } from "./variables.ts";

const MAX_DIFFERENCES = 5;

export async function send(step: StepOf<"send">, context: Context): Promise<void> {
  const message = buildMessage(step.message, context.variables);
  const player = await takeTurn(step, context);
  player.send(message, step);
}

export async function setControl(step: StepOf<"set">, context: Context): Promise<void> {
  const { players, variables, display } = context;
  const name = variables.text(step.control);
  const value = variables.build(step.value);
  const player = await takeTurn(step, context);
  const controls = () => player.client?.scene.controls() ?? [];
  const control = await players.waiter.until(() => controls().find((one) => one.name === name), timeFor(step, context));
  if (control === undefined) {
    const names = controls().map((one) => one.name);
    const actual = `${names.length === 0 ? "no controls" : `only ${showList(names)}`}${didYouMean(name, names)}`;
    throw new Failure(`the server to define the control ${name} for ${player.name}`, actual, { isMiss: true });
  }
  if (typeof value !== "number" || (value | 0) !== value)
    throw new Failure("a whole number of 32 bits for the control", display.json(value));
  if (value < control.min || value > control.max) {
    const used = Math.min(control.max, Math.max(control.min, value));
    const text = `${name} goes from ${control.min} to ${control.max}, so the server takes ${value} as ${used}`;
    context.doubts.push({ place: step, text, isCertain: false });
  }
  player.send(direct("control", "ii", [control.id, value]), step);
}

export async function call(step: StepOf<"call">, context: Context): Promise<void> {
  const { players, variables, display } = context;
  const name = variables.text(step.name);
  const timeMs = timeFor(step, context);
  const result = step.result === undefined ? "a result" : `the result ${display.pattern(step.result)}`;
  const expected = step.refusal === undefined ? result : `a refusal${display.refusal(step.refusal)}`;
  await takeTurn(step, context);
  const player = players.require(step.player);
  if (!offersCalls(player.greeting))
    throw new Failure(expected, "a server that answers no calls (no calls=1 in olleh)");
  const input = jsonOf(step.input && variables.build(step.input));
  context.secrets.addFromJson(input);
  player.call(name, input, step);
  await players.waiter.until(() => player.answer !== undefined || player.status !== "open", timeMs);

  const { answer } = player;
  if (answer === undefined) {
    const actual = player.status === "open" ? "no answer" : players.absence(player);
    throw new Failure(`${expected} within ${showTime(timeMs)}`, actual);
  }
  const [, first, second] = answer.values as [number, string, string];
  const isResult = answer.name === "result";
  const value = isResult && answer.signature.startsWith("is") ? parseJson(first) : undefined;
  if (isResult ? value === undefined : !answer.signature.startsWith("iss"))
    throw new Failure(expected, `a faulty answer (CALL-3, CALL-4): ${display.message(answer)}`);
  context.secrets.addFromJson(first);
  const actual = isResult
    ? `the result ${display.json(value)}`
    : `refused ${display.word(first)} ${display.word(second)}`;
  if (isResult !== (step.refusal === undefined)) throw new Failure(expected, actual);
  if (step.refusal !== undefined && CALL_FAULT_CODES.includes(first) && !namesCode(step.refusal))
    throw new Failure(expected, actual, { details: [explainFaultCode(first)] });

  const match = new Match(variables);
  if (step.refusal !== undefined) match.refusal(step.refusal, first, second);
  if (step.result !== undefined) match.value(step.result, value);
  if (match.isMatch) {
    variables.keep(match.captures);
    return;
  }
  const details = match.differences
    .filter(({ path }) => isResult && path.length > 0)
    .slice(0, MAX_DIFFERENCES)
    .map((difference) => display.difference(difference, showPath(difference.path)));
  throw new Failure(expected, actual, { details, differing: match.differingPaths });
}

/**
 * Waits until the server has handled the other players' messages, so that it sees the lines in the file's order. A
 * player that has dropped can still send, if its messages can wait for it to resume.
 */
async function takeTurn(step: PlayerStep, context: Context): Promise<Player> {
  const { players } = context;
  const player = players.get(step.player);
  await players.settle(pongTimeFor(step, context), player);
  return player.status === "dropped" && player.canResume ? player : players.require(step.player);
}

function buildMessage({ name, signature = "", values }: MessagePattern, variables: Variables): Message {
  const words = requireLayout(name, signature).items.flatMap(({ length }, index) => {
    const value = values[index] && variables.build(values[index]);
    const scalars = (length === SINGLE ? undefined : itemsOf(value)) ?? [value];
    return [...(length === COUNTED ? [scalars.length] : []), ...scalars].map(textOf);
  });
  try {
    return messageFromWords([name, signature, ...words]);
  } catch (error) {
    throw error instanceof WireError ? new Failure("variables that fit the message", error.message) : error;
  }
}
