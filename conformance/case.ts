import type { Variant } from "./variant.ts";

/**
 * One conformance test: a short script that cites the requirements it checks. A case passes by returning, and fails by
 * throwing a `Violation`. The `Context` comes from the subject, and lets the case open connections or start programs.
 */
export interface Case<Context> {
  /** The id has the form `group/name`. Users list ids in their known-failures files, so an id never changes. */
  readonly id: string;
  readonly title: string;
  readonly requirements: readonly string[];
  /** Selects the variants that the case runs on, usually with one of the predicates below. The default is all. */
  readonly on?: (variant: Variant) => boolean;
  /** True if the case waits for one of the standard's timers, or transfers many megabytes. */
  readonly isSlow?: boolean;
  run(context: Context): Promise<void>;
}

export const text = ({ encoding }: Variant): boolean => encoding === "text";
export const binary = ({ encoding }: Variant): boolean => encoding === "binary";
export const stream = ({ carrier }: Variant): boolean => carrier === "stream";
export const datagram = ({ carrier }: Variant): boolean => carrier === "datagram";
export const webSocket = ({ carrier }: Variant): boolean => carrier === "websocket";
export const notWebSocket = (variant: Variant): boolean => !webSocket(variant);

/** Combines predicates on variants into one that requires all of them. */
export function all(...conditions: ((variant: Variant) => boolean)[]): (variant: Variant) => boolean {
  return (variant) => conditions.every((holds) => holds(variant));
}
