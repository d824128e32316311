import { direct, type Message } from "../../../protocol/message.ts";
import { weigh } from "../../core/messages.ts";
import { type Divergence, findDivergence } from "../compare.ts";
import { emptyLike, refill } from "../path.ts";
import { ChangeLog, type StateChange } from "./changes.ts";
import type { EntriesBefore } from "./pattern.ts";
import { need, PatchFault } from "./read-values.ts";
import { Replica } from "./replica.ts";

export interface StateReceiverEvents {
  /** Whether anybody listens for changes. Working out their paths is the dearest part of a patch. */
  wantsChanges(): boolean;
  onChanges(changes: readonly StateChange[], entriesBefore?: EntriesBefore): void;
  onPatch(time: number): void;
  /** Send `stateResend`. */
  sendResend(): void;
  /** The snapshot that was asked for has come. `divergence` is undefined if it changed nothing. */
  onCompared(divergence: Divergence | undefined): void;
}

/** A client's side of spec/state.md, with no I/O: messages go in, and a state and events come out. */
export class StateReceiver {
  replica: Replica | undefined;
  private readonly events: StateReceiverEvents;
  private readonly mostBytes: number;
  private patch: Message[] = [];
  private patchBytes = 0;
  private isSnapshot = false;
  private isSpoiled = false;
  private isBroken = false;
  private hasAsked = false;
  private lastTime: number | undefined;

  constructor(events: StateReceiverEvents, mostBytes: number) {
    this.events = events;
    this.mostBytes = mostBytes;
  }

  get state(): object | undefined {
    return this.replica?.find(0)?.value;
  }

  /** For a state message with its full signature. Throws a `RangeError` past the limit. */
  receive(message: Message): void {
    if (message.name === "stateReset") {
      this.restart();
      this.isSnapshot = true;
    } else if (message.name === "stateEnd") {
      const { patch, isSnapshot, isSpoiled } = this;
      this.restart();
      this.end(isSpoiled ? undefined : patch, isSnapshot, message.values[0] as number);
    } else {
      // Weighing is as dear as applying, so only a long patch is weighed.
      if (this.patch.push(message) > 16) this.patchBytes += weigh(message);
      if (this.patchBytes > this.mostBytes)
        throw new RangeError(`a patch is larger than the limit of ${this.mostBytes} bytes`);
    }
  }

  /** For a state message that broke a rule, and was skipped. */
  receiveFaulty(name: string): void {
    if (name === "stateReset") this.receive(direct(name, "", []));
    this.isSpoiled = true;
    if (name === "stateEnd") this.receive(direct(name, "d", [0]));
  }

  /** STATE-6 */
  requestSnapshot(): void {
    if (this.hasAsked) return;
    this.hasAsked = true;
    this.events.sendResend();
  }

  /** For a new session, whose first snapshot answers no question. */
  resetForNewSession(): void {
    this.restart();
    [this.isBroken, this.hasAsked] = [true, false];
  }

  private restart(): void {
    [this.patch, this.patchBytes, this.isSnapshot, this.isSpoiled] = [[], 0, false, false];
  }

  private end(patch: Message[] | undefined, isSnapshot: boolean, time: number): void {
    const replica = isSnapshot ? new Replica() : this.isBroken ? undefined : this.replica;
    if (replica === undefined) {
      this.requestSnapshot();
      return;
    }
    const log = !isSnapshot && this.events.wantsChanges() ? new ChangeLog() : undefined;
    let isRight: boolean;
    try {
      need(patch !== undefined, "a message of the patch was faulty");
      replica.log = log;
      isRight = replica.apply(patch, this.mostBytes);
    } catch (error) {
      // A user can have frozen or replaced a part, which a TypeError then shows.
      if (!(error instanceof PatchFault || error instanceof TypeError)) throw error;
      this.isBroken = true;
      // What it did change stays changed until the snapshot, which tells only of differences.
      this.tell(log);
      if (isSnapshot) this.hasAsked = false;
      this.requestSnapshot();
      return;
    }
    if (isSnapshot) this.replace(replica, time);
    else {
      this.tell(log);
      this.events.onPatch(time);
    }
    this.lastTime = time;
    if (!isRight) this.requestSnapshot();
  }

  private tell(log: ChangeLog | undefined): void {
    const root = this.replica?.find(0);
    if (log !== undefined && root !== undefined) this.events.onChanges(log.changes(root), log.entriesBefore);
    log?.close();
  }

  private replace(replica: Replica, time: number): void {
    const { state: root, hasAsked } = this;
    if (hasAsked && !this.isBroken && this.replica?.equals(replica)) {
      // So that the user's references stay good.
      this.hasAsked = false;
      this.events.onCompared(undefined);
      return;
    }
    const previous = root && refill(emptyLike(root), root);
    // One of a later time has newer changes, as after a server has skipped patches (STATE-8).
    const isComparable = hasAsked && (this.isBroken || time === this.lastTime);
    const divergence = isComparable && root ? findDivergence(root, replica.find(0)?.value) : undefined;
    if (root !== undefined && Object.isExtensible(root)) replica.moveInto(root);
    [this.replica, this.isBroken, this.hasAsked] = [replica, false, false];
    const value = this.state;
    this.events.onChanges([
      previous === undefined ? { kind: "add", path: [], value } : { kind: "change", path: [], value, previous },
    ]);
    this.events.onPatch(time);
    if (hasAsked) this.events.onCompared(divergence);
  }
}
