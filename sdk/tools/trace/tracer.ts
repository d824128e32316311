// `--trace`: shows what passes the sockets of a client or a proxy. The other modules of this folder turn bytes into
// rows, and this one gives each row its time, its connection and its direction.

import type { Role } from "../../../protocol/session.ts";
import { type Clock, systemClock } from "../../core/clock.ts";
import { printable } from "../../core/printable.ts";
import type { CreateProxyTap } from "../../proxy/proxy-taps.ts";
import type { Direction, Tap, TapInfo } from "../../transport/tap.ts";
import { ChatPasswords } from "./chat-passwords.ts";
import { countBytes } from "./frame-rows.ts";
import { PacketTrace } from "./packet-trace.ts";
import { TextRows } from "./rows.ts";
import { maskQuotedSecret, SecretMask } from "./secrets.ts";
import { StreamTrace, type TraceOutput } from "./stream-trace.ts";

export interface TracerOptions {
  /** Takes one or more whole lines, which are safe to print. */
  write(lines: string): void;
  readonly showSecrets?: boolean | undefined;
  readonly clock?: Pick<Clock, "now">;
}

/** What stands between the time and the rest of a line, for the bytes of each side and for the other lines. */
type Prefixes = Record<Role | "note" | "fault", string>;

const CLIENT_PREFIXES: Prefixes = { client: ">", server: "<", note: "*", fault: "!" };
/** In every trace, `>` points towards the server. */
const PROXY_PREFIXES: Record<"player" | "server", Prefixes> = {
  player: { client: "player>proxy", server: "player<proxy", note: "player     *", fault: "player     !" },
  server: { client: "proxy>server", server: "proxy<server", note: "server     *", fault: "server     !" },
};

/** Writes the trace of any number of connections. Its times count from its creation. */
export class Tracer {
  private readonly options: TracerOptions;
  private readonly clock: Pick<Clock, "now">;
  private readonly startedAt: number;
  /** The lines of the current event, without their time. */
  private readonly lines: string[] = [];
  private clientConnections = 0;

  constructor(options: TracerOptions) {
    this.options = options;
    this.clock = options.clock ?? systemClock;
    this.startedAt = this.clock.now();
  }

  /** Makes the tap for a client's next connection. Most clients have only one, so numbers start with the second. */
  clientTap(info: TapInfo): Tap {
    const number = ++this.clientConnections;
    return this.createTap(number === 1 ? "" : `#${number} `, CLIENT_PREFIXES, "client", info);
  }

  readonly proxyTap: CreateProxyTap = (connection, side, info) => {
    const label = connection === "link" ? "link " : `#${connection} `;
    return this.createTap(label, PROXY_PREFIXES[side], side === "player" ? "server" : "client", info);
  };

  /** `role` is the part that this process plays on the connection. */
  private createTap(label: string, prefixes: Prefixes, role: Role, { carrier, encoding }: TapInfo): Tap {
    const { showSecrets = false } = this.options;
    const add = (kind: keyof Prefixes, rows: readonly string[]): void => {
      for (const row of rows) this.lines.push(`${label}${prefixes[kind]} ${row}`);
    };
    const say = (kind: "note" | "fault", text: string): void =>
      add(kind, printable(showSecrets ? text : maskQuotedSecret(text)).split("\n"));
    const senders: Record<Direction, Role> = { sent: role, received: role === "client" ? "server" : "client" };
    const passwords = new ChatPasswords(this.clock);
    const outputOf = (direction: Direction): TraceOutput => ({
      from: senders[direction],
      passwords,
      encoding,
      showSecrets,
      rows: (rows) => add(senders[direction], rows),
      fault: (explanation) => say("fault", explanation),
    });
    const forBoth = <T>(create: (output: TraceOutput) => T): Record<Direction, T> => ({
      sent: create(outputOf("sent")),
      received: create(outputOf("received")),
    });
    const source = carrier === "websocket" ? "packets" : "connection";
    const packets = carrier === "udp" ? forBoth((output) => new PacketTrace(output)) : undefined;
    const streams = carrier === "udp" ? undefined : forBoth((output) => new StreamTrace(output, source));
    const handshake = new TextRows(new SecretMask(showSecrets));
    return {
      bytes: (direction, bytes) =>
        this.writeEvent(() => {
          if (carrier === "websocket") add(senders[direction], [`# WebSocket message, ${countBytes(bytes.length)}`]);
          streams?.[direction].push(bytes);
        }),
      datagram: (direction, datagram) => this.writeEvent(() => packets?.[direction].push(datagram)),
      handshake: (bytes) => this.writeEvent(() => add("server", handshake.push(bytes))),
      note: (text) => this.writeEvent(() => say("note", text)),
      inputEnded: (isOrderly) => this.writeEvent(() => isOrderly && (packets ?? streams)?.received.end()),
    };
  }

  /** Writes the lines that `addLines` adds. They have one time, because they come from one read, write or datagram. */
  private writeEvent(addLines: () => void): void {
    const time = ((this.clock.now() - this.startedAt) / 1000).toFixed(3).padStart(7);
    addLines();
    const lines = this.lines.splice(0);
    if (lines.length > 0) this.options.write(lines.map((line) => `${time} ${line}\n`).join(""));
  }
}
