/** One of the faults in the table of spec/state.md. Its message says which, as a clause. */
export class PatchFault extends Error {}

/** The replica has outgrown what the runner keeps, which is no fault of the server's. */
export class TooLarge extends Error {}

export function fault(clause: string): never {
  throw new PatchFault(clause);
}
