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

/** The same server and room on another variant. Undefined where that would give up TLS, or a local socket has none. */
export function onVariant(target: Target, { encoding, carrier }: Variant): Target | undefined {
  if (target.carrier === "unix" && carrier !== "stream") return undefined;
  if (target.secure && carrier === "datagram") return undefined;
  const layer = carrier === "datagram" ? "+udp" : target.carrier === "unix" ? "+unix" : target.secure ? "+tls" : "";
  const scheme =
    carrier === "websocket" ? (target.secure ? "wss" : "ws") : `zstar${encoding === "binary" ? "+bin" : ""}${layer}`;
  const { hostname, pathname, search } = target.url;
  const label = `${scheme}://${target.carrier === "unix" ? "" : `${hostname}:${target.port}`}${pathname}`;
  const kind = ({ stream: target.carrier === "unix" ? "unix" : "tcp", datagram: "udp", websocket: carrier } as const)[
    carrier
  ];
  return { ...target, label, url: new URL(label + search), encoding, carrier: kind as Target["carrier"] };
}
