import { invalidArgument } from "../../protocol/errors.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Cancel } from "../core/clock.ts";
import type { Divergence } from "../state/compare.ts";
import type { StateChange } from "../state/replica/changes.ts";
import { type EntriesBefore, Pattern } from "../state/replica/pattern.ts";
import { StateReceiver } from "../state/replica/state-receiver.ts";
import { Listeners } from "./listeners.ts";

/**
 * The client's copy of the room's state, and its listeners. StateReceiver applies the patches, and this class passes
 * the changes on.
 */
export class ClientState {
  readonly receiver: StateReceiver;
  readonly patches = new Listeners<number>();
  /** Gets the result of comparing the state with each snapshot that the client has asked for. */
  readonly comparisons = new Listeners<Divergence | undefined>();
  private readonly changes = new Listeners<StateChange>();

  /** Set while the listeners are being called for the changes of one patch. */
  private batch: { readonly entriesBefore: EntriesBefore | undefined } | undefined;

  constructor(maxBytes: number, send: (message: Message) => void, onTime: (time: number) => void) {
    this.receiver = new StateReceiver(
      {
        wantsChanges: () => !this.changes.isEmpty,
        onChanges: (changes, entriesBefore) => {
          this.batch = { entriesBefore };
          for (const change of changes) this.changes.emit(change);
          this.batch = undefined;
        },
        onPatch: (time) => {
          onTime(time);
          this.patches.emit(time);
        },
        sendResend: () => send(direct("stateResend", "", [])),
        onCompared: (divergence) => this.comparisons.emit(divergence),
      },
      maxBytes,
    );
  }

  /**
   * Adds a listener, and first calls it with the present state. So a listener that is added late still learns the whole
   * state.
   */
  onChange(pattern: string, listener: (change: StateChange) => void): Cancel {
    if (typeof listener !== "function") throw invalidArgument("a listener must be a function");
    const selector = new Pattern(pattern);
    const { batch: batchAtStart, receiver } = this;
    if (receiver.state !== undefined) selector.select({ kind: "add", path: [], value: receiver.state }, listener);
    return this.changes.add((change) => {
      // A listener that was added in the middle of a patch has already seen that patch's result, so it skips the rest.
      if (this.batch !== batchAtStart) selector.select(change, listener, this.batch?.entriesBefore);
    });
  }
}
