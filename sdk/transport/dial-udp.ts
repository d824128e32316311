import { randomBytes } from "node:crypto";
import { lookup } from "node:dns/promises";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { DatagramDialer } from "../connection/carriers/datagram-dialer.ts";
import { systemClock } from "../core/clock.ts";
import type { Target } from "../core/url.ts";
import { ignore } from "./socket-carrier.ts";
import type { Tap } from "./tap.ts";
import { UdpSocket } from "./udp-socket.ts";

type OnOpen = (carrier: Carrier) => void;

/** How long one of a host name's addresses may stay silent before the next is tried. */
const ATTEMPT_MS = 1500;
/** The errors that a send gives once this machine has lost the socket's local address, as after a change of network. */
const ADDRESS_LOST = ["ENETUNREACH", "EADDRNOTAVAIL", "EINVAL"];

/**
 * Opens a client's UDP carrier. It tries the host name's addresses in turn, since `localhost` can be ::1 for a server
 * on 127.0.0.1.
 */
export async function dialUdp(target: Target, signal: AbortSignal, onOpen: OnOpen, tap?: Tap): Promise<void> {
  const addresses = await lookup(target.host, { all: true });
  for (const [index, { address }] of addresses.entries()) {
    const isLast = index === addresses.length - 1;
    const attempt = new AbortController();
    const cancelTimer = isLast ? ignore : systemClock.after(ATTEMPT_MS, () => attempt.abort());
    try {
      return await dialAddress(target, address, AbortSignal.any([signal, attempt.signal]), onOpen, tap);
    } catch (error) {
      if (isLast || signal.aborted) throw error;
    } finally {
      cancelTimer();
    }
  }
}

async function dialAddress(
  { port, encoding }: Target,
  address: string,
  signal: AbortSignal,
  onOpen: OnOpen,
  tap: Tap | undefined,
): Promise<void> {
  let dialer: DatagramDialer | undefined;
  let state: "steady" | "moving" | "closed" = "steady";

  async function openSocket(): Promise<UdpSocket> {
    const opening = new UdpSocket(address, receive, { onError });
    await opening.connect({ address, port }).catch(async (error) => {
      await opening.close();
      throw error;
    });
    return opening;
  }

  function receive(datagram: Uint8Array): void {
    tap?.datagram("received", datagram);
    dialer?.receive(datagram);
  }

  function onError(error: NodeJS.ErrnoException): void {
    if (error.code === "ECONNREFUSED") dialer?.unreachable(error);
    else if (ADDRESS_LOST.includes(error.code ?? "") && dialer !== undefined && state === "steady") void move();
  }

  /**
   * Replaces the socket with one on the machine's new address. If there is no network yet, the next send fails and
   * causes another try.
   */
  async function move(): Promise<void> {
    state = "moving";
    const next = await openSocket().catch(() => undefined);
    if (state !== "moving") return next?.close();
    state = "steady";
    if (next !== undefined) void socket.close();
    socket = next ?? socket;
  }

  let socket = await openSocket();
  dialer = new DatagramDialer({
    id: randomBytes(8).toString("hex"),
    encoding,
    clock: systemClock,
    signal,
    transmit: (datagram) => {
      tap?.datagram("sent", datagram);
      socket.send(datagram);
    },
    onOpen,
    onClosed: () => {
      state = "closed";
      void socket.close();
    },
  });
  await dialer.opened;
}
