import { withCode } from "../../protocol/errors.ts";
import { type Greeting, readGreeting, writeGreeting } from "../../protocol/greeting.ts";
import { direct, type Message, PORTABLE_MESSAGE_BYTES } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import type { Ending } from "../../protocol/session.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { RawMessageStream, type RawStreamEvents } from "../connection/raw-message-stream.ts";
import { offersCalls } from "../core/call-messages.ts";
import type { Cancel } from "../core/clock.ts";
import { deferred } from "../core/deferred.ts";
import { asGreeting, isBye } from "../core/messages.ts";
import { basePathOf, roomUnder, urlPathOf } from "../core/url.ts";
import type { Multiplexer } from "./multiplexer.ts";
import type { Upstream } from "./upstream.ts";

/** A program behind `inetd` or `socat` never greets, so the proxy waits only this long for `olleh` (ROUTE-16). */
const GREETING_MS = 2000;
/** How long a stopping proxy waits for the server to close the link. */
const FAREWELL_MS = 1000;

/**
 * The proxy's end of one gathered link to its server (spec/routing.md). It greets the server, handles the messages that
 * are about the link itself, and passes all others to the `Multiplexer`. `GatheredLink` is the other end, in a zstar
 * server.
 */
export class Uplink implements RawStreamEvents {
  /** Resolves when players can use the link, and rejects if the server does not accept the link. */
  readonly ready: Promise<void>;
  private readonly readiness = deferred<void>();
  private readonly gone = deferred<void>();
  private readonly multiplexer: Multiplexer;
  private readonly upstream: Upstream;
  private readonly label: string;
  private readonly stream: RawMessageStream;
  private readonly cancelTimer: Cancel;
  /**
   * The far end is a `server` once it has sent `olleh`, and a `program` if it has sent something else or stayed silent.
   */
  private state: "greeting" | "program" | "server" | "stopping" = "greeting";
  /** The best explanation so far for an end of the link. */
  private closeReason = "it closed the connection";

  constructor(multiplexer: Multiplexer, upstream: Upstream, carrier: Carrier, token: string | undefined) {
    const { endpoint, target } = upstream;
    this.upstream = upstream;
    this.multiplexer = multiplexer;
    this.label = target.label;
    this.ready = this.readiness.promise;
    // The link can be refused before the `Gatherer` awaits `ready`, and an unhandled rejection would end the process.
    this.ready.catch(() => {});
    this.cancelTimer = endpoint.clock.after(GREETING_MS, () => this.begin(undefined));
    this.stream = new RawMessageStream(endpoint, carrier, target.encoding, this);
    const options = new Map([["gather", "1"]]);
    if (token !== undefined) options.set("token", token);
    const urlPath = urlPathOf(target);
    if (urlPath !== undefined) options.set("urlPath", urlPath);
    this.stream.send(writeGreeting("hello", { name: "proxy", options }));
  }

  async close(reason: string): Promise<void> {
    this.state = "stopping";
    this.stream.close(direct("bye", "s", [reason.toWellFormed()]));
    const cancelTimer = this.multiplexer.context.clock.after(FAREWELL_MS, () => this.stream.destroy());
    await this.gone.promise;
    cancelTimer();
  }

  receive(decoded: Decoded): void {
    if (decoded instanceof WireError && decoded.fatal) {
      this.ended(`it does not speak z*: ${decoded.message}`);
    } else if (decoded instanceof WireError || decoded.address + decoded.port > 0 || !this.handleLinkMessage(decoded)) {
      if (this.state === "greeting") this.begin(undefined);
      this.multiplexer.receive(decoded);
    }
  }

  drained(): void {
    this.multiplexer.drained();
  }

  ended(cause: string | undefined): void {
    this.closeReason = cause ?? this.closeReason;
    this.stream.close();
  }

  closed({ error }: Ending): void {
    const why = error === undefined ? this.closeReason : `${error.code}: ${error.message}`;
    this.cancelTimer();
    this.readiness.reject(
      withCode("connect-failed", new Error(`${this.label} did not accept the gathered link: ${why}`)),
    );
    if (this.state === "greeting" || this.state === "stopping") return;
    this.warn(`the gathered link to ${this.label} has ended: ${why}`);
    this.multiplexer.dismiss("the proxy has lost its server");
    this.multiplexer.disconnect();
  }

  released(): void {
    this.gone.resolve();
  }

  /**
   * Handles a message with the pair `0 0` if it is about the link (ROUTE-16). Returns false if it is for all players.
   */
  private handleLinkMessage(message: Message): boolean {
    const { name, signature, values } = message;
    if (name === "olleh") {
      const olleh = asGreeting(message);
      this.begin(olleh && readGreeting(olleh));
    } else if (name === "error") {
      this.closeReason = values.join(": ");
      if (this.state === "greeting") this.stream.close();
      else this.warn(`the server says of the gathered link: ${this.closeReason}`);
    } else if (this.state !== "server") {
      return false;
    } else if (isBye(message)) {
      this.multiplexer.receive(message);
      this.ended(`it said bye: ${values[0] ?? ""}`);
    } else if (name === "ping") {
      this.stream.send(direct("pong", signature, values));
    } else {
      return name === "pong";
    }
    return true;
  }

  /** Opens the link for players. `greeting` is the server's `olleh`, or undefined if the far end has not sent one. */
  private begin(greeting: Greeting | undefined): void {
    const { multiplexer, upstream, state } = this;
    // Only the first `olleh` is the link's. A program can send more of them to everyone, as its answer to each player.
    if (state === "server") return;
    const { messageBytes } = multiplexer.context.limits;
    const limit = Number(greeting?.options.get("limit")) || 0;
    this.cancelTimer();
    this.state = greeting === undefined ? "program" : "server";
    multiplexer.name = greeting?.name || multiplexer.name;
    upstream.basePath = basePathOf(upstream.target, greeting?.options ?? new Map());
    multiplexer.defaultRoom = roomUnder(upstream.target, upstream.basePath);
    multiplexer.hasSessions = greeting?.options.get("gather") === "sessions";
    multiplexer.offerCalls(greeting !== undefined && !multiplexer.hasSessions && offersCalls(greeting));
    multiplexer.messageBytes = Math.min(messageBytes, Math.max(PORTABLE_MESSAGE_BYTES, limit));
    if (state !== "greeting") return;
    if (!greeting?.options.has("gather")) {
      this.warn(
        "the server has not confirmed the gathered link; if it ignores addresses, it will take all players for one",
      );
    }
    if (limit > messageBytes)
      this.warn(`the server's messages can have ${limit} bytes, and this proxy takes ${messageBytes}`);
    multiplexer.connect(this.stream);
    this.readiness.resolve();
  }

  private warn(message: string): void {
    this.multiplexer.context.log({ level: "warn", message });
  }
}
