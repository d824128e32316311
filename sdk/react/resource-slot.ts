// The life of something that a component opens and must close again, which is a client or a watch on the rooms. This
// module does not use React. use-resource.ts connects it to a component.
import { invalidArgument } from "../../protocol/errors.ts";
import { Listeners } from "../client/listeners.ts";
import type { Cancel } from "../core/clock.ts";

/** What a client and a watch on the rooms have in common. */
export interface Resource {
  readonly closed: Promise<unknown>;
  close(): unknown;
}

export type Open<T> = (signal: AbortSignal) => Promise<T>;

export type Phase<T extends Resource> =
  | { readonly status: "idle" | "connecting" }
  | { readonly status: "connected"; readonly resource: T }
  | { readonly status: "closed"; readonly resource: T; readonly ending: Awaited<T["closed"]> }
  | { readonly status: "failed"; readonly error: Error };

export const IDLE = { status: "idle" } as const;
export const CONNECTING = { status: "connecting" } as const;

/** The longest that a new resource waits for a discarded one, whose server may not answer. */
const MAX_CLOSING_MS = 2000;

/**
 * The discarded resources of all components that are still opening or closing. A new one waits for them. Otherwise an
 * old connection could arrive last and take over the account's player, or still hold the seat that the new one needs.
 */
const closing = new Set<Promise<void>>();

/** One call of an `open` function, and what has come of it. */
class Attempt<T extends Resource> {
  phase: Phase<T> = CONNECTING;
  readonly key: readonly unknown[];
  private readonly controller = new AbortController();
  private readonly onChange: () => void;
  /** Resolves when nothing is open any more. It never rejects. */
  private readonly finished: Promise<void>;

  constructor(key: readonly unknown[], open: Open<T>, onChange: () => void) {
    this.key = key;
    this.onChange = onChange;
    this.finished = this.run(open).catch((thrown) => {
      const error = thrown instanceof Error ? thrown : new Error(String(thrown), { cause: thrown });
      this.enter({ status: "failed", error });
    });
  }

  discard(): void {
    if (this.controller.signal.aborted) return;
    this.controller.abort();
    if (this.phase.status === "connected") void this.phase.resource.close();
    const closed = new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, MAX_CLOSING_MS);
      void this.finished.then(() => {
        clearTimeout(timer);
        resolve();
      });
    });
    closing.add(closed);
    void closed.then(() => closing.delete(closed));
  }

  private async run(open: Open<T>): Promise<void> {
    const { signal } = this.controller;
    // A component that this one replaces discards its resource in a microtask, which is already queued.
    await Promise.resolve();
    await Promise.all(closing);
    if (signal.aborted) return;
    const resource = await open(signal);
    if (typeof resource?.close !== "function")
      throw invalidArgument("the hook's function must return the promise of a client or of a watch on the rooms");
    // The `open` function need not have used the signal.
    if (signal.aborted) void resource.close();
    this.enter({ status: "connected", resource });
    const ending = (await resource.closed) as Awaited<T["closed"]>;
    this.enter({ status: "closed", resource, ending });
  }

  private enter(phase: Phase<T>): void {
    if (this.controller.signal.aborted) return;
    this.phase = phase;
    this.onChange();
  }
}

/** Holds at most one resource for a component. A key stands for the inputs with which the resource was opened. */
export class ResourceSlot<T extends Resource> {
  private readonly changes = new Listeners<void>();
  private attempt: Attempt<T> | undefined;
  private isHeld = false;

  readonly subscribe = (listener: () => void): Cancel => this.changes.add(listener);

  /** Returns undefined unless the resource has this key, so that a render never gets the client of other inputs. */
  phaseFor(key: readonly unknown[]): Phase<T> | undefined {
    const { attempt } = this;
    const matches = attempt?.key.length === key.length && key.every((part, at) => Object.is(part, attempt.key[at]));
    return matches ? attempt.phase : undefined;
  }

  /** Opens a resource, unless there is one with this key. Returns the function that gives it up. */
  hold(key: readonly unknown[], open: Open<T>): Cancel {
    if (this.phaseFor(key) === undefined) {
      this.attempt?.discard();
      this.attempt = new Attempt(key, open, () => this.changes.emit());
    }
    this.isHeld = true;
    return () => this.release();
  }

  /**
   * StrictMode and Fast Refresh clean an effect up and at once run it again. So the resource is closed only if nothing
   * has taken it again by the next microtask, and the player keeps its one connection.
   */
  private release(): void {
    this.isHeld = false;
    queueMicrotask(() => {
      if (this.isHeld) return;
      this.attempt?.discard();
      this.attempt = undefined;
    });
  }
}
