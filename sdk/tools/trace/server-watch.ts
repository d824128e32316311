import { createReader } from "../../../protocol/codec.ts";
import { encodingOf, readPacket } from "../../../protocol/datagram/packet-codec.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { Fifo } from "../../core/fifo.ts";
import type { Direction, Tap, TapInfo } from "../../transport/tap.ts";
import { latin1 } from "./escape.ts";
import { countBytes } from "./frame-rows.ts";
import { explainBadDatagram, unknownRows } from "./packet-trace.ts";
import { type AuditEvents, StreamAudit } from "./stream-audit.ts";
import { createRowMaker } from "./stream-trace.ts";

/** At least this much of the server's latest bytes is kept. A stream that is no longer can be annotated whole. */
const KEPT_BYTES = 64 * 1024;
const SHOWN_ROWS = 20;
/** The middle of a longer row is left out. */
const SHOWN_CHARACTERS = 600;
/** Only a header is looked for, because the lines of another protocol, such as HTTP, are no reason for a warning. */
const HEADER_WITH_CRLF = /^\d+ \d+ \S+( \S+)?\r\n/m;

export interface ServerWatchEvents extends AuditEvents {
  readonly showSecrets?: boolean | undefined;
  onWarning(text: string): void;
}

/**
 * Watches a server's bytes for what a client's reader hides. It reports the faults that the standard tells a receiver
 * to ignore, and keeps the latest bytes, so that a failure can show what did come.
 */
export class ServerWatch implements Tap {
  private readonly info: TapInfo;
  private readonly events: ServerWatchEvents;
  private readonly audit: StreamAudit;
  private readonly pieces = new Fifo<Uint8Array>();
  private keptBytes = 0;
  private totalBytes = 0;
  /** Whether the kept bytes are an answer in HTTP, and not yet z*. */
  private isHandshake = false;
  private hasSent = false;
  private lastDatagram: Uint8Array | undefined;
  private readonly reported = new Set<string>();

  constructor(info: TapInfo, events: ServerWatchEvents) {
    this.info = info;
    this.events = events;
    this.audit = new StreamAudit(info, events);
  }

  bytes(direction: Direction, bytes: Uint8Array): void {
    // Bytes in either direction show that the upgrade has succeeded.
    if (this.isHandshake) this.forgetHandshake();
    this.hasSent ||= direction === "sent";
    if (direction === "received") this.keep(bytes);
    this.audit.push(direction, bytes);
    if (direction === "sent" || this.info.encoding !== "text" || !bytes.includes(0x0d)) return;
    if (HEADER_WITH_CRLF.test(latin1(bytes)) && this.isFirst("crlf"))
      this.events.onWarning("the server ends lines with CRLF, and the standard asks for LF (TEXT-11)");
  }

  datagram(direction: Direction, datagram: Uint8Array): void {
    if (direction === "sent") return;
    const { encoding } = this.info;
    const packet = readPacket(datagram);
    this.lastDatagram = new Uint8Array(datagram);
    if (packet === undefined || encodingOf(datagram) !== encoding) {
      if (this.isFirst("packet")) this.events.onFault(explainBadDatagram(datagram, encoding));
      return;
    }
    for (const { kind, bytes } of packet.kind === "data" ? packet.chunks : []) {
      if (kind === "unreliable") this.checkUnreliable(bytes);
    }
  }

  handshake(bytes: Uint8Array): void {
    this.isHandshake = true;
    this.keep(bytes);
  }

  note(): void {}

  inputEnded(isOrderly: boolean): void {
    this.audit.end(isOrderly);
  }

  /** Describes the latest bytes from the server, in lines that are safe to print. There are none if no connection was made. */
  describeInput(): string[] {
    const { lastDatagram, totalBytes } = this;
    const { showSecrets = false } = this.events;
    if (totalBytes === 0 && lastDatagram !== undefined) {
      const rows = unknownRows(lastDatagram, encodingOf(lastDatagram) === "text", showSecrets);
      return ["the server's last datagram was:", ...rows.slice(0, SHOWN_ROWS).map(shorten)];
    }
    if (totalBytes === 0) return this.hasSent ? ["the server sent nothing"] : [];
    const rows = this.rows(showSecrets);
    const shown = rows.slice(-SHOWN_ROWS).map(shorten);
    const isAll = rows.length === shown.length && this.keptBytes === totalBytes;
    return [`the server sent ${countBytes(totalBytes)}${isAll ? "" : ", which end with"}:`, ...shown];
  }

  private rows(showSecrets: boolean): string[] {
    const { carrier, encoding } = this.info;
    const pieces = this.pieces.all;
    const isText = encoding === "text" || this.isHandshake;
    if (!isText && carrier === "websocket")
      return pieces.flatMap((piece) => createRowMaker(encoding, showSecrets, false).push(piece));
    const bytes = Buffer.concat(pieces);
    if (isText || this.keptBytes < this.totalBytes) return unknownRows(bytes, isText, showSecrets);
    return createRowMaker(encoding, showSecrets, true).push(bytes);
  }

  private keep(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.pieces.push(new Uint8Array(bytes));
    this.keptBytes += bytes.length;
    this.totalBytes += bytes.length;
    while (this.keptBytes - (this.pieces.first as Uint8Array).length >= KEPT_BYTES) {
      this.keptBytes -= (this.pieces.shift() as Uint8Array).length;
    }
  }

  private forgetHandshake(): void {
    this.isHandshake = false;
    this.pieces.takeAll();
    this.keptBytes = 0;
    this.totalBytes = 0;
  }

  private checkUnreliable(bytes: Uint8Array): void {
    const reader = createReader(this.info.encoding, { source: "packets" });
    const fault = [...reader.push(bytes), ...reader.end()].find((decoded) => decoded instanceof WireError);
    if (fault !== undefined && this.isFirst("unreliable"))
      this.events.onFault(`${fault.code}: in an unreliable chunk, ${fault.message}`);
  }

  private isFirst(kind: string): boolean {
    const isNew = !this.reported.has(kind);
    this.reported.add(kind);
    return isNew;
  }
}

function shorten(row: string): string {
  const half = SHOWN_CHARACTERS / 2;
  return row.length > SHOWN_CHARACTERS ? `${row.slice(0, half)} [...] ${row.slice(-half)}`.toWellFormed() : row;
}
