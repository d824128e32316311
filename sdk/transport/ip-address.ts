import { isIPv4, isIPv6, SocketAddress } from "node:net";

/**
 * Returns an IPv4 address in its plain form. A socket that listens on `::` reports an IPv4 client as `::ffff:192.0.2.1`,
 * which would not match a list of bans. Any other address is returned as it is.
 */
export function plainAddress<Address extends string | undefined>(address: Address): Address {
  return (address?.startsWith("::ffff:") && address.includes(".") ? address.slice(7) : address) as Address;
}

/**
 * Reads an IP address that a proxy has written, with or without a port. Returns it as a socket would report it, so that
 * one address has one spelling. Returns undefined for any other text.
 */
export function parseAddress(text: string): string | undefined {
  const [, bracketed, withPort] = /^(?:\[(.*)\](?::\d+)?|([\d.]+):\d+)$/.exec(text) ?? [];
  const address = bracketed ?? withPort ?? text;
  if (isIPv4(address)) return address;
  const withoutZone = address.replace(/%.*/s, "");
  if (!isIPv6(withoutZone)) return undefined;
  return plainAddress(new SocketAddress({ address: withoutZone, family: "ipv6" }).address);
}
