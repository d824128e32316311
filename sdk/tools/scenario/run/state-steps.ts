// The steps that look at what a player's client has now: its replica of the state, and its scene. Each first waits for
// the replies to earlier lines, so that an old value cannot satisfy it, and then waits until it holds.

import { didYouMean } from "../../suggest.ts";
import type { Comparison, Pattern, StepOf, Text } from "../steps.ts";
import { childrenOf, isNumeric, itemsOf } from "../values.ts";
import { type Context, pongTimeFor, timeFor } from "./context.ts";
import { showList, showPath, showTime } from "./display.ts";
import { Failure } from "./failure.ts";
import { matchesLoosely } from "./loose-match.ts";
import { asReceived, Match, matchMessage } from "./match.ts";
import { waitForQuiet } from "./message-steps.ts";
import { findNearMisses } from "./near-misses.ts";
import { recheckOfView } from "./program-end.ts";
import type { Captures, Variables } from "./variables.ts";

const MAX_SHOWN = 5;

/** A value that a path leads to, and the keys that the path's wildcards have captured on the way. */
interface Found {
  readonly path: readonly string[];
  readonly value: unknown;
  readonly captures: Captures;
}

export async function checkState(step: StepOf<"state">, context: Context): Promise<void> {
  const { players, display } = context;
  const { path, check } = step;
  const variables = context.variables.snapshot();
  const isNegative = check === undefined || check.comparison === "!=";
  const player = players.get(step.player);
  const timeMs = timeFor(step, context);
  const look = (keys: readonly Text[]): Found[] => follow(player.client?.state, keys, variables);
  const test = (): Captures | undefined => {
    if (check === undefined) {
      // The parent has to exist, or any misspelt path would count as missing.
      const parents = path.slice(0, -1);
      const hasWildcard = parents.findIndex(isWild);
      const hasParent = look(hasWildcard < 0 ? parents : parents.slice(0, hasWildcard)).length > 0;
      return hasParent && look(path).length === 0 ? new Map() : undefined;
    }
    if (check.comparison === "!=") return checkNoneIs(check.value, path, look, variables);
    for (const found of look(path)) {
      const captures = compare(found, check.comparison, check.value, variables);
      if (captures !== undefined) return captures;
    }
    return undefined;
  };

  const place = path.map((key) => display.text(key)).join(".") || "the state";
  const claim = check === undefined ? "is missing" : `${check.comparison} ${display.pattern(check.value)}`;
  const show = (found: Found): string => `${showPath(found.path) || "the state"} is ${display.json(found.value)}`;

  if (isNegative) await waitForQuiet(player, step, context);
  else await players.catchUp(player, step, pongTimeFor(step, context));
  players.require(step.player);
  const captures = await players.waiter.until(() => players.require(step.player) && test(), timeMs);
  if (captures !== undefined) {
    context.variables.keep(captures);
    const findFailure = (): Failure | undefined =>
      test() ? undefined : new Failure(`${place} ${claim}`, showList(look(path).map(show)) || "no such value");
    if (isNegative) context.rechecks.push(recheckOfView(step, player, findFailure));
    return;
  }

  const expected = `${place} ${claim} within ${showTime(timeMs)}`;
  const all = look(path);
  const equal = check?.comparison === "!=" ? all.filter((found) => compare(found, "==", check.value, variables)) : [];
  const [first, ...others] = equal.length > 0 ? equal : all;
  if (first === undefined) throw new Failure(expected, explainDeadEnd(path, look, context), { isMiss: true });
  const { differences } =
    check?.comparison === "==" ? new Match(variables).value(check.value, first.value) : new Match(variables);
  const inside = differences.filter((difference) => difference.path.length > 0 || difference.kind === "length");
  const details = [
    ...inside.slice(0, MAX_SHOWN).map((one) => display.difference(one, showPath([...first.path, ...one.path]))),
    ...others.slice(0, MAX_SHOWN).map(show),
    ...(others.length > MAX_SHOWN ? [`and ${others.length - MAX_SHOWN} more`] : []),
  ];
  if (check?.comparison === "!=" && equal.length === 0)
    details.push("The line's value has another type, so the line could never fail.");
  throw new Failure(expected, show(first), { details, isMiss: true });
}

export async function checkScene(step: StepOf<"scene">, context: Context): Promise<void> {
  const { players, display } = context;
  const { message: pattern, isAbsent } = step;
  const variables = context.variables.snapshot();
  const player = players.get(step.player);
  const timeMs = timeFor(step, context);
  const scene = () => player.client?.scene.messages() ?? [];
  const find = () => scene().find((message) => (isAbsent ? matchesLoosely : matchMessage)(pattern, message, variables));
  const claim = `${isAbsent ? "no " : ""}${display.messagePattern(pattern)} in the scene`;

  if (isAbsent) await waitForQuiet(player, step, context);
  else await players.catchUp(player, step, pongTimeFor(step, context));
  const found = await players.waiter.until(
    () => players.require(step.player) && (isAbsent ? find() === undefined : find()),
    timeMs,
  );
  if (found === true) {
    const findFailure = (): Failure | undefined => {
      const late = find();
      return late && new Failure(claim, display.message(late));
    };
    context.rechecks.push(recheckOfView(step, player, findFailure));
    return;
  }
  if (found !== undefined) {
    context.variables.keep(new Match(variables).message(pattern, found).captures);
    return;
  }

  const expected = `${claim} within ${showTime(timeMs)}`;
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

function isWild({ parts }: Text): boolean {
  return parts.some((part) => typeof part === "object" && part.kind === "any");
}

/** Returns what has been captured if `!=` holds: no value at the path matches, though one of them could. */
function checkNoneIs(
  pattern: Pattern,
  path: readonly Text[],
  look: (path: readonly Text[]) => Found[],
  variables: Variables,
): Captures | undefined {
  const all = look(path);
  if (all.length === 0) {
    // A path may lead nowhere because a collection is empty, but not because a key is misspelt.
    const isEmptyAt = (index: number): boolean => {
      const collections = look(path.slice(0, index));
      return collections.length > 0 && collections.every(({ value }) => childrenOf(value)?.size === 0);
    };
    return path.some((key, index) => isWild(key) && isEmptyAt(index)) ? new Map() : undefined;
  }
  if (all.some((found) => compare(found, "==", pattern, variables))) return undefined;
  return all.find((found) => hasTypeOf(pattern, found, variables))?.captures;
}

/** `null` goes with every type, because it stands for a value that is not there yet. */
function hasTypeOf(pattern: Pattern, { value, captures }: Found, variables: Variables): boolean {
  if (pattern.kind === "any" || value === null) return true;
  if (pattern.kind !== "literal" && pattern.kind !== "variable") return pattern.kind === kindOf(value);
  const given = pattern.kind === "literal" ? pattern.value : variables.get(pattern, captures);
  return given === null || kindOf(given) === kindOf(value);
}

/** Returns the kind of pattern that matches values of this type. */
function kindOf(value: unknown): Pattern["kind"] {
  if (isNumeric(value)) return "range";
  if (typeof value === "string") return "text";
  if (itemsOf(value)) return "array";
  return childrenOf(value) ? "object" : "literal";
}

/** Returns what has been captured if the comparison holds. */
function compare(
  found: Found,
  comparison: Exclude<Comparison, "!=">,
  pattern: Pattern,
  variables: Variables,
): Captures | undefined {
  const { value: actual, captures } = found;
  if (comparison === "==") {
    const match = new Match(variables, captures).value(pattern, actual);
    return match.isMatch ? match.captures : undefined;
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
