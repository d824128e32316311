// The messages between peers, and the check that each incoming message must pass. README.md says what they mean.
import type { Message } from "zstar";
import { createMessage, type Inputs, type Values } from "zstar/protocol";
import { MAX_GOLD, MAX_LEVEL } from "../play/character.ts";
import { isWare } from "../play/items.ts";
import { isId, isLine, isName } from "../words.ts";
import { MAX_RANK, ROSTER } from "../world/entries.ts";
import { isTile } from "../world/grid.ts";
import { MAX_MONSTERS } from "../world/world.ts";

const SIGNATURES = {
  "mud.from": "ssii",
  "mud.group": "sisi",
  "mud.beat": "sisii[*s[*i",
  "mud.bye": "",
  "mud.address": "ss",
  "mud.sheets": "[*s[*i",
  "mud.buckets": "s[16i",
  "mud.entry": "ssis",
  "mud.letter": "iiss",
  "mud.receipt": "ii",
  "mud.buy": "ssi",
  "mud.sale": "ssii",
  "mud.strike": "siiiii",
  "mud.struck": "siiii",
  "mud.offer": "ssisisi[4ii",
  "mud.verdict": "issis",
} as const;

export type Name = keyof typeof SIGNATURES;
/** A function for each message that a part of the device handles. `from` is the sender's id. */
export type Handlers = { readonly [Own in Name]?: (from: string, ...values: Values<(typeof SIGNATURES)[Own]>) => void };

const within = (number: number, least: number, most: number): boolean => number >= least && number <= most;
const isCount = (number: number): boolean => within(number, 0, MAX_RANK);
const isSheet = (text: string): boolean => text === ROSTER || isId(text);
const areGoods = (item: string, gold: number): boolean => (item === "" || isWare(item)) && within(gold, 0, MAX_GOLD);
const arePaired = (ids: string[], numbers: number[]): boolean =>
  ids.length === numbers.length && ids.length <= 257 && ids.every(isSheet);
const isBlow = (world: string, slot: number, ...counts: number[]): boolean =>
  isId(world) && within(slot, 0, MAX_MONSTERS - 1) && counts.every(isCount);

function isAddress(text: string): boolean {
  const numbers = /^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3}):(\d{1,5})$/.exec(text)?.slice(1).map(Number) ?? [];
  // A first number above 223 is a multicast, reserved or broadcast address, which could reach a whole network.
  return (
    within(numbers[0] ?? 0, 1, 223) &&
    numbers.slice(1, 4).every((part) => part < 256) &&
    within(numbers[4] ?? 0, 1, 65_535)
  );
}

const CHECKS: { readonly [Own in Name]: (...values: Values<(typeof SIGNATURES)[Own]>) => boolean } = {
  "mud.from": (id, group) => isId(id) && isId(group),
  "mud.group": (name, size, former) => isName(name) && within(size, 1, 256) && (former === "" || isId(former)),
  "mud.beat": (name, level, world, tile, _sum, held, tenures) =>
    isName(name) &&
    within(level, 1, MAX_LEVEL) &&
    isId(world) &&
    isTile(tile) &&
    arePaired(held, tenures) &&
    tenures.every(isCount),
  "mud.bye": () => true,
  "mud.address": (id, address) => isId(id) && isAddress(address),
  "mud.sheets": arePaired,
  "mud.buckets": isSheet,
  "mud.entry": isSheet,
  "mud.letter": (number, oldest, kind, text) =>
    isCount(number) &&
    within(oldest, 0, number) &&
    (kind === "friend" ? /^(ask|yes|no|end)$/.test(text) : /^(say|send)$/.test(kind) && isLine(text)),
  "mud.receipt": (_run, next) => isCount(next),
  "mud.buy": (world, ware, count) => isId(world) && isWare(ware) && isCount(count),
  "mud.sale": (world, ware, count) => isId(world) && isWare(ware) && isCount(count),
  "mud.strike": isBlow,
  "mud.struck": isBlow,
  "mud.offer": (to, kind, number, given, givenGold, wanted, wantedGold, prowess) =>
    isId(to) &&
    /^(trade|duel)$/.test(kind) &&
    isCount(number) &&
    areGoods(given, givenGold) &&
    areGoods(wanted, wantedGold) &&
    prowess.every((part) => within(part, 0, 500)),
  "mud.verdict": (number, to, item, gold, outcome) =>
    isCount(number) && isId(to) && areGoods(item, gold) && /^(declined|traded|(won|lost) \d{1,3})$/.test(outcome),
};

/** Makes a message with its declared signature. */
export function message<Own extends Name>(name: Own, ...values: Inputs<(typeof SIGNATURES)[Own]>): Message {
  return createMessage(name, SIGNATURES[name] as string, ...(values as never[]));
}

/**
 * Checks a peer's message, and returns its name and values. Returns undefined if it is unknown or invalid. A later
 * version can add values at the end of a message, and those are cut off.
 */
export function validate({ name, signature, values }: Message): [Name, readonly unknown[]] | undefined {
  const expected = Object.hasOwn(SIGNATURES, name) ? SIGNATURES[name as Name] : undefined;
  if (expected === undefined || !signature.startsWith(expected)) return undefined;
  const own = values.slice(0, expected.replace(/[^a-z]/g, "").length);
  return (CHECKS[name as Name] as (...given: unknown[]) => boolean)(...own) ? [name as Name, own] : undefined;
}
