import { invalidArgument } from "../../protocol/errors.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Cancel } from "../core/clock.ts";
import type { Divergence } from "../state/compare.ts";
import type { StateChange } from "../state/replica/changes.ts";
import { type EntriesBefore, Pattern } from "../state/replica/pattern.ts";
import { StateReceiver } from "../state/replica/state-receiver.ts";
import { Listeners } from "./listeners.ts";

/** A client's replica, and those who listen to it. */
export class ClientState {
  readonly receiver: StateReceiver;
  readonly patches = new Listeners<number>();
  /** Each answer to `stateResend`. */
  readonly comparisons = new Listeners<Divergence | undefined>();
  private readonly changes = new Listeners<StateChange>();

  /** While the changes of a patch are being told. */
  private batch: { readonly entriesBefore: EntriesBefore | undefined } | undefined;

  constructor(mostBytes: number, send: (message: Message) => void, onTime: (time: number) => void) {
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
      mostBytes,
    );
  }

  /** A listener that comes late first hears of what is there, so that it too can build all of it. */
  onChange(pattern: string, listener: (change: StateChange) => void): Cancel {
    if (typeof listener !== "function") throw invalidArgument("a listener must be a function");
    const selector = new Pattern(pattern);
    const { batch: known, receiver } = this;
    if (receiver.state !== undefined) selector.select({ kind: "add", path: [], value: receiver.state }, listener);
    // One that is added by another listener has just heard the rest of that patch.
    return this.changes.add(
      (change) => this.batch === known || selector.select(change, listener, this.batch?.entriesBefore),
    );
  }
}
