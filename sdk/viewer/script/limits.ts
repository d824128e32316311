/**
 * The resource limits of one script. A turn is one run of the script: its loading, or its handling of one batch of
 * events, such as a frame and the messages before it.
 */
export const SCRIPT_LIMITS = {
  sourceBytes: 2 ** 20,
  memoryBytes: 32 * 2 ** 20,
  stackBytes: 128 * 2 ** 10,
  loadMs: 1000,
  turnMs: 50,
  requestsPerTurn: 2000,
  charactersPerTurn: 2 ** 20,
  sceneBytes: 8 * 2 ** 20,
  /** The rate of messages to the server and printed lines. Every 1,024 characters count as one more message. */
  outwardPerSecond: 60,
  /** The most characters of events that may wait for the script's next turn. */
  waitingCharacters: 4 * 2 ** 20,
} as const;
