import type { Variant } from "./variant.ts";

/** A short script that cites its requirements. It passes by returning, and fails by throwing a `Violation`. */
export interface Case<Context> {
  /** `group/name`. Users list these in files, so an id never changes. */
  readonly id: string;
  readonly title: string;
  readonly requirements: readonly string[];
  /** The variants that it is for. By default all. */
  readonly on?: (variant: Variant) => boolean;
  /** It has to wait out one of the standard's timers, or to move many megabytes. */
  readonly isSlow?: boolean;
  run(context: Context): Promise<void>;
}

export const text = ({ encoding }: Variant): boolean => encoding === "text";
export const binary = ({ encoding }: Variant): boolean => encoding === "binary";
export const stream = ({ carrier }: Variant): boolean => carrier === "stream";
export const datagram = ({ carrier }: Variant): boolean => carrier === "datagram";
export const webSocket = ({ carrier }: Variant): boolean => carrier === "websocket";
export const notWebSocket = (variant: Variant): boolean => !webSocket(variant);

export function all(...conditions: ((variant: Variant) => boolean)[]): (variant: Variant) => boolean {
  return (variant) => conditions.every((holds) => holds(variant));
}
