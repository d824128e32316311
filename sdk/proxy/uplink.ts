import { type Greeting, readGreeting, writeGreeting } from "../../protocol/greeting.ts";
import { direct, type Message, PORTABLE_MESSAGE_BYTES } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import type { Ending } from "../../protocol/session.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { RawMessageStream, type RawStreamEvents } from "../connection/raw-message-stream.ts";
import type { Cancel } from "../core/clock.ts";
import { deferred } from "../core/deferred.ts";
import { asGreeting, isBye } from "../core/messages.ts";
import type { Multiplexer } from "./multiplexer.ts";
import type { Upstream } from "./upstream.ts";

/** A program behind `inetd` or `socat` never greets, so the proxy waits only this long (ROUTE-16). */
const GREETING_MS = 2000;
const FAREWELL_MS = 1000;

/** One gathered link from a proxy to its server: it handles what concerns the link, and gives the rest to the board. */
export class Uplink implements RawStreamEvents {
  /** Resolves when players can use it, and rejects if the server does not take it. */
  readonly ready: Promise<void>;
  private readonly readiness = deferred<void>();
  private readonly gone = deferred<void>();
  private readonly multiplexer: Multiplexer;
  private readonly label: string;
  private readonly passage: RawMessageStream;
  private readonly cancelTimer: Cancel;
  private state: "greeting" | "program" | "server" | "stopping" = "greeting";
  private lastWords = "it closed the connection";

  constructor(multiplexer: Multiplexer, { endpoint, target }: Upstream, carrier: Carrier, token: string | undefined) {
    this.multiplexer = multiplexer;
    this.label = target.label;
    this.ready = this.readiness.promise;
    // It can be refused before its owner has begun to wait.
    this.ready.catch(() => {});
    this.cancelTimer = endpoint.clock.after(GREETING_MS, () => this.begin(undefined));
    this.passage = new RawMessageStream(endpoint, carrier, target.encoding, this);
    const options = new Map([["gather", "1"]]);
    if (token !== undefined) options.set("token", token);
    this.passage.send(writeGreeting("hello", { name: "proxy", options }));
  }

  async close(reason: string): Promise<void> {
    this.state = "stopping";
    this.passage.close(direct("bye", "s", [reason.toWellFormed()]));
    const cancelTimer = this.multiplexer.context.clock.after(FAREWELL_MS, () => this.passage.destroy());
    await this.gone.promise;
    cancelTimer();
  }

  receive(decoded: Decoded): void {
    if (decoded instanceof WireError && decoded.fatal) {
      this.ended(`it does not speak z*: ${decoded.message}`);
    } else if (decoded instanceof WireError || decoded.address + decoded.port > 0 || !this.takesForLink(decoded)) {
      if (this.state === "greeting") this.begin(undefined);
      this.multiplexer.receive(decoded);
    }
  }

  drained(): void {
    this.multiplexer.drained();
  }

  ended(cause: string | undefined): void {
    this.lastWords = cause ?? this.lastWords;
    this.passage.close();
  }

  closed({ error }: Ending): void {
    const why = error === undefined ? this.lastWords : `${error.code}: ${error.message}`;
    this.cancelTimer();
    this.readiness.reject(new Error(`${this.label} has not taken the gathered link: ${why}`));
    if (this.state === "greeting" || this.state === "stopping") return;
    this.warn(`the gathered link to ${this.label} has ended: ${why}`);
    this.multiplexer.dismiss("the proxy has lost its server");
    this.multiplexer.disconnect();
  }

  released(): void {
    this.gone.resolve();
  }

  /** For a message with the pair `0 0`. Returns false if it is for the players. */
  private takesForLink(message: Message): boolean {
    const { name, signature, values } = message;
    if (name === "olleh") {
      const olleh = asGreeting(message);
      this.begin(olleh && readGreeting(olleh));
    } else if (name === "error") {
      this.lastWords = values.join(": ");
      if (this.state === "greeting") this.passage.close();
      else this.warn(`the server says of the gathered link: ${this.lastWords}`);
    } else if (this.state !== "server") {
      return false;
    } else if (isBye(message)) {
      this.multiplexer.receive(message);
      this.ended(`it said bye: ${values[0] ?? ""}`);
    } else if (name === "ping") {
      this.passage.send(direct("pong", signature, values));
    } else {
      return name === "pong";
    }
    return true;
  }

  private begin(greeting: Greeting | undefined): void {
    const { multiplexer, state } = this;
    // A program's `olleh` to everyone, in answer to each player, is not the link's.
    if (state === "server") return;
    const { messageBytes } = multiplexer.context.limits;
    const limit = Number(greeting?.options.get("limit")) || 0;
    this.cancelTimer();
    this.state = greeting === undefined ? "program" : "server";
    multiplexer.name = greeting?.name || multiplexer.name;
    multiplexer.hasSessions = greeting?.options.get("gather") === "sessions";
    multiplexer.messageBytes = Math.min(messageBytes, Math.max(PORTABLE_MESSAGE_BYTES, limit));
    if (state !== "greeting") return;
    if (!greeting?.options.has("gather")) {
      this.warn(
        "the server has not confirmed the gathered link; if it ignores addresses, it will take all players for one",
      );
    }
    if (limit > messageBytes)
      this.warn(`the server's messages can have ${limit} bytes, and this proxy takes ${messageBytes}`);
    multiplexer.connect(this.passage);
    this.readiness.resolve();
  }

  private warn(message: string): void {
    this.multiplexer.context.log({ level: "warn", message });
  }
}
