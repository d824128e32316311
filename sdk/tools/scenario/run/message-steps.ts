// The steps that look at the messages which a player has received.

import { CLOSING_CODES } from "../../../../protocol/session.ts";
import { SESSION_ENDED } from "../../../connection/journal.ts";
import type { PlayerStep, StepOf } from "../steps.ts";
import { type Context, pongTimeFor, QUIET_MS, timeFor } from "./context.ts";
import { showList, showTime } from "./display.ts";
import { Failure } from "./failure.ts";
import { type Arrival, isBackground } from "./inbox.ts";
import { matchesLoosely } from "./loose-match.ts";
import { type Match, matchMessage } from "./match.ts";
import { findNearMisses } from "./near-misses.ts";
import type { Player } from "./player.ts";
import type { Recheck } from "./program-end.ts";

const MAX_OTHERS = 5;

export async function expectMessage(step: StepOf<"expect">, context: Context): Promise<void> {
  const { players, variables } = context;
  const player = players.get(step.player);
  const { inbox } = player;
  let index = inbox.next;
  let match: Match | undefined;
  const search = (): boolean => {
    for (; index < inbox.arrivals.length; index++) {
      match = matchMessage(step.message, (inbox.arrivals[index] as Arrival).message, variables);
      if (match !== undefined) return true;
    }
    return player.status !== "open";
  };
  await players.waiter.until(search, timeFor(step, context));
  if (match === undefined) throw explainMiss(step, player, context);

  const { name, values } = (inbox.arrivals[index] as Arrival).message;
  const isClosing = player.client === undefined || [...CLOSING_CODES, SESSION_ENDED].includes(values[0] as string);
  variables.keep(match.captures);
  inbox.take(index, step.line);
  if (name !== "bye" && !(name === "error" && isClosing)) return;
  // The close follows this message. A later line such as `joins` must not find the player half gone.
  player.isEndExpected = true;
  await players.waiter.until(() => player.status !== "open", timeFor(step, context));
}

/**
 * Fails on any message that fits and that no line has matched, even one that an earlier line has passed over. The wait
 * stands between two barriers, so that neither a slow server nor a hung one can pass.
 */
export async function expectAbsence(step: StepOf<"absent">, context: Context): Promise<void> {
  const { players, display } = context;
  const { message: pattern } = step;
  const variables = context.variables.snapshot();
  const player = players.require(step.player);
  const { inbox } = player;
  const fits = ({ message }: Arrival): boolean =>
    pattern ? matchesLoosely(pattern, message, variables) : !isBackground(message.name);
  const isUnwanted = (arrival: Arrival): boolean => arrival.matchedBy === undefined && fits(arrival);
  const inherited = inbox.inherited.find(isUnwanted);
  let index = 0;
  const search = (): Arrival | undefined => {
    const found = inherited ?? inbox.arrivals.slice(index).find(isUnwanted);
    if (found === undefined) index = inbox.arrivals.length;
    return found;
  };
  await players.catchUp(player, step, pongTimeFor(step, context));
  await players.waiter.until(search, step.forMs ?? QUIET_MS);
  await players.catchUp(player, step, pongTimeFor(step, context));

  const found = search();
  const expected = `${pattern ? `no ${display.messagePattern(pattern)}` : "no message"} to ${player.name}`;
  if (found === undefined) {
    players.require(step.player);
    const { skips } = inbox;
    const judge: Recheck["judge"] = (hasLaterInput) => {
      if (inbox.skips !== skips) return "unknown";
      const later = inbox.arrivals.slice(index);
      if (hasLaterInput) return later.some(fits) ? "unknown" : "holds";
      const late = later.find((arrival) => arrival.message.name !== "bye" && isUnwanted(arrival));
      if (late === undefined) return "holds";
      const details = [
        "It came late, but answers no later line. The program is slow, or has not flushed its output.",
        `If a timer or the program's exit sends it rightly, limit the line: end it with for ${showTime(QUIET_MS)}`,
      ];
      return new Failure(expected, display.message(late.message), { details });
    };
    if (step.forMs === undefined) context.rechecks.push({ step, player, judge });
    return;
  }
  const passed = found.passedBy === undefined ? "" : `, and line ${found.passedBy} passed over it`;
  const details = [
    `It came during line ${found.line}${passed}.`,
    `To ignore the messages up to some point, write there: ${player.name} skips`,
  ];
  throw new Failure(expected, display.message(found.message), { details });
}

export async function skip(step: StepOf<"skip">, context: Context): Promise<void> {
  const player = context.players.get(step.player);
  await waitForQuiet(player, step, context);
  player.inbox.clear(step.line);
}

/** Waits until a player has all replies to earlier lines, also those that come a little after the `pong`. */
export async function waitForQuiet(player: Player, step: PlayerStep, context: Context): Promise<void> {
  await context.players.catchUp(player, step, pongTimeFor(step, context));
  await context.players.waiter.pause(QUIET_MS);
  await context.players.catchUp(player, step, pongTimeFor(step, context));
}

function explainMiss(step: StepOf<"expect">, player: Player, context: Context): Failure {
  const { players, variables, display } = context;
  const { inbox, name } = player;
  const unread = inbox.arrivals.slice(inbox.next).map(({ message }) => message);
  const near = findNearMisses(step.message, unread, context);
  const details = [...near.lines];

  const others = unread.filter((message) => !isBackground(message.name) && !near.candidates.has(message));
  if (others.length > 0) {
    // An `error` comes first, because it is the likeliest cause.
    const errors = others.filter((message) => message.name === "error");
    const shown = [...new Set([...errors, ...others])].slice(0, MAX_OTHERS);
    details.push("Other messages since the last match:", ...shown.map((message) => `  ${display.message(message)}`));
    if (others.length > shown.length) details.push(`  and ${others.length - shown.length} more`);
  }
  const earlier = inbox.arrivals
    .slice(0, inbox.next)
    .findLast(({ message }) => matchMessage(step.message, message, variables));
  if (earlier?.matchedBy !== undefined)
    details.push(`Such a message came before, but line ${earlier.matchedBy} has used it.`);
  else if (earlier !== undefined)
    details.push(`Such a message came before the one that line ${earlier.passedBy} matched. Lines match in order.`);
  if (player.joinedOn === step.line && players.size > 1)
    details.push(
      `${name} has joined only on this line. To be there for earlier ones, put "${name} joins" before them.`,
    );
  if (near.lines.length === 0 && inbox.counts.size > 0) {
    const counts = [...inbox.counts].sort(([, a], [, b]) => b - a).map(([message, count]) => `${count} ${message}`);
    details.push(`In all, ${name} has got: ${showList(counts)}`);
  }

  const isOpen = player.status === "open";
  const expected = `${display.messagePattern(step.message)} within ${showTime(timeFor(step, context))}`;
  const actual = isOpen ? (near.nearest ?? "no such message") : players.absence(player);
  if (!isOpen && near.nearest !== undefined) details.unshift(`The nearest was ${near.nearest}`);
  return new Failure(expected, actual, { details, differing: near.differing, isMiss: isOpen });
}
