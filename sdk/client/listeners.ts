import { invalidArgument } from "../../protocol/errors.ts";
import type { Cancel } from "../core/clock.ts";

/** A list of listeners for one event. A listener that is added during `emit` is first called for the next event. */
export class Listeners<T> {
  /** The array is replaced and never changed, so that `emit` can loop over it while listeners come and go. */
  private all: readonly { call: ((value: T) => void) | undefined }[] = [];

  get isEmpty(): boolean {
    return this.all.length === 0;
  }

  add(call: (value: T) => void): Cancel {
    if (typeof call !== "function") throw invalidArgument("a listener must be a function");
    const listener: (typeof this.all)[number] = { call };
    this.all = [...this.all, listener];
    return () => {
      listener.call = undefined;
      this.all = this.all.filter((other) => other !== listener);
    };
  }

  emit(value: T): void {
    for (const { call } of this.all) {
      try {
        call?.(value);
      } catch (error) {
        // As with an EventTarget, the error becomes an uncaught exception. It does not reach the code that is reading
        // messages.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
