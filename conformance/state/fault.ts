/** A patch has one of the faults that spec/state.md lists. The message is a clause that says which. */
export class PatchFault extends Error {}

/** The replica is larger than the runner is willing to keep. This is not a violation by the server. */
export class TooLarge extends Error {}

export function fault(clause: string): never {
  throw new PatchFault(clause);
}
