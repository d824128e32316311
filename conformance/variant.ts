// The six variants (two encodings on three kinds of carrier), and how they relate to URLs.
import { invalidArgument } from "../protocol/errors.ts";
import type { Target } from "../sdk/core/url.ts";
import type { Encoding } from "./wire/message.ts";

/** An encoding and a kind of carrier. A stream is TCP, TLS or a local socket. */
export type VariantName = `${"text" | "binary"}/${"stream" | "datagram" | "websocket"}`;

export interface Variant {
  readonly name: VariantName;
  readonly encoding: Encoding;
  readonly carrier: "stream" | "datagram" | "websocket";
}

export const VARIANTS: readonly Variant[] = (["stream", "datagram", "websocket"] as const).flatMap((carrier) =>
  (["text", "binary"] as const).map((encoding) => ({ name: `${encoding}/${carrier}` as const, encoding, carrier })),
);

export function variantNamed(name: string): Variant {
  const found = VARIANTS.find((variant) => variant.name === name);
  if (found !== undefined) return found;
  throw invalidArgument(
    `there is no variant ${name}; choose from ${VARIANTS.map((variant) => variant.name).join(", ")}`,
  );
}

const CARRIERS = { tcp: "stream", unix: "stream", udp: "datagram", websocket: "websocket" };

export function variantOf({ encoding, carrier }: Target): Variant {
  return variantNamed(`${encoding}/${CARRIERS[carrier]}`);
}

/**
 * Returns the address of the same server and room on another variant. The result is undefined if that would lose TLS,
 * or if the target is a local socket and the variant is not a stream.
 */
export function onVariant(target: Target, { encoding, carrier }: Variant): Target | undefined {
  if (target.carrier === "unix" && carrier !== "stream") return undefined;
  if (target.secure && carrier === "datagram") return undefined;
  const scheme = schemeOf(target, encoding, carrier);
  const { hostname, pathname, search } = target.url;
  const label = `${scheme}://${target.carrier === "unix" ? "" : `${hostname}:${target.port}`}${pathname}`;
  return { ...target, label, url: new URL(label + search), encoding, carrier: targetCarrierOf(target, carrier) };
}

function schemeOf(target: Target, encoding: Encoding, carrier: Variant["carrier"]): string {
  if (carrier === "websocket") return target.secure ? "wss" : "ws";
  const base = encoding === "binary" ? "zstar+bin" : "zstar";
  if (carrier === "datagram") return `${base}+udp`;
  if (target.carrier === "unix") return `${base}+unix`;
  return target.secure ? `${base}+tls` : base;
}

function targetCarrierOf(target: Target, carrier: Variant["carrier"]): Target["carrier"] {
  if (carrier === "websocket") return "websocket";
  if (carrier === "datagram") return "udp";
  return target.carrier === "unix" ? "unix" : "tcp";
}
