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
  /** The IPv4 address to listen on. By default every address with `discover` or a seed elsewhere, and otherwise 127.0.0.1. */
  host?: string;
  /** For UDP. 7777 by default, and 0 picks a free one. */
  port?: number;
  /** Peers that get every announcement, each as `host:port`. */
  seeds?: readonly string[];
  /** Also announces, and hears announcements, by multicast on the local network. */
  discover?: boolean;
  /** With one, every datagram is encrypted and signed, and only peers with the same one are heard. */
  secret?: string;
  /** Gets the messages of one datagram, unchecked but for their form, and the `address:port` to answer to. */
  onMessages(messages: Message[], from: string): void;
  /** Hears why a datagram was dropped, or why a seed cannot be sent to. It is called once for each address and cause. */
  onTrouble?(cause: string, address: string): void;
}

/** A UDP port among equals. Nothing is acknowledged or repeated, and there are no connections. */
export interface Peers {
  /** The address that it listens on. */
  readonly host: string;
  /** The port that it listens on. */
  readonly port: number;
  /** Sends messages in one datagram, which arrives whole or not at all. Keep them within 1,100 bytes. */
  send(to: string, messages: readonly Message[]): void;
  /** The same to every seed, and with `discover` to the local network, where the sender hears it too. */
  announce(messages: readonly Message[]): void;
  /** Resolves when the port is free, after what was sent has left. */
  close(): Promise<void>;
}

const MAX_TROUBLES = 64;

export function parseAddress(text: string): { host: string; port: number } {
  const [, host, port] = /^([\w.-]{1,253}):(\d{1,5})$/.exec(text) ?? [];
  if (host === undefined || Number(port) < 1 || Number(port) > MAX_PORT)
    throw invalidArgument(
      `${excerpt(String(text))} is no peer's address: give a name or an IPv4 address and a port, as in 192.168.1.20:7777`,
    );
  return { host, port: Number(port) };
}

/** Opens a port for a game that has no server. */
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
  const [reportedTroubles, pendingSends] = [new Set<string>(), new Set<Promise<void>>()];
  let closing: Promise<void> | undefined;

  const reportTrouble = (cause: string, address: string): void => {
    const known = reportedTroubles.size;
    if (known < MAX_TROUBLES && reportedTroubles.add(`${address} ${cause}`).size > known) onTrouble?.(cause, address);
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
  // Windows reports a closed port at the other end as an error here.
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

/** Loopback, unless the options lead to another machine. Throws a `TypeError` for a bad seed. @internal */
export function defaultHostOf({ seeds = [], discover }: Pick<PeersOptions, "seeds" | "discover">): string {
  const isLocal = seeds.map(parseAddress).every((seed) => /^(localhost$|127\.)/i.test(seed.host)) && !discover;
  return isLocal ? "127.0.0.1" : "0.0.0.0";
}
