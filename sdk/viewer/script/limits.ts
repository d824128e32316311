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
  /**
   * How many messages to the server, control values and printed lines a script may produce in a second, in total. Every
   * 1,024 characters in one of them count as one more.
   */
  outwardPerSecond: 60,
  /** The most characters of events that may wait for the script's next turn. */
  waitingCharacters: 4 * 2 ** 20,
} as const;
