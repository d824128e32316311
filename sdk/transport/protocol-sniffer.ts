import type { Socket } from "node:net";
import { PREAMBLE } from "../../protocol/binary-writer.ts";
import { encode } from "../../protocol/codec.ts";
import { direct } from "../../protocol/message.ts";
import type { ErrorCode } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import type { Cancel } from "../core/clock.ts";
import type { ConnectionInfo } from "./connection-info.ts";
import type { Evictable } from "./connection-limit.ts";
import { type ConnectionRegistry, FULL, MAX_REFUSING, type PlainCheck, REFUSAL_MS } from "./connection-registry.ts";
import type { HttpAcceptor } from "./http/http-acceptor.ts";
import { NewcomerLimit } from "./http/newcomer-limit.ts";
import type { WebSocketInfo } from "./http/websocket-acceptor.ts";
import type { Interceptor } from "./interceptor.ts";
import { plainAddress } from "./ip-address.ts";
import { discardInput, ignore, SocketCarrier } from "./socket-carrier.ts";
import type { TlsAcceptor } from "./tls-acceptor.ts";

/** The first byte of a TLS connection. */
const TLS_HANDSHAKE = 0x16;

/** A socket that has been accepted and is not yet a connection. */
interface PendingSocket extends Evictable {
  readonly socket: Socket;
  readonly address: string | undefined;
  readonly deadline: number;
  readonly isRefused: boolean;
  cancelTimer: Cancel;
  /** The stream whose first byte is awaited: the socket, or the TLS stream inside it. Undefined once a byte arrives. */
  silentStream: Socket | undefined;
  /** The socket, or the TLS stream inside it, once that has turned out to carry HTTP. */
  httpStream?: Socket;
}

/**
 * Accepts a listener's TCP and local sockets, and tells their protocols apart by the first byte (spec/carriers.md):
 * TLS, HTTP, or z* in text or binary. Until a socket becomes a connection of the registry, the sniffer counts it
 * towards the connection limit and enforces its deadline.
 */
export class ProtocolSniffer {
  private readonly registry: ConnectionRegistry;
  private readonly http: HttpAcceptor;
  private readonly tls: TlsAcceptor | undefined;
  private readonly interceptor: Interceptor | undefined;
  private readonly refusalOfPlain: PlainCheck;
  private readonly newcomers: NewcomerLimit;
  private readonly pendingSockets = new Map<Socket, PendingSocket>();
  /** How many of the pending sockets are past the limit, and wait only to be told so. */
  private refusing = 0;

  /** All sockets share this listener. A closure for each socket would keep its `PendingSocket` alive. */
  private readonly onClose: (this: Socket) => void;

  constructor(
    registry: ConnectionRegistry,
    http: HttpAcceptor,
    tls: TlsAcceptor | undefined,
    interceptor: Interceptor | undefined,
    refusalOfPlain: PlainCheck,
  ) {
    this.refusalOfPlain = refusalOfPlain;
    this.registry = registry;
    this.http = http;
    this.newcomers = new NewcomerLimit(registry);
    this.tls = tls;
    this.interceptor = interceptor;
    const forget = this.forget.bind(this);
    this.onClose = function () {
      forget(this);
    };
  }

  accept(socket: Socket): void {
    const { clock, limits } = this.registry.context;
    socket.on("error", ignore);
    const address = plainAddress(socket.remoteAddress);
    const isRefused = !this.registry.makeSpaceFor(address);
    if (isRefused && this.refusing >= MAX_REFUSING) {
      socket.destroy();
      return;
    }
    socket.on("close", this.onClose);
    const timeoutMs = isRefused ? REFUSAL_MS : limits.greetingMs;
    const pending: PendingSocket = {
      socket,
      address,
      source: this.registry.sourceOf(address),
      // The deadline is rounded to save memory: the session keeps it, and V8 needs an extra object for a fraction.
      deadline: Math.ceil(clock.now() + timeoutMs),
      isRefused,
      cancelTimer: clock.after(timeoutMs, () => this.expire(pending)),
      silentStream: socket,
      evict: () => socket.destroy().destroyed,
    };
    if (isRefused) this.refusing++;
    else this.registry.limit.add(pending);
    this.pendingSockets.set(socket, pending);
    this.sniff(socket, pending);
  }

  /** Drops the sockets that have not become connections, except those that wait for the user's HTTP handler. */
  close(): Promise<void> {
    const answered = this.http.close();
    for (const { socket, httpStream } of this.pendingSockets.values())
      if (httpStream === undefined || !this.http.isBusy(httpStream)) socket.destroy();
    return answered;
  }

  /** Drops the sockets that `close` has spared. */
  destroy(): void {
    for (const socket of this.pendingSockets.keys()) socket.destroy();
  }

  /** Waits for a stream's first bytes, and puts them back for whoever reads the stream next. */
  private sniff(stream: Socket, pending: PendingSocket): void {
    pending.silentStream = stream;
    const onEnd = (): void => {
      stream.end();
    };
    stream.once("end", onEnd);
    stream.once("data", (chunk: Buffer) => {
      stream.off("end", onEnd).pause().unshift(chunk);
      pending.silentStream = undefined;
      this.registry.context.scheduler.startHandshake(() => {
        if (!stream.destroyed) this.dispatch(stream, pending, chunk[0] as number);
      });
    });
  }

  private dispatch(stream: Socket, pending: PendingSocket, firstByte: number): void {
    const plainRefusal = stream === pending.socket ? this.refusalOfPlain(pending.address) : undefined;
    if (firstByte === TLS_HANDSHAKE && stream === pending.socket) {
      this.startTls(pending);
    } else if (isCapitalLetter(firstByte)) {
      pending.httpStream = stream;
      this.http.accept(stream, plainRefusal, (carrier, info) => this.handOverWebSocket(pending, carrier, info));
    } else {
      const encoding = firstByte === PREAMBLE[0] ? "binary" : "text";
      this.handOver(pending, new SocketCarrier(stream), { encoding, refusal: plainRefusal });
    }
  }

  private startTls(pending: PendingSocket): void {
    const { socket, address } = pending;
    if (this.tls !== undefined && address !== undefined)
      this.tls.accept(socket, (secure) => this.sniff(secure, pending));
    else this.dismiss(socket, pending, "refused", "this server takes no TLS here");
  }

  private handOverWebSocket(pending: PendingSocket, carrier: Carrier, info: WebSocketInfo): void {
    // A proxy's socket has so far counted for the proxy's address. Such a socket can also have carried earlier
    // requests, as any can if there is a handler. In both cases the WebSocket starts anew, with a deadline of its own.
    const startsAnew = info.address !== pending.address || this.http.keepsAlive;
    if (startsAnew && !pending.isRefused) {
      this.forget(pending.socket);
      this.newcomers.accept(this.interceptor?.stream(carrier, info) ?? carrier, pending.socket, info);
    } else {
      this.handOver(pending, carrier, info);
    }
  }

  /** Gives a carrier to the registry. A refused socket stays pending, so that its short deadline still applies. */
  private handOver(
    { socket, address, deadline, isRefused }: PendingSocket,
    carrier: Carrier,
    known: Omit<ConnectionInfo, "deadline">,
  ): void {
    if (!isRefused) this.forget(socket);
    const info = { address, ...known, deadline, refusal: isRefused ? FULL : known.refusal };
    this.registry.accept(this.interceptor?.stream(carrier, info) ?? carrier, info);
  }

  /** Closes a socket whose deadline has passed. */
  private expire(pending: PendingSocket, writtenBefore = 0): void {
    const { socket, silentStream, isRefused, httpStream } = pending;
    const { clock, limits } = this.registry.context;
    const written = httpStream?.bytesWritten ?? 0;
    // An HTTP download gets more time for as long as it makes progress, and so does a request to the user's handler.
    const isActive = httpStream !== undefined && (written > writtenBefore || this.http.isBusy(httpStream));
    if (isActive && !isRefused)
      pending.cancelTimer = clock.after(limits.greetingMs, () => this.expire(pending, written));
    else if (silentStream === undefined) socket.destroy();
    else if (isRefused) this.dismiss(silentStream, pending, "refused", FULL);
    else this.dismiss(silentStream, pending, "timeout", "no message came in time");
  }

  /**
   * Closes a stream with an error. Its encoding is not known, so the error is in text (CONN-1). Further input is
   * discarded (CONN-26).
   */
  private dismiss(stream: Socket, pending: PendingSocket, code: ErrorCode, explanation: string): void {
    stream.removeAllListeners("data");
    discardInput(stream.end(encode("text", [direct("error", "ss", [code, explanation])])));
    pending.cancelTimer();
    pending.cancelTimer = this.registry.context.clock.after(REFUSAL_MS, () => pending.socket.destroy());
  }

  private forget(socket: Socket): void {
    const pending = this.pendingSockets.get(socket);
    if (pending === undefined) return;
    pending.cancelTimer();
    if (pending.isRefused) this.refusing--;
    else this.registry.limit.remove(pending);
    this.pendingSockets.delete(socket);
    socket.off("close", this.onClose);
  }
}

/** An HTTP request starts with its method, which is in capital letters. */
function isCapitalLetter(byte: number): boolean {
  return byte >= 0x41 && byte <= 0x5a;
}
