// Finds out who sent an HTTP request that may have come through reverse proxies (CAR-20).

import type { IncomingMessage } from "node:http";
import { BlockList, isIP, isIPv4 } from "node:net";
import type { TLSSocket } from "node:tls";
import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import { parseAddress, plainAddress } from "../ip-address.ts";
import type { ListenOptions } from "../listener.ts";

/** The client of an HTTP request. Behind a trusted proxy, these are the values that the proxy has seen. */
export interface HttpClient {
  /** The client's IP address. It is undefined on a local socket. */
  readonly address: string | undefined;
  /** The host and port that the client has asked for. */
  readonly host: string | undefined;
  /** Whether the client is known to use TLS. */
  readonly isSecure: boolean;
  /** Whether a trusted proxy has passed the request on. */
  readonly isForwarded: boolean;
  /** The start of the path that a trusted proxy says it has removed. */
  readonly prefix?: string | undefined;
}

/** Whether an address is a trusted proxy's. `hop` is 0 for the socket's peer, 1 for that peer's client, and so on. */
export type ProxyCheck = (address: string | undefined, hop: number) => boolean;

const NAMED_RANGES = new Map([
  ["loopback", ["127.0.0.0/8", "::1"]],
  ["private", ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"]],
]);
const FORMS = '"loopback", "private", an IP address, a range such as 10.0.0.0/8, or the number of proxies';

/** Makes the check for the option `trustProxy`. Throws a `TypeError` with the code `invalid-argument` for a bad one. */
export function createProxyCheck(option: ListenOptions["trustProxy"]): ProxyCheck {
  if (option === undefined || option === false) return () => false;
  if (typeof option === "number" && Number.isInteger(option) && option >= 0) return (_address, hop) => hop < option;
  const entries = [option].flat().flatMap((entry) => {
    if (typeof entry !== "string") throw invalidArgument(`trustProxy takes ${FORMS}, but got ${describeValue(entry)}`);
    return entry.split(",").map((part) => part.trim());
  });
  const trusted = new BlockList();
  for (const range of entries.flatMap((entry) => NAMED_RANGES.get(entry) ?? entry)) addRange(trusted, range);
  const trustsLocalSockets = entries.includes("loopback");
  return (address) => (address === undefined ? trustsLocalSockets : trusted.check(address, familyOf(address)));
}

function addRange(list: BlockList, range: string): void {
  const [, address = "", bits] = /^([^/%]*)(?:\/(\d+))?$/.exec(range) ?? [];
  const maxBits = isIPv4(address) ? 32 : 128;
  if (isIP(address) === 0 || Number(bits) > maxBits)
    throw invalidArgument(`${describeValue(range)} does not name a proxy: write ${FORMS}`);
  list.addSubnet(address, Number(bits ?? maxBits), familyOf(address));
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIPv4(address) ? "ipv4" : "ipv6";
}

/**
 * Returns a request's client. Each proxy appends its own peer to `X-Forwarded-For`, so the list is read from its end,
 * for as long as the writer of the entry is trusted. The client can have forged all the entries before that.
 *
 * `Forwarded` and `X-Real-IP` are never read. A proxy passes on the headers that it does not set itself, so a client
 * could choose its address with whichever of them its proxy does not use.
 */
export function clientOf({ headers, socket }: IncomingMessage, isProxy: ProxyCheck): HttpClient {
  let address = plainAddress(socket.remoteAddress);
  const isSecure = (socket as TLSSocket).encrypted === true;
  const forwardedFor = headers["x-forwarded-for"];
  // A TCP socket that has been reset has no address either, and must not pass for a local socket.
  const isPeerKnown = address !== undefined || socket.localPort === undefined;
  if (forwardedFor === undefined || !isPeerKnown || !isProxy(address, 0))
    return { address, host: headers.host, isSecure, isForwarded: false };

  for (const [hop, entry] of String(forwardedFor).split(",").reverse().entries()) {
    const earlier = parseAddress(entry.trim());
    if (earlier === undefined) break;
    address = earlier;
    if (!isProxy(address, hop + 1)) break;
  }
  const firstOf = (name: string): string | undefined => headers[name]?.toString().split(",")[0]?.trim();
  return {
    address,
    host: firstOf("x-forwarded-host") ?? headers.host,
    isSecure: /^(https|wss)$/i.test(firstOf("x-forwarded-proto") ?? (isSecure ? "https" : "")),
    isForwarded: true,
    prefix: firstOf("x-forwarded-prefix"),
  };
}
