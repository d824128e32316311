// Guest accounts, their coins and the leaderboard. They are named objects, so all rooms share them, a store keeps them,
// and a transaction changes them together with its table.
import { createHash } from "node:crypto";
import { type LoginRequest, type LoginResult, Refusal, type Room } from "zstar";

export const STARTING_COINS = 200;
export const NEW_ACCOUNTS_PER_HOUR = 100;
const LEADERS = 10;
const HOUR_MS = 3_600_000;
/** A secret has at least 128 bits in hexadecimal, so that nobody uses a word that can be guessed. */
const SECRET = /^[0-9a-f]{32,128}$/;

interface Owner {
  readonly account: string;
  readonly name: string;
}

/**
 * A client's token is a secret that it has made up. The account is the hash of that secret, so not even the store can
 * give a secret away. A client with no token gets no account, and can only watch.
 */
export function logIn({ token }: LoginRequest): LoginResult<never> {
  if (token === undefined) return true;
  if (!SECRET.test(token)) return { refuse: "a token is 32 to 128 random hexadecimal digits, in lower case" };
  return { account: sha256(token) };
}

/** An account is stored only when it first stakes coins. Until then it has the starting coins. */
export function coinsOf(room: Room, account: string): number {
  return room.named<{ coins: number }>(`account/${account}`)?.coins ?? STARTING_COINS;
}

/** Adds coins to an account, or takes them if `amount` is negative, and moves the account on the leaderboard. */
export function addCoins(room: Room, { account, name }: Owner, amount: number): void {
  if (amount === 0) return;
  const wallet = room.named(`account/${account}`, () => ({ coins: STARTING_COINS }));
  if (wallet.coins + amount < 0) throw new Refusal("too-poor", `You need ${-amount} coins, and have ${wallet.coins}.`);
  room.deleteNamed(rankName(account, wallet.coins));
  wallet.coins += amount;
  room.named(rankName(account, wallet.coins), () => ({ account, name, coins: wallet.coins }));
}

/** Reads the richest accounts. The cost does not depend on how many accounts there are. */
export async function leadersFor(room: Room, viewer: string | undefined) {
  const { items } = await room.listNamed<Owner & { coins: number }>({ prefix: "rank/", limit: LEADERS });
  return items.map(({ value: { account, name, coins } }) => ({ name, coins, isYou: account === viewer }));
}

/**
 * Sorts an address into one of 4,096 groups, so that the counters of `limitNewAccounts` cannot fill the store. An IPv6
 * address counts by its first three parts, because one customer can have all the rest.
 */
export function addressGroupOf(address = ""): string {
  return sha256(address.split(":", 3).join(":")).slice(0, 3);
}

/** Anyone can make up secrets, and each account takes space and brings coins. So one address gets only so many. */
export function limitNewAccounts(room: Room, account: string, addressGroup: string): void {
  if (room.named(`account/${account}`) !== undefined) return;
  const hour = Math.floor(room.now() / HOUR_MS);
  const counter = room.named(`new-accounts/${addressGroup}`, () => ({ hour, count: 0 }));
  if (counter.hour !== hour) Object.assign(counter, { hour, count: 0 });
  if (++counter.count > NEW_ACCOUNTS_PER_HOUR)
    throw new Refusal("too-many-accounts", "Too many new players have come from your address. Try again in an hour.");
}

/** Named objects are listed in the order of their names, so more coins give an earlier name. */
function rankName(account: string, coins: number): string {
  return `rank/${String(Number.MAX_SAFE_INTEGER - coins).padStart(16, "0")}/${account}`;
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
