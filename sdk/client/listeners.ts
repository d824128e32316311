import { invalidArgument } from "../../protocol/errors.ts";
import type { Cancel } from "../core/clock.ts";

/** Functions to call with each value. One that is added during a call hears from the next value on. */
export class Listeners<T> {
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
        // As with an EventTarget: the fault is reported, and does not unwind the reader.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
