// The standard's core messages and error codes. The runner reads them from spec/, and not from the SDK.
import { readSpec } from "./spec-files.ts";

/** A core message, as spec/catalogue.json defines it. */
export interface Entry {
  readonly name: string;
  readonly signature: string | null;
  readonly code: number | null;
  readonly direction: "client" | "server" | "both";
  readonly required: number;
  readonly group: string;
  readonly fields: readonly { readonly name: string; readonly type: string }[];
  /** The key of a keyed message. `id` is a constant or the name of a field, and `aspect` is null for a removal. */
  readonly key: { readonly family: string; readonly id: string | number; readonly aspect: string | null } | null;
}

export const catalogue: { readonly messages: readonly Entry[]; readonly calls: readonly Entry[] } = JSON.parse(
  readSpec("catalogue.json"),
);

export const entries: ReadonlyMap<string, Entry> = new Map(catalogue.messages.map((entry) => [entry.name, entry]));

/** The error codes after which the sender must always close the connection (CONN-17). */
export const CLOSING_CODES: readonly string[] = ["too-large", "refused", "timeout", "too-slow"];

export const FAULT_CODES: readonly string[] = ["bad-header", "bad-signature", "bad-value", "bad-count", "bad-frame"];
