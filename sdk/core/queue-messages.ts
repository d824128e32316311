// What a matchmaking queue and its clients tell each other (spec/queues.md). The message is not in the catalogue, because
// only a queue sends it.

import { invalidArgument } from "../../protocol/errors.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { describeValue } from "../../protocol/validate.ts";

const STATUS = "queue.status";
export const QUEUE_MESSAGES = { [STATUS]: "iiiii" } as const;

/** The option of a greeting that holds a party's code. */
export const PARTY_OPTION = "partyCode";

/** The most seats that a match can have, and so the most players of a party. */
export const MAX_SEATS = 1000;

/** A code has 144 random bits, which are 24 characters in base64url. QUEUE-9 asks for at least 128 bits. */
const CODE_BYTES = 18;
const PARTY_CODE = /^([1-9]\d{0,3})-[\w-]{22,64}$/;

/** How a player's wait in a queue is going. */
export interface QueueStatus {
  /** How many connected players wait in this player's group, this one included. */
  readonly waiting: number;
  /** How many seats a match has. */
  readonly needed: number;
  /** How many players of this player's party are connected, and how many it has. Both are 1 for a single player. */
  readonly party: { readonly present: number; readonly size: number };
  /** Seconds until bots fill the free seats. Undefined if the queue has no bots, or the party is not complete. */
  readonly botsInSeconds: number | undefined;
}

export function writeQueueStatus({ waiting, needed, party, botsInSeconds = -1 }: QueueStatus): Message {
  return direct(STATUS, QUEUE_MESSAGES[STATUS], [waiting, needed, party.present, party.size, botsInSeconds]);
}

/** Returns undefined for any other message. */
export function readQueueStatus({ name, signature, values }: Message): QueueStatus | undefined {
  if (name !== STATUS || !signature.startsWith(QUEUE_MESSAGES[STATUS])) return undefined;
  const [waiting, needed, present, size, seconds] = values as [number, number, number, number, number];
  return { waiting, needed, party: { present, size }, botsInSeconds: seconds < 0 ? undefined : seconds };
}

/**
 * Makes the code of a new party of `size` players. Those who give it to `matchmake` wait for each other, and play on one
 * team. Anyone who has the code can take a place in the party, and nobody can guess it. It works for any number of
 * matches.
 *
 * @throws A `TypeError` with the code `invalid-argument` unless the size is a whole number from 1 to 1,000.
 * @example
 * ```ts
 * const party = createPartyCode(2); // send this to the friend
 * const client = await matchmake("zstar://127.0.0.1:7777/pairs", { party });
 * ```
 */
export function createPartyCode(size: number): string {
  if (!isPartySize(size))
    throw invalidArgument(`a party's size is a whole number from 1 to ${MAX_SEATS}, not ${describeValue(size)}`);
  const base64 = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(CODE_BYTES))));
  return `${size}-${base64.replaceAll("+", "-").replaceAll("/", "_")}`;
}

/** The size of the party that a code stands for, or undefined if it is not a party's code. */
export function partySizeOf(code: string): number | undefined {
  const size = Number(PARTY_CODE.exec(code)?.[1]);
  return isPartySize(size) ? size : undefined;
}

export function isPartySize(size: unknown): size is number {
  return Number.isInteger(size) && (size as number) >= 1 && (size as number) <= MAX_SEATS;
}
