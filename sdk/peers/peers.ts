// Messaging between peers over UDP, for games that have no server. envelope.ts has the format of a datagram, and
// multicast.ts finds peers on the local network.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { invalidArgument } from "../../protocol/errors.ts";
import { MAX_PORT, type Message } from "../../protocol/message.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import { checkOptions } from "../core/options.ts";
import { messageOf } from "../core/printable.ts";
import { DEFAULT_PORT } from "../core/url.ts";
import { deriveKey, pack, unpack } from "./envelope.ts";
import { Multicast } from "./multicast.ts";

/** Options of {@link openPeers}. */
export interface PeersOptions {
  /**
   * The IPv4 address to listen on. The default is 127.0.0.1, or 0.0.0.0 (all network interfaces) if `discover` is set
   * or a seed is on another machine.
   */
  host?: string;
  /** The UDP port to listen on. The default is 7777, and 0 picks a free port. */
  port?: number;
  /** Peers that get every announcement, each as `host:port`. */
  seeds?: readonly string[];
  /** Also sends and receives announcements by multicast on the local network. */
  discover?: boolean;
  /** A shared secret. Every datagram is then encrypted and authenticated, and peers without the secret are ignored. */
  secret?: string;
  /**
   * Called with the messages of one datagram and the `address:port` to answer to. Only the encoding of the messages has
   * been checked, so validate their names and values.
   */
  onMessages(messages: Message[], from: string): void;
  /**
   * Called when a received datagram is dropped, or an address cannot be sent to. It is called once for each address and
   * cause, and at most 64 times in all.
   */
  onTrouble?(cause: string, address: string): void;
}

/** A UDP port for talking to other peers. There are no connections, acknowledgements or retransmissions. */
export interface Peers {
  /** The address that this peer listens on. */
  readonly host: string;
  /** The port that this peer listens on. */
  readonly port: number;
  /**
   * Sends messages in one datagram, which arrives whole or not at all. Keep them within 1,100 bytes.
   *
   * @throws A `TypeError` with the code `invalid-argument` if `to` is not of the form `host:port`.
   */
  send(to: string, messages: readonly Message[]): void;
  /** Sends one datagram to every seed and, with `discover`, to the local network, where the sender receives it too. */
  announce(messages: readonly Message[]): void;
  /** Waits for pending datagrams to be sent, and resolves when the port is free. */
  close(): Promise<void>;
}

const MAX_TROUBLES = 64;

export function parseAddress(text: string): { host: string; port: number } {
  const [, host, port] = /^([\w.-]{1,253}):(\d{1,5})$/.exec(text) ?? [];
  if (host === undefined || Number(port) < 1 || Number(port) > MAX_PORT)
    throw invalidArgument(
      `${excerpt(String(text))} is not a peer's address: give a name or an IPv4 address and a port, as in 192.168.1.20:7777`,
    );
  return { host, port: Number(port) };
}

/**
 * Opens a UDP port for a game that has no server.
 *
 * @throws A `TypeError` with the code `invalid-argument` for an unknown option, a bad seed or an empty secret.
 * @throws The error of Node.js, with a code such as `EADDRINUSE`, if the port cannot be opened.
 *
 * @example
 * ```ts
 * const peers = await openPeers({
 *   seeds: ["127.0.0.1:7778"],
 *   onMessages: (messages, from) => console.log(from, messages),
 * });
 * peers.announce([{ address: 0, port: 0, name: "game.here", signature: "s", values: ["Ada"] }]);
 * ```
 */
export async function openPeers(options: PeersOptions): Promise<Peers> {
  checkOptions("openPeers", options, {
    host: true,
    port: true,
    seeds: true,
    discover: true,
    secret: true,
    onMessages: true,
    onTrouble: true,
  });
  const { port = DEFAULT_PORT, seeds = [], discover, secret, onMessages, onTrouble } = options;
  if (secret === "") throw invalidArgument("the secret is empty");
  const defaultHost = defaultHostOf(options);
  const key = secret === undefined ? undefined : await deriveKey(secret);
  const socket = createSocket("udp4");
  const reportedTroubles = new Set<string>();
  const pendingSends = new Set<Promise<void>>();
  let closing: Promise<void> | undefined;

  const reportTrouble = (cause: string, address: string): void => {
    const trouble = `${address} ${cause}`;
    if (reportedTroubles.size >= MAX_TROUBLES || reportedTroubles.has(trouble)) return;
    reportedTroubles.add(trouble);
    onTrouble?.(cause, address);
  };
  const receive = (datagram: Uint8Array, from: { address: string; port: number }): void => {
    const address = `${from.address}:${from.port}`;
    let messages: Message[] = [];
    try {
      messages = unpack(datagram, key);
    } catch (error) {
      reportTrouble(messageOf(error), address);
    }
    if (messages.length > 0 && from.port > 0 && closing === undefined) onMessages(messages, address);
  };
  const sendDatagram = (datagram: Uint8Array, to: string): void => {
    const address = parseAddress(to);
    if (closing !== undefined) return;
    if (socket.address().address.startsWith("127.") && /^(?!127\.)[\d.]+$/.test(address.host))
      reportTrouble("it is on another machine, and this peer's host is loopback", to);
    const sent = new Promise<void>((resolve) => {
      socket.send(datagram, address.port, address.host, (error) => {
        if (error && seeds.includes(to))
          reportTrouble(`it cannot be sent to (${(error as NodeJS.ErrnoException).code})`, to);
        pendingSends.delete(sent);
        resolve();
      });
    });
    pendingSends.add(sent);
  };

  let multicast: Multicast | undefined;
  try {
    await once(socket.on("message", receive).bind(port, options.host ?? defaultHost), "listening");
    multicast = discover ? await Multicast.open(socket, socket.address().address, receive) : undefined;
  } catch (error) {
    socket.close();
    throw error;
  }
  // Windows raises an error on this socket when a datagram reaches a closed port, which is no reason to stop.
  socket.on("error", () => {});

  return {
    host: socket.address().address,
    port: socket.address().port,
    send: (to, messages) => sendDatagram(pack(messages, key), to),
    announce(messages) {
      const datagram = pack(messages, key);
      for (const seed of seeds) sendDatagram(datagram, seed);
      if (closing === undefined) multicast?.announce(datagram);
    },
    close() {
      closing ??= Promise.all([...pendingSends, multicast?.close()]).then(
        () => new Promise((closed) => socket.close(closed)),
      );
      return closing;
    },
  };
}

/**
 * Chooses the address to listen on: loopback, unless the options need another machine. A bad seed throws.
 *
 * @internal
 */
export function defaultHostOf({ seeds = [], discover }: Pick<PeersOptions, "seeds" | "discover">): string {
  const isLocal = seeds.map(parseAddress).every((seed) => /^(localhost$|127\.)/i.test(seed.host)) && !discover;
  return isLocal ? "127.0.0.1" : "0.0.0.0";
}
