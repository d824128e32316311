import { isUtf8 } from "node:buffer";
import { entries } from "../standard/catalogue.ts";
import { count, describe, describeBytes, quote } from "../wire/describe.ts";
import type { Fault } from "../wire/grammar.ts";
import type { Encoding, Message } from "../wire/message.ts";
import type { Piece } from "../wire/splitter.ts";
import { Intake } from "./intake.ts";
import { Monitor, type Sender } from "./monitor.ts";
import { Unreachable, Violation } from "./outcomes.ts";
import type { Trial } from "./trial.ts";

/** A message with the bytes that it came in. */
export type Received = Message & { readonly bytes: Buffer };

/** Past either, the runner gives up on a connection, so that a flood cannot exhaust its memory. */
const MAX_BYTES = 64 << 20;
const MAX_MESSAGES = 300_000;

const TALK_GROUPS = ["Connection", "Resuming and time"];

/** All that comes over one connection: judged, recorded and kept. */
export class Hearing {
  readonly received: Received[] = [];
  readonly monitor: Monitor;
  bytes = 0;
  private readonly intake: Intake;
  private readonly trial: Trial;
  private readonly sender: Sender;
  private readonly label: string;

  constructor(trial: Trial, encoding: Encoding, hasPreamble: boolean, sender: Sender, label: string) {
    this.trial = trial;
    this.sender = sender;
    this.label = label;
    this.monitor = new Monitor(sender);
    this.intake = new Intake(encoding, hasPreamble, (violation) => trial.note(violation));
  }

  /** The encoding that came back. */
  get encoding(): Encoding {
    return this.intake.encoding;
  }

  /** The bytes of a message that has not ended. */
  get unfinished(): Buffer {
    const { unfinished } = this.intake;
    return this.encoding === "text" && !/\S/.test(unfinished.toString("latin1")) ? Buffer.alloc(0) : unfinished;
  }

  /** `kind` is given for bytes that must hold whole messages. */
  take(bytes: Buffer, kind?: "text" | "binary" | "unreliable"): void {
    const { trial, intake } = this;
    trial.hasHeard = true;
    this.bytes += bytes.length;
    let pieces: Piece[] | undefined;
    try {
      if (this.bytes > MAX_BYTES || this.received.length > MAX_MESSAGES) {
        throw new Unreachable(`it has sent ${count(this.bytes, "byte")} on one connection, more than the runner keeps`);
      }
      pieces = kind === undefined ? intake.pushStream(bytes) : intake.pushWhole(bytes, kind);
      for (const piece of pieces) this.takePiece(piece);
    } catch (error) {
      if (pieces === undefined) trial.transcript.bytes(this.label, "received", bytes, this.encoding);
      trial.abort(error as Error);
    }
  }

  /** The other side has closed in good order, so it has meant all that it sent. */
  end(): void {
    if (this.unfinished.length === 0 || this.sender === "program" || this.received.length === 0) return;
    const actual = `before its close, ${describeBytes(this.unfinished, this.encoding)}`;
    this.trial.note(new Violation("MSG-1", "only whole messages", actual));
  }

  private takePiece({ bytes, result }: Piece): void {
    const { encoding, label, trial } = this;
    if ("error" in result) {
      trial.transcript.bytes(label, "received", bytes, encoding);
      const actual = `${describeBytes(bytes, encoding)}, which has the fault ${result.error}${explain(bytes, result)}`;
      throw new Violation(
        this.sender === "program" ? "ROUTE-24" : "MSG-1",
        "only messages that the grammar takes",
        actual,
      );
    }
    const violations = this.monitor.check(result, bytes, encoding);
    const isNews = violations.some(({ requirement }) => !trial.hasNoted(requirement));
    const isScenery = this.sender === "server" && !TALK_GROUPS.includes(entries.get(result.name)?.group ?? "");
    const gloss = encoding === "text" ? undefined : (): string => describe(result);
    if (isScenery && result.name !== "chatMSG" && !isNews) trial.transcript.fold(label, result.name);
    else trial.transcript.bytes(label, "received", bytes, encoding, gloss);
    for (const violation of violations) trial.note(violation);
    if (result.name === "error") trial.isGentle = false;
    this.received.push({ ...result, bytes });
  }
}

/** Points at the line of a fault in text, and names the usual causes. */
function explain(bytes: Buffer, { line }: Fault): string {
  if (line === undefined) return "";
  const found = Buffer.from(bytes.toString("latin1").split("\n")[line - 1] ?? "", "latin1");
  if (!isUtf8(found)) return ` at its line ${line}, which is not UTF-8`;
  if (found.length === 0) return `: it ends at its line ${line}, before its last value. An empty string is written ""`;
  const hint = line > 1 && /^\d+ \d+ [A-Za-z]/.test(String(found)) ? "; is the empty line before it missing?" : "";
  return ` at its line ${line}, ${quote(String(found))}${hint}`;
}
