// The client's side of state replication (spec/state.md).
//
// `StateReceiver` collects state messages until a `stateEnd`, and hands the whole patch to a `Replica`. The replica
// applies it to plain objects, each of which has a `ReplicaNode`. If anybody listens, a `ChangeLog` records the changes
// and works out their paths, and a `Pattern` selects those that one listener wants. After a faulty patch or a wrong
// checksum, the receiver asks the server for a new snapshot.
import { withCode } from "../../../protocol/errors.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import { weigh } from "../../core/messages.ts";
import { type Divergence, findDivergence } from "../compare.ts";
import { emptyLike, refill } from "../path.ts";
import { ChangeLog, type StateChange } from "./changes.ts";
import type { EntriesBefore } from "./pattern.ts";
import { Replica } from "./replica.ts";
import type { ReplicaNode } from "./replica-node.ts";
import { PatchFault } from "./value-reader.ts";

/** The calls that a {@link StateReceiver} makes to its client. */
export interface StateReceiverEvents {
  /** Tells whether the application listens for changes. Finding their paths is the most expensive part of a patch. */
  wantsChanges(): boolean;
  onChanges(changes: readonly StateChange[], entriesBefore?: EntriesBefore): void;
  /** A patch or a snapshot has been applied. `time` is on the server's clock. */
  onPatch(time: number): void;
  /** Sends `stateResend` to the server, which asks for a snapshot. */
  sendResend(): void;
  /** The requested snapshot has arrived. `divergence` is undefined if no difference from the replica was found. */
  onCompared(divergence: Divergence | undefined): void;
}

/** Keeps a client's replica up to date. It does no I/O: messages go in, and a state and events come out. */
export class StateReceiver {
  replica: Replica | undefined;
  /** Gets the nodes that each patch has changed, before any listener runs. `zstar/react` sets it. */
  onNodesChanged: ((nodes: readonly ReplicaNode[]) => void) | undefined;
  /** Gets the explanation of a faulty patch or snapshot, unless it repeats the last one. Tools set it. */
  onFault: ((explanation: string) => void) | undefined;
  /** What was wrong with the last patch or snapshot, until a good snapshot has come. */
  fault: string | undefined;
  private readonly events: StateReceiverEvents;
  private readonly maxBytes: number;
  private patch: Message[] = [];
  private patchBytes = 0;
  private isSnapshot = false;
  /** The name of the current patch's first faulty message, if it has one. */
  private faultyName: string | undefined;
  /** Whether the replica cannot be trusted. Patches are then ignored until the next snapshot (STATE-4). */
  private isBroken = false;
  private hasRequested = false;
  private lastTime: number | undefined;

  constructor(events: StateReceiverEvents, maxBytes: number) {
    this.events = events;
    this.maxBytes = maxBytes;
  }

  get state(): object | undefined {
    return this.replica?.find(0)?.value;
  }

  /** Whether a snapshot has begun, and its `stateEnd` has not come. */
  get isInSnapshot(): boolean {
    return this.isSnapshot;
  }

  /**
   * Handles a state message, which must have its full signature. Throws a `RangeError` with the code `too-large` if the
   * patch or the state exceeds the size limit.
   */
  receive(message: Message): void {
    if (message.name === "stateReset") {
      this.clearPatch();
      this.isSnapshot = true;
    } else if (message.name === "stateEnd") {
      const { patch, isSnapshot, faultyName } = this;
      this.clearPatch();
      this.applyPatch(patch, faultyName, isSnapshot, message.values[0] as number);
    } else {
      // Measuring a message costs as much as applying it, so the first 16 messages of a patch are not measured.
      if (this.patch.push(message) > 16) this.patchBytes += weigh(message);
      if (this.patchBytes > this.maxBytes)
        throw withCode("too-large", new RangeError(`a patch is larger than the limit of ${this.maxBytes} bytes`));
    }
  }

  /** Notes that a state message broke a rule of the protocol and was skipped. Its whole patch then counts as faulty. */
  receiveFaulty(name: string): void {
    if (name === "stateReset") this.receive(direct(name, "", []));
    this.faultyName ??= name;
    if (name === "stateEnd") this.receive(direct(name, "d", [0]));
  }

  /** Asks the server for a snapshot. A client should have only one such request open at a time (STATE-6). */
  requestSnapshot(): void {
    if (this.hasRequested) return;
    this.hasRequested = true;
    this.events.sendResend();
  }

  /** Prepares for a new session. Patches are ignored until its first snapshot, which is not an answer to a request. */
  resetForNewSession(): void {
    this.clearPatch();
    this.isBroken = true;
    this.hasRequested = false;
  }

  private clearPatch(): void {
    this.patch = [];
    this.patchBytes = 0;
    this.isSnapshot = false;
    this.faultyName = undefined;
  }

  /** Applies a complete patch or snapshot. `faultyName` names one of its messages that was faulty. */
  private applyPatch(patch: Message[], faultyName: string | undefined, isSnapshot: boolean, time: number): void {
    const current = this.isBroken ? undefined : this.replica;
    const replica = isSnapshot ? new Replica() : current;
    if (replica === undefined) {
      this.requestSnapshot();
      return;
    }
    const isWatched = this.onNodesChanged !== undefined || this.events.wantsChanges();
    const log = !isSnapshot && isWatched ? new ChangeLog() : undefined;
    let sumsMatch: boolean;
    try {
      if (faultyName !== undefined) throw new PatchFault(`its ${faultyName} could not be read`);
      replica.log = log;
      sumsMatch = replica.apply(patch, this.maxBytes);
    } catch (error) {
      // A TypeError means that the application has frozen or replaced a part of the state. A snapshot repairs that too.
      if (!(error instanceof PatchFault || error instanceof TypeError)) throw error;
      this.isBroken = true;
      if (error instanceof PatchFault)
        this.noteFault(`a ${isSnapshot ? "snapshot" : "patch"} is faulty: ${error.message}`);
      // The changes before the fault stay in the replica until the snapshot comes. Listeners must hear of them now,
      // because a snapshot is reported only as its differences from the replica.
      this.reportChanges(log);
      if (isSnapshot) this.hasRequested = false;
      this.requestSnapshot();
      return;
    }
    this.fault = undefined;
    if (isSnapshot) this.replace(replica, time);
    else {
      this.reportChanges(log);
      this.events.onPatch(time);
    }
    this.lastTime = time;
    if (!sumsMatch) this.requestSnapshot();
  }

  private noteFault(explanation: string): void {
    if (explanation !== this.fault) this.onFault?.(explanation);
    this.fault = explanation;
  }

  private reportChanges(log: ChangeLog | undefined): void {
    const root = this.replica?.find(0);
    if (log !== undefined) this.onNodesChanged?.(log.changed);
    if (log !== undefined && root !== undefined && this.events.wantsChanges())
      this.events.onChanges(log.changes(root), log.entriesBefore);
    log?.close();
  }

  /** Switches to the replica that a snapshot has built, and reports how it differs from the old one. */
  private replace(replica: Replica, time: number): void {
    const { state: root, hasRequested } = this;
    if (hasRequested && !this.isBroken && this.replica?.equals(replica)) {
      // Keep the old replica, so that the application's references into the state stay valid.
      this.hasRequested = false;
      this.events.onCompared(undefined);
      return;
    }
    const previous = root && refill(emptyLike(root), root);
    // A snapshot with a later time includes newer changes, for example after the server has skipped patches. Its
    // differences then do not show that the replica was wrong (STATE-8).
    const isComparable = hasRequested && (this.isBroken || time === this.lastTime);
    const divergence = isComparable && root ? findDivergence(root, replica.find(0)?.value) : undefined;
    if (root !== undefined && Object.isExtensible(root)) replica.moveInto(root);
    this.replica = replica;
    this.isBroken = false;
    this.hasRequested = false;
    const value = this.state;
    this.events.onChanges([
      previous === undefined ? { kind: "add", path: [], value } : { kind: "change", path: [], value, previous },
    ]);
    this.events.onPatch(time);
    if (hasRequested) this.events.onCompared(divergence);
  }
}
