import { direct, type Message } from "../../protocol/message.ts";
import type { Cancel } from "../clock.ts";
import type { StateChange } from "../state/changes.ts";
import type { Divergence } from "../state/compare.ts";
import { Mirror } from "../state/mirror.ts";
import { Pattern } from "../state/pattern.ts";
import { Listeners } from "./listeners.ts";

/** A client's replica, and those who listen to it. */
export class ClientState {
  readonly mirror: Mirror;
  readonly patches = new Listeners<number>();
  /** Each answer to `stateResend`. */
  readonly comparisons = new Listeners<Divergence | undefined>();
  private readonly changes = new Listeners<StateChange>();

  constructor(mostBytes: number, send: (message: Message) => void, onTime: (time: number) => void) {
    this.mirror = new Mirror(
      {
        wantsChanges: () => !this.changes.isEmpty,
        patched: (time, changes) => {
          onTime(time);
          for (const change of changes) this.changes.emit(change);
          this.patches.emit(time);
        },
        resend: () => send(direct("stateResend", "", [])),
        compared: (divergence) => this.comparisons.emit(divergence),
      },
      mostBytes,
    );
  }

  /** A listener that comes late first hears of what is there, so that it too can build all of it. */
  onChange(pattern: string, listener: (change: StateChange) => void): Cancel {
    if (typeof listener !== "function") throw new TypeError("a listener must be a function");
    const selector = new Pattern(pattern);
    const hear = (change: StateChange): void => selector.select(change, listener);
    const value = this.mirror.state;
    if (value !== undefined) hear({ kind: "add", path: [], value });
    return this.changes.add(hear);
  }
}
