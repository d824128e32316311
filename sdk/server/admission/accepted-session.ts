import type { Greeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Ending, Settling } from "../../../protocol/session.ts";
import { truncate } from "../../../protocol/truncate.ts";
import type { WireError } from "../../../protocol/wire-error.ts";
import { Connection, type ConnectionEvents } from "../../connection/connection.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import type { HoldReason } from "../../connection/holds.ts";
import { isProgram, KEEP_ALIVE_PING } from "../../connection/keep-alive.ts";
import { type Cancel, MAX_DELAY } from "../../core/clock.ts";
import type { Refusal } from "../../core/refusal.ts";
import type { ConnectionInfo } from "../../transport/connection-info.ts";
import type { AcceptedConnection, ConnectionRegistry } from "../../transport/connection-registry.ts";
import { applyBasePath } from "../../transport/http/base-path.ts";
import type { PlayerStream } from "./player-stream.ts";

/** The log shows at most this many characters of a closing reason, because the client chooses that text. */
const MAX_LOGGED_REASON = 200;

/**
 * The lifecycle of one client that a listener has accepted and whose session it runs: the client greets, is admitted or
 * refused, sends messages, and closes. Its `stream` reports those events. The `ConnectionRegistry` counts the client,
 * and closes it when a limit is reached or the listener stops.
 *
 * A game server extends this class as `PlayerConnection`, and the proxies extend it as `ProxiedPlayer`.
 */
export abstract class AcceptedSession implements ConnectionEvents, AcceptedConnection {
  abstract readonly stream: PlayerStream;
  protected abstract readonly registry: ConnectionRegistry;
  protected abstract readonly info: Partial<ConnectionInfo>;
  /** The client's IP address. A Unix socket has none. */
  protected abstract readonly address: string | undefined;
  /** What the log calls the player. It is undefined until the client has been admitted. */
  protected abstract readonly playerLabel: string | undefined;
  /** Whether the client has greeted as a program does, and so can be sent pings. */
  protected isProgram = false;
  private cancelPause: Cancel | undefined;

  /** Handles a player's greeting. It must accept or refuse the client, now or later. */
  protected abstract admit(greeting: Greeting): void;
  /** Handles the greeting of a proxy that asks for a gathered link (spec/routing.md). */
  protected abstract admitGatheredLink(greeting: Greeting): void;
  abstract deliver(message: Message): void;
  abstract settle(before: Settling): void;
  /** Handles the end of the session, whether or not the client was admitted. `cause` describes the end for the log. */
  protected abstract onClosed(ending: Ending, cause: string): void;

  get isClosed(): boolean {
    return this.stream.session.state === "closed";
  }

  /** Says where the client has connected from, for the log. */
  get origin(): string {
    return this.address ?? "a local socket";
  }

  // What the registry and its memory budget call

  get source(): Source {
    return this.stream.source;
  }

  get ownBytes(): number {
    return this.stream.ownBytes;
  }

  get sharedBytes(): number {
    return this.stream.sharedBytes;
  }

  evictForMemory(): void {
    this.stream.evictForMemory();
  }

  evict(reason: string): boolean {
    this.stream.evict("refused", reason);
    return true;
  }

  refuse(reason: string | Refusal): void {
    if (typeof reason === "string") this.stream.session.fail("refused", reason);
    else this.stream.session.fail("refused", reason.message, reason.code === "refused" ? undefined : reason.code);
  }

  bye(reason: string): void {
    this.stream.session.bye(reason);
  }

  destroy(): void {
    this.stream.destroy();
  }

  /** A player on a gathered link has no connection of its own here, so its proxy keeps it alive. */
  keepAlive(): void {
    this.stream.keepAlive?.(this.isProgram ? KEEP_ALIVE_PING : undefined);
  }

  // The stream's events

  greeted(given: Greeting): void {
    const { greeting, basePath } = applyBasePath(given, this.info.paths);
    if (this.stream instanceof Connection) this.stream.basePath = basePath;
    this.registry.noteGreeting(this);
    this.isProgram = isProgram(this.stream.encoding, greeting);
    if (greeting.options.has("gather")) this.admitGatheredLink(greeting);
    else this.admit(greeting);
  }

  fault({ code, message }: WireError): void {
    this.registry.context.log({ level: "debug", message: `${this.label} sent a fault: ${code}: ${message}` });
  }

  closed(ending: Ending): void {
    const { reason, error } = ending;
    this.cancelPause?.();
    if (error?.code === "too-slow" || error?.code === "timeout") this.logHolds(error.code);
    this.onClosed(ending, error === undefined ? reason : `${error.code}: ${reason}`);
  }

  released(): void {
    this.registry.release(this);
  }

  // For subclasses

  /** What the log calls this client. */
  protected get label(): string {
    return this.playerLabel ?? `a client at ${this.origin}`;
  }

  /** Makes a line for the log, such as "ada left: bedtime". */
  protected describeEnd(event: string, cause: string): string {
    return cause === "" ? `${this.label} ${event}` : `${this.label} ${event}: ${truncate(cause, MAX_LOGGED_REASON)}`;
  }

  /** Stops handling the client's messages for a while. Afterwards, `task` runs before the next message is handled. */
  protected pause(reason: HoldReason, milliseconds: number, task = (): void => {}): void {
    const { clock } = this.registry.context;
    this.stream.hold(reason);
    this.cancelPause = clock.after(Math.min(MAX_DELAY, milliseconds), () => this.stream.releaseAfter(reason, task));
  }

  /** A client that is closed for being slow may have been kept waiting by the server, so the log says what held it. */
  private logHolds(code: string): void {
    const { heldBy } = this.stream;
    if (heldBy.length === 0) return;
    const message = `${this.label} was closed with ${code} while held by: ${heldBy.join(", ")}`;
    this.registry.context.log({ level: "debug", message });
  }
}
