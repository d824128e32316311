import type { Encoding } from "../../protocol/codec.ts";
import type { Carrier } from "../link/carrier.ts";
import type { ListenerContext } from "./context.ts";

/** How long a client past the limit has to show its encoding, and how long a dismissed one has to close. */
export const REFUSAL_MS = 1000;
/** How many such clients a port attends to at once. Any more are dropped. */
export const MAX_REFUSING = 128;
export const FULL = "the server has too many connections";
/** How long a stopping server waits for its clients to take their `bye`. */
const FAREWELL_MS = 1000;

/** What a listener knows of a new connection. */
export interface Arrival {
  readonly encoding: Encoding;
  /** When it must have greeted and logged in, on the server's clock. */
  readonly deadline: number;
  readonly address?: string | undefined;
  /** The room in a WebSocket's URL. */
  readonly room?: string | undefined;
  /** Why it is turned away at once. */
  readonly refusal?: string | undefined;
}

/** One connection to a server or a proxy. It calls `release` on its reception when nothing of it is left. */
export interface Caller {
  refuse(reason: string): void;
  bye(reason: string): void;
  destroy(): void;
}

/** Whatever listens on a port: a game, a proxy or a host. */
export interface Service {
  readonly reception: Reception;
  /** Folders of files to offer over HTTP. */
  readonly assets?: readonly (string | URL)[];
  /** Where that is not the number of its connections. */
  readonly players?: number;
  /** Where to fetch a file that it does not have itself. */
  relayedAsset?(asked: URL): URL | undefined;
  close(reason?: string): Promise<void>;
}

/** Counts a service's connections, and sees them out when it stops. */
export class Reception {
  readonly context: ListenerContext;
  /** For those who ask over HTTP. */
  readonly name: string;
  /** Sockets that count towards the limit, but have not shown what they speak. */
  newcomers = 0;
  private readonly admit: (carrier: Carrier, arrival: Arrival) => Caller;
  private readonly callers = new Set<Caller>();
  private readonly refused = new Set<Caller>();
  private closeReason: string | undefined;
  private onEmpty: (() => void) | undefined;

  constructor(context: ListenerContext, name: string, admit: (carrier: Carrier, arrival: Arrival) => Caller) {
    this.context = context;
    this.name = name;
    this.admit = admit;
  }

  /** A connection counts until its last message is handled, even if its socket is gone. */
  get isFull(): boolean {
    return this.newcomers + this.admitted >= this.context.limits.connections;
  }

  get admitted(): number {
    return this.callers.size - this.refused.size;
  }

  accept(carrier: Carrier, arrival: Arrival): void {
    this.add(this.admit(carrier, arrival), arrival.refusal);
  }

  add(caller: Caller, givenRefusal: string | undefined): void {
    this.callers.add(caller);
    const refusal = this.closeReason ?? givenRefusal;
    if (refusal === undefined) return;
    this.refused.add(caller);
    caller.refuse(refusal);
  }

  release(caller: Caller): void {
    this.callers.delete(caller);
    this.refused.delete(caller);
    if (this.callers.size === 0) this.onEmpty?.();
  }

  async close(reason: string): Promise<void> {
    this.closeReason = reason;
    const allGone = new Promise<void>((resolve) => {
      this.onEmpty = resolve;
      if (this.callers.size === 0) resolve();
    });
    // Newest first, so that a gathered link's players go before the link that carries their `bye`.
    for (const caller of [...this.callers].reverse()) caller.bye(reason);
    const cancelFarewell = this.context.clock.after(FAREWELL_MS, () => {
      for (const caller of this.callers) caller.destroy();
    });
    await allGone;
    cancelFarewell();
  }
}
