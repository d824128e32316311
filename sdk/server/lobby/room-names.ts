// The names that the server gives to rooms, and the invitation codes of private rooms. People read both aloud and type
// them, so they use Crockford's base 32, which has no letters that look alike.

import { createHash, randomBytes } from "node:crypto";
import { INVITATION_LENGTH, normalizeInvitation } from "../../core/invitation.ts";

const DIGITS = "0123456789abcdefghjkmnpqrstvwxyz";
const NAME_LENGTH = 12;

/** `prefix` is the key of an inner game and a slash, or empty for the main game. */
export function randomRoomName(prefix: string): string {
  return prefix + digitsOf(randomBytes(NAME_LENGTH));
}

/** Returns a name that every node derives alike from the same seed, and that does not reveal the seed. */
export function derivedRoomName(prefix: string, seed: string): string {
  return prefix + digitsOf(createHash("sha256").update(seed).digest().subarray(0, NAME_LENGTH));
}

/** Makes a code such as `K7M2P-9XQ4D`. */
export function newInvitation(): string {
  return normalizeInvitation(digitsOf(randomBytes(INVITATION_LENGTH)));
}

/** A private room's name follows from its code, so any node finds the room with no index, even in the store. */
export function roomOfInvitation(prefix: string, invitation: string): string {
  return derivedRoomName(prefix, `invitation ${invitation}`);
}

function digitsOf(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => DIGITS[byte % DIGITS.length]).join("");
}
