import type { Encoding } from "../../protocol/codec.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import type { MemoryHolder } from "../connection/fairness/memory-budget.ts";
import { type Source, Sources } from "../connection/fairness/sources.ts";
import type { NodeAddress } from "../core/node-address.ts";
import { ConnectionLimit, type Evictable } from "./connection-limit.ts";
import type { AssetsOption } from "./http/asset-list.ts";
import type { ListenerContext } from "./listener-context.ts";

/** How long a client past the limit has to show its encoding, and how long a dismissed one has to close. */
export const REFUSAL_MS = 1000;
/** How many such clients a port attends to at once. Any more are dropped. */
export const MAX_REFUSING = 128;
export const FULL = "the server has too many connections";
/** How long a stopping server waits for its clients to take their `bye`. */
const FAREWELL_MS = 1000;

/** Why a client at an address may not connect without TLS, if it may not. */
export type PlainCheck = (address: string | undefined) => string | undefined;

/** Where a login lets a client in, and as whom. */
export interface Admission {
  readonly name: string;
  readonly room: string;
  readonly data?: unknown;
  /** For a seat in a match. */
  readonly ticket?: string | undefined;
}

/** What a listener knows of a new connection. */
export interface ConnectionInfo {
  readonly encoding: Encoding;
  /** When it must have greeted and logged in, on the server's clock. */
  readonly deadline: number;
  readonly address?: string | undefined;
  /** The room in a WebSocket's URL. */
  readonly room?: string | undefined;
  /** Why it is turned away at once. */
  readonly refusal?: string | undefined;
  /** What the node that has passed it on has decided. */
  readonly admission?: Admission | undefined;
  /** Passes it on to another node, which gets all that it has sent. False if that cannot be reached. */
  readonly passOn?: (to: NodeAddress, admission: Admission | undefined) => Promise<boolean>;
}

/**
 * One connection to a server or a proxy. It calls `noteGreeting` on its reception when its client has greeted, and `release`
 * when nothing of it is left.
 */
export interface AcceptedConnection extends MemoryHolder, Evictable {
  refuse(reason: string): void;
  bye(reason: string): void;
  /** In place of `bye`, when other nodes go on. */
  dismiss?(reason: string): void;
  destroy(): void;
}

/** Whatever listens on a port: a game, a proxy or a host. */
export interface Service {
  readonly registry: ConnectionRegistry;
  /** Folders of files to offer over HTTP. */
  readonly assets?: readonly AssetsOption[];
  /** Where that is not the number of its connections. */
  readonly players?: number;
  /** Why it cannot serve now, if it cannot. */
  readonly trouble?: string | undefined;
  /** In Prometheus's text format. */
  metrics?: { read(): Promise<string>; readonly token: string | undefined };
  /** Where to fetch a file that it does not have itself. */
  relayedAsset?(asked: URL): URL | undefined;
  close(reason?: string): Promise<void>;
}

/** Counts a service's connections, and sees them out when it stops. */
export class ConnectionRegistry {
  readonly context: ListenerContext;
  /** For those who ask over HTTP. */
  readonly name: string;
  /** It also counts the sockets that have not shown what they speak. */
  readonly limit: ConnectionLimit;
  private readonly sources = new Sources();
  private readonly admit: (carrier: Carrier, info: ConnectionInfo) => AcceptedConnection;
  private readonly callers = new Set<AcceptedConnection>();
  private readonly refused = new Set<AcceptedConnection>();
  private closeReason: string | undefined;
  private othersGoOn = false;
  private onEmpty: (() => void) | undefined;

  constructor(
    context: ListenerContext,
    name: string,
    admit: (carrier: Carrier, info: ConnectionInfo) => AcceptedConnection,
  ) {
    this.context = context;
    this.name = name;
    this.admit = admit;
    this.limit = new ConnectionLimit(context.clock, context.limits.connections);
    context.memory.registries.push(() => this.callers);
    context.memory.onShortage = ({ key }) =>
      context.log({
        level: "warn",
        message: `clients hold more than ${context.limits.bufferBytes} bytes, so ${key || "a local client"}, which holds the most, gives way`,
      });
  }

  sourceOf(address: string | undefined): Source {
    return this.sources.of(address, this.context.clock.now());
  }

  /** Tells whether one more connection from an address is within the limit, after closing another if that is fair. */
  makeSpaceFor(address: string | undefined): boolean {
    return this.limit.makeSpaceFor(this.sourceOf(address));
  }

  get admitted(): number {
    return this.callers.size - this.refused.size;
  }

  accept(carrier: Carrier, info: ConnectionInfo): void {
    this.add(this.admit(carrier, info), info.refusal);
  }

  add(caller: AcceptedConnection, givenRefusal: string | undefined): void {
    this.callers.add(caller);
    const refusal = this.closeReason ?? givenRefusal;
    if (refusal === undefined) {
      this.limit.add(caller, caller.source);
      return;
    }
    this.refused.add(caller);
    // A refusal would be final for a client that is trying to resume.
    if (this.othersGoOn) caller.destroy();
    else caller.refuse(refusal);
  }

  noteGreeting(caller: AcceptedConnection): void {
    this.limit.noteGreeting(caller);
  }

  /** A connection counts until its last message is handled, even if its socket is gone. */
  release(caller: AcceptedConnection): void {
    this.limit.remove(caller);
    this.callers.delete(caller);
    this.refused.delete(caller);
    if (this.callers.size === 0) this.onEmpty?.();
  }

  destroyAll(): void {
    for (const caller of this.callers) caller.destroy();
  }

  /** `othersGoOn` is for a cluster, in which players can resume. */
  async close(reason: string, othersGoOn = false): Promise<void> {
    this.othersGoOn = othersGoOn;
    this.closeReason = reason;
    const allGone = new Promise<void>((resolve) => {
      this.onEmpty = resolve;
      if (this.callers.size === 0) resolve();
    });
    // Newest first, so that a gathered link's players go before the link that carries their `bye`.
    for (const caller of [...this.callers].reverse())
      caller[othersGoOn && caller.dismiss ? "dismiss" : "bye"]?.(reason);
    const cancelFarewell = this.context.clock.after(FAREWELL_MS, () => this.destroyAll());
    await allGone;
    cancelFarewell();
  }
}
