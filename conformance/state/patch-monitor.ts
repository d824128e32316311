import { Violation } from "../harness/outcomes.ts";
import { entries } from "../standard/catalogue.ts";
import { fitsEntry } from "../standard/fits.ts";
import { describe } from "../wire/describe.ts";
import type { Message } from "../wire/message.ts";
import { checksum } from "./checksum.ts";
import { fault, PatchFault, TooLarge } from "./fault.ts";
import { isPatchMessage, type Patch, Replica } from "./replica.ts";
import { findOrphan } from "./walks.ts";

/**
 * How many patches in a row must resend an unchanged value to violate STATE-2. One is not enough, because a value can
 * change and change back between two patches.
 */
const NEEDLESS_PATCHES = 3;
/** Each patch earns the search for unreachable nodes this many entries, so a larger replica is searched less often. */
const WALK_SIZE = 5000;

/** Applies the state messages that a server sends to one player to a `Replica`, and checks each patch. */
export class PatchMonitor {
  /**
   * The replica is undefined before the first snapshot. After a fault or too much state, it is undefined until the
   * next.
   */
  replica: Replica | undefined;
  /** Whether the state since the last snapshot has grown larger than the runner keeps. */
  isTooLarge = false;
  isInsidePatch = false;
  private hasBegun = false;
  private needlessPatches = 0;
  private needsWalk = false;
  private walkCredit = 0;

  /** Creates a monitor that has applied these messages. Their violations were reported when they first arrived. */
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
      this.replica = new Replica();
      this.isTooLarge = false;
      this.walkCredit = Number.POSITIVE_INFINITY;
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
      found.push([
        "STATE-1",
        "stateSteps only for values within 0.01 of a whole step",
        `stateSteps, where ${patch.offGrid}`,
      ]);
    }
    for (const [first, last, sum] of patch.sums) {
      const own = checksum(replica.nodes, first, last);
      if (own !== sum) found.push(["STATE-5", `the sum ${own} for the nodes ${first} to ${last}`, `the sum ${sum}`]);
    }
    this.needlessPatches = patch.needless === undefined ? 0 : this.needlessPatches + 1;
    if (this.needlessPatches >= NEEDLESS_PATCHES) {
      const actual = `unchanged values in ${this.needlessPatches} patches in a row; in the last, ${patch.needless}`;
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
    this.needsWalk = false;
    this.walkCredit = 0;
    return true;
  }
}
