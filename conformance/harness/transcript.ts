import { printable } from "../../sdk/core/printable.ts";
import { count, describeBytes } from "../wire/describe.ts";
import type { Encoding } from "../wire/message.ts";
import type { Secrets } from "./secrets.ts";

/** One step of what was exchanged in a case. */
export interface ExchangeStep {
  /** Since the case began. */
  readonly atMs: number;
  /** Which connection, such as `player 2`. Empty for the first. */
  readonly connection: string;
  /** As the runner saw it. A `note` is its own remark. */
  readonly kind: "sent" | "received" | "note";
  /** One line for a person, safe to print: text in quotes with escapes, and binary in hexadecimal. */
  readonly shown: string;
  /** The first 2,048 bytes. Empty in a note. */
  readonly hex: string;
}

interface Entry extends Pick<ExchangeStep, "atMs" | "connection" | "kind"> {
  readonly bytes: Uint8Array;
  /** Put off until it is needed, since most cases pass. */
  readonly show: () => string;
  /** How many messages of each name this note stands for. */
  readonly folded?: Map<string, number>;
}

const KEPT_STEPS = 30;
const KEPT_BYTES = 2048;
const NO_BYTES = new Uint8Array();

/** The last steps of a case. */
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

  /** A line of JSON, which is readable as it is. */
  line(kind: "sent" | "received", json: string): void {
    this.add({ connection: "", kind, bytes: Buffer.from(json), show: () => printable(json.slice(0, 400)) });
  }

  note(connection: string, text: string): void {
    this.add({ connection, kind: "note", bytes: NO_BYTES, show: () => text });
  }

  /** Counts a message that is beside the point, so that a busy scene cannot bury the few that matter. */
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

  /** Forgets the steps so far, which belong to a part of the case that has been judged. */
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
