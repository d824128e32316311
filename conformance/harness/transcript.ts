import { printable } from "../../sdk/core/printable.ts";
import { count, describeBytes } from "../wire/describe.ts";
import type { Encoding } from "../wire/message.ts";
import type { Secrets } from "./secrets.ts";

/** One step of what was exchanged in a case. */
export interface ExchangeStep {
  /** Milliseconds since the case began. */
  readonly atMs: number;
  /** The connection's label, such as `connection 2`. It is empty for the first connection. */
  readonly connection: string;
  /** The direction, from the runner's side. A `note` is a remark by the runner. */
  readonly kind: "sent" | "received" | "note";
  /** One line for a person, safe to print: text in quotes with escapes, and binary in hexadecimal. */
  readonly shown: string;
  /** The first 2,048 bytes in hexadecimal. It is empty for a note. */
  readonly hex: string;
}

interface Entry extends Pick<ExchangeStep, "atMs" | "connection" | "kind"> {
  readonly bytes: Uint8Array;
  /** Formats the step. Most cases pass, so this is delayed until the text is needed. */
  readonly show: () => string;
  /** For a note that summarises messages, the number of messages with each name. */
  readonly folded?: Map<string, number>;
}

const KEPT_STEPS = 30;
const KEPT_BYTES = 2048;
const NO_BYTES = new Uint8Array();

/** Keeps the last steps of an attempt, which a report shows with each violation. */
export class Transcript {
  private readonly startedAt = performance.now();
  private entries: Entry[] = [];
  private dropped = 0;
  private readonly secrets: Secrets;

  constructor(secrets: Secrets) {
    this.secrets = secrets;
  }

  bytes(connection: string, kind: "sent" | "received", bytes: Uint8Array, as: Encoding, annotate?: () => string): void {
    const open = this.secrets.maskBytes(bytes);
    const isAnnotated = annotate !== undefined && Buffer.compare(open, bytes) === 0;
    const show = (): string => describeBytes(open, as) + (isAnnotated ? `  = ${annotate()}` : "");
    this.add({ connection, kind, bytes: open, show });
  }

  /** Records a line of JSON to or from a codec's adapter, which is readable without quoting. */
  line(kind: "sent" | "received", json: string): void {
    this.add({ connection: "", kind, bytes: Buffer.from(json), show: () => printable(json.slice(0, 400)) });
  }

  note(connection: string, text: string): void {
    this.add({ connection, kind: "note", bytes: NO_BYTES, show: () => text });
  }

  /** Counts an irrelevant message in a summary, so that a busy scene does not push the relevant steps out. */
  fold(connection: string, name: string): void {
    const last = this.entries.at(-1);
    const folded = (last?.connection === connection && last.folded) || new Map<string, number>();
    folded.set(name, (folded.get(name) ?? 0) + 1);
    if (folded === last?.folded) return;
    const show = (): string => {
      const total = [...folded.values()].reduce((sum, amount) => sum + amount);
      const names = [...folded.keys()].slice(0, 4).join(", ");
      return `${count(total, "other message")}: ${names}${folded.size > 4 ? ", ..." : ""}`;
    };
    this.add({ connection, kind: "note", bytes: NO_BYTES, show, folded });
  }

  /** Discards the steps so far, because they belong to a part of the case that has already been checked. */
  cut(): void {
    this.dropped += this.entries.length;
    this.entries = [];
  }

  steps(): ExchangeStep[] {
    const steps = this.entries.map(({ atMs, connection, kind, bytes, show }) => {
      return { atMs, connection, kind, shown: show(), hex: Buffer.from(bytes.subarray(0, KEPT_BYTES)).toString("hex") };
    });
    const earlier = {
      atMs: 0,
      connection: "",
      kind: "note" as const,
      shown: count(this.dropped, "earlier step"),
      hex: "",
    };
    return this.dropped === 0 ? steps : [earlier, ...steps];
  }

  private add(entry: Omit<Entry, "atMs">): void {
    this.entries.push({ ...entry, atMs: Math.round(performance.now() - this.startedAt) });
    this.dropped += this.entries.splice(0, this.entries.length - KEPT_STEPS).length;
  }
}
