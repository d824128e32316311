import { createHash, timingSafeEqual } from "node:crypto";

const digestOf = (secret: string): Buffer => createHash("sha256").update(secret).digest();

/** Compares in a time that tells nothing of the secret, not even its length. */
export function isSameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(digestOf(given), digestOf(expected));
}
