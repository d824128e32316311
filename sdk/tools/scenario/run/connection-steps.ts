// The steps that start, break and end a player's connection.

import type { PlayerStep, RefusalPattern, StepOf } from "../steps.ts";
import { type Context, pongTimeFor, timeFor } from "./context.ts";
import { showTime } from "./display.ts";
import { Failure } from "./failure.ts";
import { Match, numberOrText } from "./match.ts";
import type { Player } from "./player.ts";
import { explainFaultCode, namesCode } from "./refusals.ts";

export async function join(step: StepOf<"join">, context: Context): Promise<void> {
  const { players, variables } = context;
  const earlier = players.find(step.player);
  if (earlier !== undefined) await players.catchUp(earlier, step, pongTimeFor(step, context));
  if (earlier?.status === "open")
    throw new Failure(`${step.player} to have left or dropped before it joins again`, "it is still connected");
  const options = new Map(Array.from(step.options, ([key, value]) => [key, variables.text(value)]));
  const player = await connect(step, options, context);
  if (step.refusal !== undefined) checkRefusal(player, step, step.refusal, context);
}

export async function reconnect(step: StepOf<"reconnect">, context: Context): Promise<void> {
  const player = context.players.get(step.player);
  await context.players.catchUp(player, step, pongTimeFor(step, context));
  if (player.status === "open") player.drop();
  await connect(step, context.joinOptions.get(step.player) ?? new Map(), context);
}

export async function drop(step: StepOf<"drop">, context: Context): Promise<void> {
  await context.players.settle(pongTimeFor(step, context));
  context.players.require(step.player).drop();
}

export async function resume(step: StepOf<"resume">, context: Context): Promise<void> {
  const { players } = context;
  const player = players.get(step.player);
  const expected = `${player.name} to resume its session`;
  const details = [`To come back as a new player, write: ${player.name} reconnects`];
  await players.settle(pongTimeFor(step, context));
  if (player.status === "open")
    throw new Failure(expected, `it is still connected; write "${player.name} drops" first`);
  if (player.status === "left") throw new Failure(expected, players.absence(player));
  if (!player.canResume) throw new Failure(expected, "the server has offered no session to resume", { details });
  player.resume(step);
  await untilAnswered(player, step, context);
  // If the server has answered with an `error`, a later line has to expect it.
  if (player.status === "ended") return;
  if (!player.wasResumed) throw new Failure(expected, "the server has made it a new player", { details });
  await players.catchUp(player, step, pongTimeFor(step, context));
}

export async function leave(step: StepOf<"leave">, context: Context): Promise<void> {
  const { players, variables } = context;
  await players.settle(pongTimeFor(step, context));
  const player = players.require(step.player);
  player.leave(step, step.reason && variables.text(step.reason));
  // A server closes when its game has dealt with the leaving (CONN-45), so the next line sees the effects.
  await players.waiter.until(() => player.isReleased, timeFor(step, context));
}

export async function expectClose(step: StepOf<"closed">, context: Context): Promise<void> {
  const { players, variables, display } = context;
  const player = players.get(step.player);
  const timeMs = timeFor(step, context);
  const reason = step.reason === undefined ? "" : ` with the reason ${display.pattern(step.reason)}`;
  const expected = `the server to close ${player.name}'s connection${reason}`;
  if (player.status === "dropped") throw new Failure(expected, players.absence(player));
  if (!(await players.waiter.until(() => player.status !== "open", timeMs)))
    throw new Failure(`${expected} within ${showTime(timeMs)}`, "it is still open", { isMiss: true });
  player.isEndExpected = true;
  const bye = player.inbox.arrivals.find(({ message }) => message.name === "bye");
  if (bye !== undefined) player.inbox.accept(bye, step.line);
  if (step.reason === undefined) return;
  const match = new Match(variables).value(step.reason, bye?.message.values[0]);
  if (!match.isMatch) throw new Failure(expected, bye ? display.message(bye.message) : "a close with no bye");
  variables.keep(match.captures);
}

/** Joins, and waits for what the server sends to a new player. A refusal is left for the caller or a later line. */
async function connect(step: PlayerStep, given: ReadonlyMap<string, string>, context: Context): Promise<Player> {
  const { players, settings, secrets, variables } = context;
  const shared = { ...settings.options, token: settings.token?.replaceAll("{player}", step.player) };
  const all: Record<string, string | undefined> = { ...shared, ...Object.fromEntries(given) };
  const { name = step.player, room, token, resume, ...options } = all;
  secrets.add(token);
  secrets.addFromOptions(options);
  if (resume !== undefined && resume !== "off" && resume !== "new")
    throw new Failure("resume=off, or no such option", `another value; write "${step.player} resumes" to resume`);
  context.joinOptions.set(step.player, given);

  await players.settle(pongTimeFor(step, context));
  const player = players.add(step.player, step);
  player.connect(settings.dial, settings.url, {
    name,
    room,
    token: token || undefined,
    options: options as Record<string, string>,
    resume: resume !== "off",
    encoding: settings.encoding,
    tls: settings.tls,
  });
  await untilAnswered(player, step, context);
  if (player.client === undefined) {
    if (player.inbox.errors.size === 0) throw new Failure(`${player.name} to join`, players.absence(player));
    return player;
  }
  const greeting = player.greeting.options;
  const members = new Map<string, unknown>(greeting).set("name", greeting.get("player") ?? name);
  if (greeting.has("id")) members.set("id", numberOrText(greeting.get("id") as string));
  variables.keep(new Map([[step.player, members]]));
  await players.catchUp(player, step, pongTimeFor(step, context));
  return player;
}

async function untilAnswered(player: Player, step: PlayerStep, context: Context): Promise<void> {
  // A short `timeout` is meant for the game's replies, and should not fail a player who joins on a busy machine.
  const timeMs = step.withinMs ?? pongTimeFor(step, context);
  if (await context.players.waiter.until(() => player.status !== "joining" && player.status !== "resuming", timeMs))
    return;
  throw new Failure(`an answer to ${player.name}'s greeting within ${showTime(timeMs)}`, "none");
}

/** The code of a refused greeting is the `error`'s own, or the word in its third string that says why. */
function checkRefusal(player: Player, step: PlayerStep, refusal: RefusalPattern, context: Context): void {
  const { display, variables } = context;
  const expected = `the server to refuse ${player.name}${display.refusal(refusal)}`;
  const [error] = player.inbox.errors;
  if (player.client !== undefined || error === undefined) throw new Failure(expected, "it has admitted the player");
  const [code, text, word = code] = error.message.values;
  const match = [word, code]
    .map((one) => new Match(variables).refusal(refusal, one, text))
    .find(({ isMatch }) => isMatch);
  if (match === undefined) throw new Failure(expected, display.message(error.message));
  if ((code !== "refused" || word === "internal") && !namesCode(refusal))
    throw new Failure(expected, display.message(error.message), { details: [explainFaultCode(display.word(word))] });
  variables.keep(match.captures);
  player.inbox.accept(error, step.line);
  player.isEndExpected = true;
}
