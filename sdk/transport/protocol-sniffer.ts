import type { Socket } from "node:net";
import { encode } from "../../protocol/codec.ts";
import { direct } from "../../protocol/message.ts";
import type { ErrorCode } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import type { Impairment } from "../connection/simulation/impairment.ts";
import type { Cancel } from "../core/clock.ts";
import type { Evictable } from "./connection-limit.ts";
import {
  type ConnectionInfo,
  type ConnectionRegistry,
  FULL,
  MAX_REFUSING,
  type PlainCheck,
  REFUSAL_MS,
} from "./connection-registry.ts";
import type { HttpAcceptor } from "./http/http-acceptor.ts";
import { discardInput, ignore, SocketCarrier } from "./socket-carrier.ts";
import type { TlsAcceptor } from "./tls-acceptor.ts";

/** A socket that has not yet shown what it speaks. */
interface Newcomer extends Evictable {
  readonly socket: Socket;
  readonly address: string | undefined;
  readonly deadline: number;
  readonly isRefused: boolean;
  cancelTimer: Cancel;
  /** The socket, or the TLS inside it, while nothing has come on that. */
  silent: Socket | undefined;
  /** The same, once it has shown that it speaks HTTP. */
  web?: Socket;
}

/** Counts a server's sockets, and tells their carriers apart by the first byte (spec/carriers.md). */
export class ProtocolSniffer {
  private readonly registry: ConnectionRegistry;
  private readonly http: HttpAcceptor;
  private readonly tls: TlsAcceptor | undefined;
  private readonly impairment: Impairment | undefined;
  private readonly refusalOfPlain: PlainCheck;
  private readonly newcomers = new Map<Socket, Newcomer>();
  /** How many of the newcomers are past the limit. */
  private refusing = 0;

  /** One for all sockets. A closure for each would keep its newcomer alive. */
  private readonly onClose: (this: Socket) => void;

  constructor(
    registry: ConnectionRegistry,
    http: HttpAcceptor,
    tls: TlsAcceptor | undefined,
    impairment: Impairment | undefined,
    refusalOfPlain: PlainCheck,
  ) {
    this.refusalOfPlain = refusalOfPlain;
    this.registry = registry;
    this.http = http;
    this.tls = tls;
    this.impairment = impairment;
    const forget = this.forget.bind(this);
    this.onClose = function () {
      forget(this);
    };
  }

  take(socket: Socket): void {
    const { clock, limits } = this.registry.context;
    socket.on("error", ignore);
    const address = socket.remoteAddress;
    const isRefused = !this.registry.makeSpaceFor(address);
    if (isRefused && this.refusing >= MAX_REFUSING) {
      socket.destroy();
      return;
    }
    socket.on("close", this.onClose);
    const patience = isRefused ? REFUSAL_MS : limits.greetingMs;
    const newcomer: Newcomer = {
      socket,
      address,
      deadline: clock.now() + patience,
      isRefused,
      cancelTimer: clock.after(patience, () => this.expire(newcomer)),
      silent: socket,
      evict: () => socket.destroy().destroyed,
    };
    if (isRefused) this.refusing++;
    else this.registry.limit.add(newcomer, this.registry.sourceOf(address));
    this.newcomers.set(socket, newcomer);
    this.sniff(socket, newcomer);
  }

  /** Drops the sockets that have not become connections. */
  close(): void {
    for (const socket of this.newcomers.keys()) socket.destroy();
  }

  private sniff(stream: Socket, newcomer: Newcomer): void {
    newcomer.silent = stream;
    const onEnd = (): void => void stream.end();
    stream.once("end", onEnd);
    stream.once("data", (chunk: Buffer) => {
      stream.off("end", onEnd).pause().unshift(chunk);
      newcomer.silent = undefined;
      this.registry.context.scheduler.startHandshake(() => {
        if (!stream.destroyed) this.sort(stream, newcomer, chunk[0] as number);
      });
    });
  }

  private sort(stream: Socket, newcomer: Newcomer, first: number): void {
    const plainRefusal = stream === newcomer.socket ? this.refusalOfPlain(newcomer.address) : undefined;
    if (first === 0x16 && stream === newcomer.socket) {
      this.startTls(newcomer);
    } else if (first >= 0x41 && first <= 0x5a) {
      newcomer.web = stream;
      this.http.take(stream, plainRefusal, (carrier, encoding, room) =>
        this.hand(newcomer, carrier, { encoding, room }),
      );
    } else {
      const encoding = first === 0xfa ? "binary" : "text";
      this.hand(newcomer, new SocketCarrier(stream), { encoding, refusal: plainRefusal });
    }
  }

  private startTls(newcomer: Newcomer): void {
    const { socket, address } = newcomer;
    if (this.tls !== undefined && address !== undefined)
      this.tls.take(socket, (secure) => this.sniff(secure, newcomer));
    else this.dismiss(socket, newcomer, "refused", "this server takes no TLS here");
  }

  private hand(
    { socket, address, deadline, isRefused }: Newcomer,
    carrier: Carrier,
    { encoding, room, refusal }: Pick<ConnectionInfo, "encoding" | "room" | "refusal">,
  ): void {
    if (!isRefused) this.forget(socket);
    const info = { encoding, deadline, address, room, refusal: isRefused ? FULL : refusal };
    this.registry.accept(this.impairment?.stream(carrier) ?? carrier, info);
  }

  private expire(newcomer: Newcomer, writtenBefore = 0): void {
    const { socket, silent, isRefused, web } = newcomer;
    const { clock, limits } = this.registry.context;
    const written = web?.bytesWritten ?? 0;
    // A download has as long as it makes progress.
    if (written > writtenBefore && !isRefused)
      newcomer.cancelTimer = clock.after(limits.greetingMs, () => this.expire(newcomer, written));
    else if (silent === undefined) socket.destroy();
    else if (isRefused) this.dismiss(silent, newcomer, "refused", FULL);
    else this.dismiss(silent, newcomer, "timeout", "no message came in time");
  }

  /** Closes a stream whose encoding is not known, so with an error in text (CONN-1, CONN-26). */
  private dismiss(stream: Socket, newcomer: Newcomer, code: ErrorCode, explanation: string): void {
    stream.removeAllListeners("data");
    discardInput(stream.end(encode("text", [direct("error", "ss", [code, explanation])])));
    newcomer.cancelTimer();
    newcomer.cancelTimer = this.registry.context.clock.after(REFUSAL_MS, () => newcomer.socket.destroy());
  }

  private forget(socket: Socket): void {
    const newcomer = this.newcomers.get(socket);
    if (newcomer === undefined) return;
    newcomer.cancelTimer();
    if (newcomer.isRefused) this.refusing--;
    else this.registry.limit.remove(newcomer);
    this.newcomers.delete(socket);
    socket.off("close", this.onClose);
  }
}
