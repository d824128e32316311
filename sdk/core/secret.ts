import { createHash, timingSafeEqual } from "node:crypto";

const digestOf = (secret: string): Buffer => createHash("sha256").update(secret).digest();

/**
 * Compares two secrets by their hashes, so that the time taken reveals nothing about the secret, not even its length.
 */
export function isSameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(digestOf(given), digestOf(expected));
}
