import { Violation } from "../harness/outcomes.ts";
import { entries } from "../standard/catalogue.ts";
import { fitsEntry } from "../standard/fits.ts";
import { describe } from "../wire/describe.ts";
import type { Message } from "../wire/message.ts";
import { checksum } from "./checksum.ts";
import { fault, PatchFault, TooLarge } from "./fault.ts";
import { isPatchMessage, type Patch, Replica } from "./replica.ts";
import { findOrphan } from "./walks.ts";

/** A value can change and change back between two patches, so only a habit counts. */
const NEEDLESS_PATCHES = 3;
/** How much of a replica each patch pays for walking. A larger one is walked less often. */
const WALK_SIZE = 5000;

/** Follows all that a server sends to one player, and judges its patches. */
export class PatchMonitor {
  /** Undefined before the first snapshot, and from a fault or an excess until the next. */
  replica: Replica | undefined;
  /** Whether the last snapshot has outgrown what the runner keeps. */
  isTooLarge = false;
  isInsidePatch = false;
  private hasBegun = false;
  private needlessPatches = 0;
  private needsWalk = false;
  private walkCredit = 0;

  /** One that has taken these messages. What is wrong with them has been reported where they came. */
  static after(messages: readonly Message[]): PatchMonitor {
    const patchMonitor = new PatchMonitor();
    for (const message of messages) patchMonitor.check(message);
    return patchMonitor;
  }

  check(message: Message): Violation[] {
    if (!isPatchMessage(message)) return [];
    try {
      const patch = this.apply(message);
      return patch === undefined ? [] : this.checkPatch(patch, this.replica as Replica);
    } catch (error) {
      this.replica = undefined;
      this.isTooLarge = error instanceof TooLarge;
      if (this.isTooLarge) return [];
      if (!(error instanceof PatchFault)) throw error;
      return [new Violation("STATE-1", "a patch with no fault", `${describe(message)}, where ${error.message}`)];
    }
  }

  private apply(message: Message): Patch | undefined {
    const isFirst = !this.hasBegun;
    this.hasBegun = true;
    this.isInsidePatch = message.name !== "stateEnd";
    if (message.name === "stateReset") {
      [this.replica, this.isTooLarge, this.walkCredit] = [new Replica(), false, Number.POSITIVE_INFINITY];
      return undefined;
    }
    if (isFirst) fault("no snapshot has come yet");
    const entry = entries.get(message.name);
    if (entry !== undefined && !fitsEntry(message, entry)) fault(`the signature is not ${entry.signature}`);
    return this.replica?.apply(message);
  }

  private checkPatch(patch: Patch, replica: Replica): Violation[] {
    const found: [requirement: string, expected: string, actual: string][] = [];
    if (patch.offGrid !== undefined) {
      found.push(["STATE-1", "steps only from within 0.01 of a whole step", `stateSteps, where ${patch.offGrid}`]);
    }
    for (const [first, last, sum] of patch.sums) {
      const own = checksum(replica.nodes, first, last);
      if (own !== sum) found.push(["STATE-5", `the sum ${own} for the nodes ${first} to ${last}`, `the sum ${sum}`]);
    }
    this.needlessPatches = patch.needless === undefined ? 0 : this.needlessPatches + 1;
    if (this.needlessPatches >= NEEDLESS_PATCHES) {
      const actual = `such values in ${this.needlessPatches} patches in a row; in the last, ${patch.needless}`;
      found.push(["STATE-2", "nothing for a value that has not changed", actual]);
    }
    const orphan = this.isWalkDue(patch, replica) ? findOrphan(replica) : undefined;
    if (orphan !== undefined) {
      found.push(["STATE-2", `stateDrop for node ${orphan.id}, which cannot be reached`, "a patch that keeps it"]);
    }
    return found.map((parts) => new Violation(...parts));
  }

  private isWalkDue({ mayOrphan }: Patch, { size }: Replica): boolean {
    this.needsWalk ||= mayOrphan;
    this.walkCredit += WALK_SIZE;
    if (!this.needsWalk || this.walkCredit < size) return false;
    [this.needsWalk, this.walkCredit] = [false, 0];
    return true;
  }
}
