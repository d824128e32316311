import { Socket } from "node:net";
import { WebSocket } from "ws";
import type { Encoding } from "../../protocol/codec.ts";
import type { Carrier, CarrierEvents } from "../connection/carriers/carrier.ts";
import type { ConnectionRegistry } from "./connection-registry.ts";
import { PacedInput, SLICE_BYTES } from "./paced-input.ts";
import { discardInput, keepsUp } from "./socket-carrier.ts";
import { readSmallFrame, SMALL_FRAME_BYTES, writeSmallFrame } from "./websocket-frames.ts";

const MESSAGE_TOO_BIG = 1009;
const CARRIER = Symbol("carrier");

/** A socket that knows its carrier, so that all sockets can share one `push` function. */
type WatchedSocket = Socket & { [CARRIER]: WebSocketCarrier };

/** The private fields in which the parser of `ws` keeps its progress. All are 0 between two messages. */
interface Receiver {
  readonly _state?: number;
  readonly _bufferedBytes?: number;
  readonly _fragmented?: number;
}

/**
 * A `ws` WebSocket that lets the connection decide when to close. `ws` refuses a large message by calling `close`,
 * before any event. This class reports that to the connection instead, which first handles the earlier messages and
 * says `too-large`.
 */
export class GuardedWebSocket extends WebSocket {
  // These fields are on the WebSocket, so that all WebSockets can share the same listener functions.
  events: CarrierEvents | undefined;
  socket: Socket | undefined;
  cause: string | undefined;
  isTooLarge = false;
  /** Roughly how many bytes have come since the last whole message. */
  partialBytes = 0;

  /**
   * Whether `ws` has passed on all that it was given, and expects a new message. If a version of `ws` has other private
   * fields, this is always false, which only costs time.
   */
  get isBetweenMessages(): boolean {
    const receiver = (this as { _receiver?: Receiver })._receiver;
    return receiver?._state === 0 && receiver._bufferedBytes === 0 && receiver._fragmented === 0;
  }

  override close(code?: number, reason?: string | Buffer): void {
    // If there is a reason, `ws` is only echoing the peer's close.
    const isRefusal = code === MESSAGE_TOO_BIG && reason === undefined && !this.isTooLarge;
    // After a bad frame or the peer's close, `ws` stops listening and lets the socket run at full speed.
    if (this.socket?.listenerCount("data") === 0) {
      this.socket.push = Socket.prototype.push;
      discardInput(this.socket);
    }
    this.isTooLarge ||= isRefusal;
    if (isRefusal && this.events !== undefined) this.events.onTooLarge();
    else super.close(code, reason);
  }
}

function onMessage(this: WebSocket, bytes: unknown): void {
  const webSocket = this as GuardedWebSocket;
  webSocket.partialBytes = 0;
  webSocket.events?.onData(bytes as Uint8Array);
}

/**
 * Replaces a socket's `push`, which Node.js calls with each read, so that the carrier sees the read before `ws` does.
 */
function watchedPush(this: WatchedSocket, chunk: Buffer | null): boolean {
  if (chunk !== null) {
    const carrier = this[CARRIER];
    if (carrier.deliverSmallFrame(chunk)) return true;
    carrier.noteRead(chunk.length);
  }
  return Socket.prototype.push.call(this, chunk);
}

function onError(this: WebSocket, error: Error): void {
  (this as GuardedWebSocket).cause = `the connection broke: ${error.message}`;
}

function onClose(this: WebSocket): void {
  const { events, cause } = this as GuardedWebSocket;
  events?.onClose(cause);
}

/**
 * The carrier for a WebSocket in Node.js, on a listener's side or a client's. browser-dial.ts has the one for browsers.
 */
export class WebSocketCarrier implements Carrier {
  readonly packets = true;
  /** True while the connection has paused this carrier. */
  isPaused = false;
  private readonly webSocket: GuardedWebSocket;
  /** The socket under the WebSocket. Only the socket shows when the peer has caught up. */
  private readonly socket: Socket;
  private readonly binary: boolean;
  private awaitsDrain = false;
  private registry: ConnectionRegistry | undefined;
  /** The client's address. Behind a proxy, the socket has another. */
  private address: string | undefined;
  /** This is created at the first large read, which most connections never have. */
  private pacedInput: PacedInput | undefined;

  constructor(webSocket: GuardedWebSocket, socket: Socket, encoding: Encoding) {
    this.webSocket = webSocket;
    this.socket = socket;
    this.binary = encoding === "binary";
  }

  get bufferedBytes(): number {
    return this.webSocket.partialBytes;
  }

  /** On a listener's side, starts to count and pace the bytes that `ws` buffers before they form a message. */
  watchInput(registry: ConnectionRegistry, address: string | undefined): this {
    const socket = this.socket as WatchedSocket;
    this.registry = registry;
    this.address = address;
    socket[CARRIER] = this;
    socket.push = watchedPush;
    // The bytes that came with the upgrade request are in the socket's buffer already.
    if (socket.readableLength > SLICE_BYTES) this.pace();
    else socket.resume();
    return this;
  }

  /** Delivers a read at once if it is one small message, and nothing waits before it. Returns whether it has. */
  deliverSmallFrame(chunk: Buffer): boolean {
    const { webSocket, socket } = this;
    const isNext = socket.readableFlowing === true && socket.readableLength === 0 && webSocket.isBetweenMessages;
    const payload = isNext && webSocket.readyState === WebSocket.OPEN ? readSmallFrame(chunk) : undefined;
    if (payload === undefined) return false;
    webSocket.partialBytes = 0;
    webSocket.events?.onData(payload);
    return true;
  }

  noteRead(byteCount: number): void {
    this.webSocket.partialBytes += byteCount;
    this.webSocket.events?.onPartial?.(byteCount);
    if (byteCount > SLICE_BYTES) this.pace();
  }

  listen(events: CarrierEvents): void {
    this.webSocket.events = events;
    this.webSocket.socket = this.socket;
    this.webSocket.on("message", onMessage).on("error", onError).on("close", onClose);
  }

  write(bytes: Uint8Array): boolean {
    if (this.webSocket.readyState === WebSocket.OPEN) this.send(bytes);
    if (keepsUp(this.socket)) return true;
    this.awaitDrain();
    return false;
  }

  ping(): void {
    const { webSocket } = this;
    // Earlier pongs have been counted as parts of a message.
    if (webSocket.isBetweenMessages) webSocket.partialBytes = 0;
    if (webSocket.readyState === WebSocket.OPEN) webSocket.ping();
  }

  pause(): void {
    this.isPaused = true;
    this.webSocket.pause();
  }

  resume(): void {
    this.isPaused = false;
    if (this.pacedInput?.isActive) this.pacedInput.wake();
    else this.webSocket.resume();
  }

  end(): void {
    this.webSocket.close(this.webSocket.isTooLarge ? MESSAGE_TOO_BIG : 1000);
  }

  destroy(): void {
    this.webSocket.terminate();
  }

  /** Small and large frames stay in order, because `ws` holds no frame back while compression is off. */
  private send(bytes: Uint8Array): void {
    const isClient = this.registry === undefined;
    if (bytes.length <= SMALL_FRAME_BYTES) this.socket.write(writeSmallFrame(bytes, this.binary, isClient));
    else this.webSocket.send(bytes, { binary: this.binary });
  }

  private pace(): void {
    const { socket } = this;
    const registry = this.registry as ConnectionRegistry;
    this.pacedInput ??= new PacedInput(socket, registry.context, registry.sourceOf(this.address), this);
    this.pacedInput.start();
  }

  private awaitDrain(): void {
    if (this.awaitsDrain) return;
    this.awaitsDrain = true;
    this.socket.once("drain", () => {
      this.awaitsDrain = false;
      this.webSocket.events?.onDrain();
    });
  }
}
