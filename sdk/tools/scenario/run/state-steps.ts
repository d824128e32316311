// The steps that look at what a player's client has now: its replica of the state, and its scene. Each first waits for
// the replies to earlier lines, so that an old value cannot satisfy it, and then waits until it holds.

import { didYouMean } from "../../suggest.ts";
import type { Comparison, Pattern, StepOf, Text } from "../steps.ts";
import { childrenOf, isNumeric, itemsOf } from "../values.ts";
import { type Context, pongTimeFor, timeFor } from "./context.ts";
import { showList, showPath, showTime } from "./display.ts";
import { Failure } from "./failure.ts";
import { asReceived, Match, matchMessage } from "./match.ts";
import { waitForQuiet } from "./message-steps.ts";
import { findNearMisses } from "./near-misses.ts";
import type { Captures, Variables } from "./variables.ts";

const MAX_SHOWN = 5;

/** A value that a path leads to, and the keys that the path's wildcards have captured on the way. */
interface Found {
  readonly path: readonly string[];
  readonly value: unknown;
  readonly captures: Captures;
}

export async function checkState(step: StepOf<"state">, context: Context): Promise<void> {
  const { players, variables, display } = context;
  const { path, check } = step;
  const player = players.get(step.player);
  const timeMs = timeFor(step, context);
  const look = (keys: readonly Text[]): Found[] => follow(player.client?.state, keys, variables);
  const test = (): Captures | undefined => {
    if (check === undefined) {
      // The parent has to exist, or any misspelt path would count as missing.
      const parents = path.slice(0, -1);
      const hasWildcard = parents.findIndex(({ parts }) =>
        parts.some((part) => typeof part === "object" && part.kind === "any"),
      );
      const hasParent = look(hasWildcard < 0 ? parents : parents.slice(0, hasWildcard)).length > 0;
      return hasParent && look(path).length === 0 ? new Map() : undefined;
    }
    for (const found of look(path)) {
      const captures = compare(found, check.comparison, check.value, variables);
      if (captures !== undefined) return captures;
    }
    return undefined;
  };

  if (check === undefined || check.comparison === "!=") await waitForQuiet(player, step, context);
  else await players.catchUp(player, step, pongTimeFor(step, context));
  players.require(step.player);
  const captures = await players.waiter.until(() => players.require(step.player) && test(), timeMs);
  if (captures !== undefined) {
    variables.keep(captures);
    return;
  }

  const place = path.map((key) => display.text(key)).join(".") || "the state";
  const claim = check === undefined ? "is missing" : `${check.comparison} ${display.pattern(check.value)}`;
  const expected = `${place} ${claim} within ${showTime(timeMs)}`;
  const [first, ...others] = look(path);
  if (first === undefined) throw new Failure(expected, explainDeadEnd(path, look, context), { isMiss: true });
  const show = (found: Found): string => `${showPath(found.path) || "the state"} is ${display.json(found.value)}`;
  const { differences } =
    check?.comparison === "==" ? new Match(variables).value(check.value, first.value) : new Match(variables);
  const inside = differences.filter((difference) => difference.path.length > 0 || difference.kind === "length");
  const details = [
    ...inside.slice(0, MAX_SHOWN).map((one) => display.difference(one, showPath([...first.path, ...one.path]))),
    ...others.slice(0, MAX_SHOWN).map(show),
    ...(others.length > MAX_SHOWN ? [`and ${others.length - MAX_SHOWN} more`] : []),
  ];
  throw new Failure(expected, show(first), { details, isMiss: true });
}

export async function checkScene(step: StepOf<"scene">, context: Context): Promise<void> {
  const { players, variables, display } = context;
  const { message: pattern, isAbsent } = step;
  const player = players.get(step.player);
  const timeMs = timeFor(step, context);
  const scene = () => players.require(step.player).client?.scene.messages() ?? [];
  const find = () => scene().find((message) => matchMessage(pattern, message, variables));

  if (isAbsent) await waitForQuiet(player, step, context);
  else await players.catchUp(player, step, pongTimeFor(step, context));
  const found = await players.waiter.until(() => (isAbsent ? find() === undefined : find()), timeMs);
  if (found === true) return;
  if (found !== undefined) {
    variables.keep(new Match(variables).message(pattern, found).captures);
    return;
  }

  const expected = `${isAbsent ? "no " : ""}${display.messagePattern(pattern)} in the scene within ${showTime(timeMs)}`;
  const unwanted = find();
  if (unwanted !== undefined) throw new Failure(expected, display.message(unwanted));
  const { nearest = `no ${pattern.name} at all`, lines } = findNearMisses(pattern, scene(), context);
  throw new Failure(expected, nearest, { details: lines, isMiss: true });
}

/** Returns every value that a path leads to. `length` and `size` count the entries of what has no such key. */
function follow(state: unknown, path: readonly Text[], variables: Variables): Found[] {
  let reached: Found[] = state === undefined ? [] : [{ path: [], value: state, captures: new Map() }];
  for (const keyText of path) {
    reached = reached.flatMap((parent) => {
      const children = childrenOf(parent.value) ?? new Map<string, unknown>();
      const found = [...children].flatMap(([key, value]) => {
        const match = new Match(variables, parent.captures).key(keyText, key);
        return match.isMatch ? { path: [...parent.path, key], value, captures: match.captures } : [];
      });
      const [word, ...rest] = keyText.parts;
      const isCount = (word === "length" || word === "size") && rest.length === 0 && childrenOf(parent.value);
      return found.length === 0 && isCount ? { ...parent, path: [...parent.path, word], value: children.size } : found;
    });
  }
  return reached;
}

/** Returns what has been captured if the comparison holds. */
function compare(found: Found, comparison: Comparison, pattern: Pattern, variables: Variables): Captures | undefined {
  const { value: actual, captures } = found;
  if (comparison === "==" || comparison === "!=") {
    const match = new Match(variables, captures).value(pattern, actual);
    return match.isMatch === (comparison === "==") ? match.captures : undefined;
  }
  const given = pattern.kind === "variable" ? variables.get(pattern, captures) : variables.build(pattern);
  if (!isNumeric(given)) throw new Failure(`a number after ${comparison}`, "a variable that is not a number");
  if (!isNumeric(actual)) return undefined;
  const bound = typeof given === "number" && typeof actual === "number" ? asReceived(given, actual) : given;
  const results = { "<": actual < bound, "<=": actual <= bound, ">": actual > bound, ">=": actual >= bound };
  return results[comparison] ? captures : undefined;
}

/** Says where a path that leads nowhere has ended, and what is there in place of its next key. */
function explainDeadEnd(path: readonly Text[], look: (path: readonly Text[]) => Found[], { display }: Context): string {
  for (let length = path.length - 1; length >= 0; length--) {
    const [parent] = look(path.slice(0, length));
    if (parent === undefined) continue;
    const place = showPath(parent.path) || "the state";
    const key = display.text(path[length] as Text);
    const keys = [...(childrenOf(parent.value)?.keys() ?? [])];
    if (keys.length === 0 || itemsOf(parent.value))
      return `no ${key} in ${place}, which is ${display.json(parent.value)}`;
    return `no ${key} in ${place}${didYouMean(key, keys) || `, which has ${showList(keys)}`}`;
  }
  return "no state at all, because the server has sent none";
}
