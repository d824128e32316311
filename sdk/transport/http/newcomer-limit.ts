import type { Socket } from "node:net";
import type { Carrier } from "../../connection/carriers/carrier.ts";
import { type ConnectionRegistry, FULL, MAX_REFUSING, REFUSAL_MS } from "../connection-registry.ts";
import type { WebSocketInfo } from "./websocket-acceptor.ts";

/**
 * Applies the limit on connections to WebSockets whose sockets have not been counted for their clients: those of a
 * shared web server, and those of a reverse proxy. It gives each to the registry, with its deadline or its refusal.
 */
export class NewcomerLimit {
  private readonly registry: ConnectionRegistry;
  /** How many WebSockets are past the limit, and stay only to be told so. */
  private refusing = 0;

  constructor(registry: ConnectionRegistry) {
    this.registry = registry;
  }

  accept(carrier: Carrier, socket: Socket, info: WebSocketInfo): void {
    const { clock, limits } = this.registry.context;
    const deadline = Math.ceil(clock.now() + limits.greetingMs);
    if (this.registry.makeSpaceFor(info.address)) {
      this.registry.accept(carrier, { ...info, deadline });
    } else if (this.refusing >= MAX_REFUSING) {
      carrier.destroy();
    } else {
      this.refusing++;
      const cancelTimer = clock.after(REFUSAL_MS, () => socket.destroy());
      socket.once("close", () => {
        this.refusing--;
        cancelTimer();
      });
      this.registry.accept(carrier, { ...info, deadline, refusal: FULL });
    }
  }
}
