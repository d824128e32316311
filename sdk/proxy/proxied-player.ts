import type { Greeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import { CLOSING_CODES, type Ending } from "../../protocol/session.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { Connection } from "../connection/connection.ts";
import { AcceptedSession } from "../server/admission/accepted-session.ts";
import type { ConnectionInfo } from "../transport/connection-info.ts";
import type { ConnectionRegistry } from "../transport/connection-registry.ts";
import type { ListenerContext } from "../transport/listener-context.ts";

/** How long a player that has closed only its sending side is still sent the game's replies (ROUTE-14). */
export const LINGER_MS = 2000;

/**
 * A player whose `Session` runs in this process, while its game runs in another program. This process answers the
 * greeting, the pings and the faults. A subclass carries the other messages to the game: `MuxedPlayer` over a gathered
 * link, and `MudPlayer` over telnet.
 */
export abstract class ProxiedPlayer extends AcceptedSession {
  readonly stream: Connection;
  protected readonly registry: ConnectionRegistry;
  protected readonly info: ConnectionInfo;
  protected playerLabel: string | undefined;

  constructor(registry: ConnectionRegistry, carrier: Carrier, info: ConnectionInfo) {
    super();
    this.registry = registry;
    this.info = info;
    const source = registry.sourceOf(info.address);
    this.stream = new Connection(registry.context, carrier, info.encoding, this, info.deadline, source);
  }

  /** Handles the end of the connection, whether or not the player was admitted. */
  protected abstract onLeft(reason: string): void;

  protected get context(): ListenerContext {
    return this.registry.context;
  }

  protected get address(): string | undefined {
    return this.info.address;
  }

  override destroy(): void {
    super.destroy();
    // The session can be on hold for a program that will never read, and would then never notice the close.
    this.stream.session.abandon();
  }

  /**
   * Closes the connection if the game's message is a `bye` or a fatal `error` (ROUTE-8). Returns whether it closed the
   * connection.
   */
  closeIfFinal({ name, values }: Message): boolean {
    if (name === "bye") {
      this.bye(values[0] as string);
      return true;
    }
    if (name !== "error") return false;
    const [code, explanation, detail] = values as [string, string, string?];
    // Before `olleh`, any error is the game's refusal of the player.
    if (this.stream.isOpen && !CLOSING_CODES.includes(code)) return false;
    this.stream.session.fail(code, explanation, detail);
    return true;
  }

  /** A listener that is not configured for a gathered link has to refuse one (ROUTE-15). */
  protected admitGatheredLink(): void {
    this.refuse("only a game's own server takes a gathered link, and this is a proxy");
  }

  /** Sends `olleh`. `onOpen` runs before any other message of the player is handled. */
  protected accept(name: string, olleh: Greeting, onOpen: () => void = () => {}): void {
    this.playerLabel = name;
    this.context.log({ level: "info", message: `${name} joined from ${this.origin}` });
    this.stream.accept(olleh, onOpen);
  }

  protected onClosed({ reason }: Ending, cause: string): void {
    if (this.playerLabel === undefined) {
      this.context.log({ level: "debug", message: this.describeEnd("did not join", cause) });
    } else {
      this.context.log({ level: "info", message: this.describeEnd("left", cause) });
    }
    this.onLeft(reason);
  }
}
