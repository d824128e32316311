import { connect, type Socket } from "node:net";
import type { Greeting } from "../../../protocol/greeting.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import type { Settling } from "../../../protocol/session.ts";
import { excerpt } from "../../../protocol/wire-error.ts";
import type { Carrier } from "../../connection/carriers/carrier.ts";
import { RateLimiter } from "../../connection/fairness/rate-limiter.ts";
import type { Cancel } from "../../core/clock.ts";
import { CLIENT_LIMITS, type HostLimits } from "../../core/limits.ts";
import { cleanName } from "../../core/player-name.ts";
import { chatPieces } from "../../server/messaging/sender.ts";
import { ControlSet } from "../../server/players/control-set.ts";
import type { ConnectionInfo } from "../../transport/connection-info.ts";
import type { ConnectionRegistry } from "../../transport/connection-registry.ts";
import { SOCKET_OPTIONS } from "../../transport/socket-carrier.ts";
import { LINGER_MS, ProxiedPlayer } from "../proxied-player.ts";
import type { Charset } from "./charset.ts";
import { MudLines } from "./mud-lines.ts";
import { controlLine, DANGEROUS_MESSAGES, OPEN_PREFIX, readMudMessage, typedLine } from "./mud-messages.ts";
import { echoMessage, findPassword, readEcho } from "./passwords.ts";
import { escapeTelnet, MAX_SUBNEGOTIATION, Telnet } from "./telnet.ts";

/** The MUD behind a `mudProxy`, and the settings that all of its players share. */
export interface Mud {
  readonly host: string;
  readonly port: number;
  readonly charset: Charset;
  /** What the lines that are z* messages start with: the secret, or `%%`. Without it, every line is chat. */
  readonly prefix: string | undefined;
  readonly limits: HostLimits;
  /** Is called for a line that would be a message if the MUD trusted its players. */
  onIgnoredMessage(): void;
}

/** Text with no line end counts as a prompt after this much silence. */
const PROMPT_MS = 200;
/** The proxy gives up on connecting before the player's client does, so that it can still tell the player why. */
const CONNECT_MS = CLIENT_LIMITS.greetingMs / 2;

/**
 * One player of a MUD proxy, with its own telnet connection. The player's chat and controls go to the MUD as lines. The
 * MUD's bytes pass through `Telnet` and `MudLines`, and each line then becomes chat or a z* message.
 */
export class MudPlayer extends ProxiedPlayer {
  private readonly mud: Mud;
  private readonly serverName: string;
  private readonly lines: MudLines;
  private readonly controls = new ControlSet();
  private readonly rate: RateLimiter;
  /** Whether the MUD has turned echo off, so that each line of the player is a password. */
  private isEchoOff = false;
  private socket: Socket | undefined;
  /** Cancels the one running timer: first the deadline for connecting, and later the wait for the rest of a line. */
  private cancelTimer: Cancel | undefined;

  constructor(registry: ConnectionRegistry, mud: Mud, carrier: Carrier, info: ConnectionInfo) {
    super(registry, carrier, info);
    this.mud = mud;
    this.serverName = registry.name;
    this.rate = new RateLimiter(mud.limits);
    this.lines = new MudLines(mud.charset, mud.prefix, mud.limits.messageBytes, (text, isWhole) =>
      this.handleLine(text, isWhole),
    );
  }

  protected admit({ name }: Greeting): void {
    const { host, port } = this.mud;
    const socket = connect({ ...SOCKET_OPTIONS, allowHalfOpen: false, host, port });
    this.socket = socket;
    this.cancelTimer = this.context.clock.after(CONNECT_MS, () => socket.destroy(new Error("it does not answer")));
    socket.on("error", (error: NodeJS.ErrnoException) => {
      const message = `the connection to the MUD at ${host}:${port} failed: ${error.message || error.code}`;
      if (!this.isClosed) this.context.log({ level: "warn", message });
    });
    socket.on("close", () => {
      this.lines.endPrompt();
      this.bye(this.stream.isOpen ? "the MUD has closed the connection" : "the proxy cannot reach the MUD");
    });
    socket.on("connect", () => {
      this.cancelTimer?.();
      this.read(socket);
      this.accept(cleanName(name) || "a guest", { name: this.serverName, options: new Map([["chat", "commands"]]) });
    });
  }

  deliver({ name, values }: Message): void {
    if (name === "chatMSG") this.typeChat(values[0] as string);
    const used = name === "control" ? this.controls.use(values[0] as number, values[1] as number) : undefined;
    if (used !== undefined) this.writeLine(controlLine(used.name, used.value));
  }

  settle(before: Settling): void {
    if (before === "end" && this.stream.isOpen) this.pause("linger", LINGER_MS);
  }

  drained(): void {
    this.updateReading();
  }

  protected onLeft(): void {
    this.cancelTimer?.();
    // Destroying the socket loses no line, because the player's session waits until each line is written.
    this.socket?.destroy();
  }

  private read(socket: Socket): void {
    const { charset } = this.mud;
    const telnet = new Telnet({
      text: (bytes) => this.lines.push(bytes),
      echo: (isShown) => this.setEcho(isShown),
      prompt: () => this.lines.endPrompt(),
      reply: (bytes) => socket.write(bytes),
      overflow: () => socket.destroy(new Error(`it sent a subnegotiation of more than ${MAX_SUBNEGOTIATION} bytes`)),
      isOurCharset: charset.hasName,
    });
    socket.on("drain", () => this.updateReading());
    socket.on("data", (bytes) => {
      telnet.push(bytes);
      this.updateReading();
    });
  }

  /**
   * Stops reading the MUD while the player is behind, or while the MUD does not read the replies to its telnet
   * negotiation.
   */
  private updateReading(): void {
    const { socket, lines } = this;
    if (socket === undefined || this.isClosed) return;
    const mustWait = this.stream.isBehind || socket.writableLength > 4 * this.mud.limits.messageBytes;
    this.cancelTimer?.();
    if (mustWait) socket.pause();
    else socket.resume();
    if (!mustWait && lines.hasPartial) this.cancelTimer = this.context.clock.after(PROMPT_MS, () => lines.quiet());
  }

  private setEcho(isShown: boolean): void {
    // A prompt that still waits for silence has been answered, and must not seem to ask for the next line.
    if (isShown && this.isEchoOff) this.lines.quiet();
    this.isEchoOff = !isShown;
    this.stream.send(echoMessage(isShown));
  }

  private typeChat(text: string): void {
    const { charset, prefix } = this.mud;
    const passwordStart = this.isEchoOff ? 0 : findPassword(text);
    // Question marks in place of the missing characters would make a password that anyone can guess.
    if (passwordStart !== undefined && !charset.canEncode(text.slice(passwordStart))) {
      const cause = "the line was not sent, since the MUD's character set lacks a character of the password";
      this.stream.send(direct("error", "ss", ["not-allowed", cause]));
      return;
    }
    this.writeLine(typedLine(text, prefix, passwordStart));
  }

  private writeLine(line: string): void {
    const { stream } = this;
    const bytes = escapeTelnet(this.mud.charset.encode(`${line}\r\n`));
    const waitMs = this.rate.spend(bytes.length, this.context.clock.now());
    if (waitMs > 0) this.pause("rate-limit", waitMs);
    this.lines.answered();
    stream.hold("backpressure");
    this.socket?.write(bytes, () => stream.release("backpressure"));
  }

  private handleLine(text: string, isWhole: boolean): void {
    const { prefix, limits } = this.mud;
    if (prefix === undefined && text.startsWith(OPEN_PREFIX)) {
      const message = readMudMessage(text.slice(OPEN_PREFIX.length), limits.messageBytes);
      if (typeof message !== "string") this.mud.onIgnoredMessage();
    }
    if (prefix !== undefined && isWhole && text.startsWith(prefix)) {
      const message = readMudMessage(text.slice(prefix.length), limits.messageBytes);
      const whyNot = typeof message === "string" ? message : this.forward(message);
      if (whyNot === undefined) return;
      this.context.log({ level: "debug", message: `a line of the MUD is not a message: ${whyNot}` });
    }
    if (prefix !== undefined && prefix !== OPEN_PREFIX && text.includes(prefix)) {
      this.context.log({
        level: "warn",
        message: "dropped a line of the MUD that holds the secret and is not a message",
      });
      return;
    }
    for (const piece of chatPieces(this.context.encoder, "", text, 0)) this.stream.send(piece);
  }

  /**
   * Sends the MUD's message to the player. It drops a message that needs a secret prefix if the MUD has none. If the
   * message cannot be sent, it returns the reason, and the caller treats the line as chat.
   */
  private forward(message: Message): string | undefined {
    const { log, encoder } = this.context;
    if (this.mud.prefix === OPEN_PREFIX && DANGEROUS_MESSAGES.includes(message.name)) {
      log({ level: "warn", message: `dropped ${excerpt(message.name)} from the MUD, which needs a secret prefix` });
      return undefined;
    }
    if (this.closeIfFinal(message)) return undefined;
    const isShown = readEcho(message);
    if (isShown !== undefined) {
      this.setEcho(isShown);
      return undefined;
    }
    try {
      const outgoing = encoder.pack(direct(message.name, message.signature, message.values));
      if (outgoing.keyed?.key.family === "control") this.controls.track(outgoing.keyed);
      this.stream.enqueue(outgoing);
      return undefined;
    } catch (error) {
      if (error instanceof RangeError) return error.message;
      throw error;
    }
  }
}
