/** The signatures of the messages that exist only on a connection which lists rooms (spec/lobby.md). */
export const LIST_SIGNATURES: ReadonlyMap<string, string> = new Map([
  ["roomInfo", "siiis"],
  ["roomGone", "s"],
  ["roomsEnd", ""],
]);
