/** The longest wait before the first attempt to reconnect. It doubles with each attempt, up to `LONGEST_WAIT_MS`. */
const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 5000;

/**
 * Returns the milliseconds to wait before an attempt to reconnect, counted from 0. The wait grows and is partly random,
 * so that clients do not all return at once (RESUME-9).
 */
export function retryDelay(attempt: number): number {
  return Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** attempt) * (0.5 + Math.random() / 2);
}
