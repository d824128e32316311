import { createHmac, randomBytes } from "node:crypto";
import type { Encoding } from "../../protocol/codec.ts";
import type { DatagramConnection } from "../../protocol/datagram/connection.ts";
import { DatagramListener, type SocketAddress } from "../../protocol/datagram/listener.ts";
import { MAX_PACKET_BYTES } from "../../protocol/datagram/packet.ts";
import { DatagramCarrier } from "../connection/carriers/datagram-carrier.ts";
import { type ConnectionRegistry, FULL, MAX_REFUSING, type PlainCheck, REFUSAL_MS } from "./connection-registry.ts";
import { plainAddress } from "./ip-address.ts";

/** The part of a `ConnectionRegistry` that takes new carriers. A test server supplies its own. */
export type CarrierAcceptor = Pick<ConnectionRegistry, "context" | "makeSpaceFor" | "accept">;

/**
 * Turns the datagrams of one UDP port into a carrier for each client, and gives new carriers to the registry. It knows
 * no socket, so real and simulated networks share it.
 */
export class DatagramAcceptor {
  private readonly registry: CarrierAcceptor;
  private readonly listener: DatagramListener;
  private readonly carriers = new Map<DatagramConnection, DatagramCarrier>();
  private readonly refusalOfPlain: PlainCheck | undefined;
  /** How many of the connections exist only to be told that they are refused. */
  private refusing = 0;
  private isClosed = false;

  constructor(
    registry: CarrierAcceptor,
    transmit: (datagram: Uint8Array, to: SocketAddress) => void,
    refusalOfPlain?: PlainCheck,
  ) {
    this.refusalOfPlain = refusalOfPlain;
    const key = randomBytes(32);
    this.registry = registry;
    this.listener = new DatagramListener({
      transmit,
      sign: (text) => createHmac("sha256", key).update(text).digest(),
      accept: (connection, from, encoding) => this.accept(connection, from, encoding),
    });
  }

  receive(datagram: Uint8Array, from: SocketAddress): void {
    if (this.isClosed) return;
    const connection = this.listener.receive(datagram, from, this.registry.context.clock.now());
    if (connection === undefined) return;
    this.registry.context.memory.noteGrowth(MAX_PACKET_BYTES);
    this.carriers.get(connection)?.flushSoon();
  }

  /** Drops the connections that are left. */
  close(): void {
    this.isClosed = true;
    for (const carrier of this.carriers.values()) carrier.destroy();
  }

  private accept(connection: DatagramConnection, from: SocketAddress, encoding: Encoding): DatagramCarrier | undefined {
    const { clock, limits } = this.registry.context;
    const address = plainAddress(from.address);
    const refusal = this.refusalOfPlain?.(address) ?? (this.registry.makeSpaceFor(address) ? undefined : FULL);
    const isRefused = refusal !== undefined;
    if (isRefused && this.refusing >= MAX_REFUSING) return undefined;
    if (isRefused) this.refusing++;
    const cancelTimer = isRefused ? clock.after(REFUSAL_MS, () => carrier.destroy()) : undefined;
    const carrier = new DatagramCarrier(connection, clock, () => {
      this.carriers.delete(connection);
      if (isRefused) this.refusing--;
      cancelTimer?.();
    });
    this.carriers.set(connection, carrier);
    const deadline = clock.now() + limits.greetingMs;
    this.registry.accept(carrier, { encoding, deadline, address, refusal });
    return carrier;
  }
}
