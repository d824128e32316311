import type { Greeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import { CLOSING_CODES, type Ending, type Settling } from "../../protocol/session.ts";
import type { WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { Connection, type ConnectionEvents } from "../connection/connection.ts";
import type { Source } from "../connection/fairness/sources.ts";
import type { Cancel } from "../core/clock.ts";
import type { AcceptedConnection, ConnectionInfo, ConnectionRegistry } from "../transport/connection-registry.ts";
import type { ListenerContext } from "../transport/listener-context.ts";

/** How long replies are still delivered to a player that has closed its sending side (ROUTE-14). */
export const LINGER_MS = 2000;

/** A player whose server is this process, while its game is another program. */
export abstract class ProxiedPlayer implements ConnectionEvents, AcceptedConnection {
  readonly connection: Connection;
  readonly source: Source;
  protected readonly context: ListenerContext;
  protected readonly info: ConnectionInfo;
  private readonly registry: ConnectionRegistry;
  private cancelPause: Cancel | undefined;
  private name: string | undefined;

  constructor(registry: ConnectionRegistry, carrier: Carrier, info: ConnectionInfo) {
    this.registry = registry;
    this.context = registry.context;
    this.info = info;
    this.source = registry.sourceOf(info.address);
    this.connection = new Connection(registry.context, carrier, info.encoding, this, info.deadline, this.source);
  }

  get ownBytes(): number {
    return this.connection.ownBytes;
  }

  get sharedBytes(): number {
    return this.connection.sharedBytes;
  }

  giveWay(): void {
    this.connection.giveWay();
  }

  evict(reason: string): boolean {
    this.connection.evict("refused", reason);
    return true;
  }

  /** Must go on to `welcome` or `refuse`, now or later. */
  protected abstract admit(greeting: Greeting): void;
  abstract deliver(message: Message): void;
  abstract settle(before: Settling): void;
  /** The connection has ended, whether or not the player was admitted. */
  protected abstract left(reason: string): void;

  get isClosed(): boolean {
    return this.connection.session.state === "closed";
  }

  greeted(greeting: Greeting): void {
    this.registry.noteGreeting(this);
    // ROUTE-15
    if (greeting.options.has("gather")) this.refuse("only a game's own server takes a gathered link, and this is none");
    else this.admit(greeting);
  }

  refuse(reason: string): void {
    this.connection.session.fail("refused", reason);
  }

  bye(reason: string): void {
    this.connection.session.bye(reason);
  }

  destroy(): void {
    this.connection.destroy();
    // It can be held for a program that will never read.
    this.connection.session.abandon();
  }

  /** Acts on the game's message if that ends the connection, and returns whether it does. */
  endsWith({ name, values }: Message): boolean {
    const [first, explanation] = values as [string, string];
    const isRefusal = name === "error" && (CLOSING_CODES.includes(first) || !this.connection.isOpen);
    if (isRefusal) this.connection.session.fail(first, explanation);
    else if (name === "bye") this.bye(first);
    return isRefusal || name === "bye";
  }

  fault({ code, message }: WireError): void {
    this.context.log({ level: "debug", message: `${this.label} sent a fault: ${code}: ${message}` });
  }

  closed({ reason, error }: Ending): void {
    const why = (error === undefined ? reason : `${error.code}: ${reason}`).slice(0, 200);
    const [level, event] = this.name === undefined ? (["debug", "did not join"] as const) : (["info", "left"] as const);
    this.context.log({ level, message: `${this.label} ${event}${why && `: ${why}`}` });
    this.cancelPause?.();
    this.left(reason);
  }

  released(): void {
    this.registry.release(this);
  }

  /** Sends `olleh`. `onOpen` runs before any other message of the player is handled. */
  protected welcome(name: string, greeting: Greeting, onOpen: () => void = () => {}): void {
    this.name = name;
    this.context.log({ level: "info", message: `${name} joined from ${this.place}` });
    this.connection.accept(greeting, onOpen);
  }

  /** Handles nothing of this player for a while, and after that first runs `then`. */
  protected pause(milliseconds: number, then = (): void => {}): void {
    this.connection.hold();
    this.cancelPause = this.context.clock.after(milliseconds, () => this.connection.releaseAfter(then));
  }

  private get place(): string {
    return this.info.address ?? "a local socket";
  }

  private get label(): string {
    return this.name ?? `a client at ${this.place}`;
  }
}
