import type { SocketAddress } from "../../protocol/datagram/listener.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import type { ConnectionInfo } from "./connection-info.ts";
import type { Direction } from "./tap.ts";

export type ForwardDatagram = (datagram: Uint8Array, peer: SocketAddress) => void;

/** Stands between a listener's sockets and its connections. A proxy has one to simulate a bad network, or to trace. */
export interface Interceptor {
  /** Returns the carrier to use in place of a new stream or WebSocket. */
  stream(carrier: Carrier, info: Pick<ConnectionInfo, "encoding" | "address">): Carrier;
  /** Returns the function to use in place of `forward`, for one direction of the UDP port. */
  datagrams(forward: ForwardDatagram, direction: Direction): ForwardDatagram;
  close(): void;
}
