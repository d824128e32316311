import type { Encoding } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Role } from "../../../protocol/session.ts";
import type { WireError } from "../../../protocol/wire-error.ts";
import type { RelayObserver } from "../../proxy/relay.ts";
import type { CaptureWriter } from "./capture-writer.ts";
import { bytesOfFault } from "./fault-keeper.ts";
import type { Entry } from "./format.ts";
import { lacksPassword, Redactor, withoutCredentials } from "./redactor.ts";

/**
 * Turns the traffic of one connection into the entries of a capture, without its passwords.
 *
 * A script can send a password before the server has asked for it. So the capture holds each line of a command line
 * back for a moment, and this class has it redacted if the server's next messages show that it may be a password.
 */
export class ConnectionRecorder implements RelayObserver {
  private readonly capture: CaptureWriter;
  private readonly redactor: Redactor;
  /** The connection's number, which it gets with its first message. */
  private number: number | undefined;
  /** Whether the server has sent no chat since the client's last line. */
  private isUnanswered = false;
  /** Whether the server has asked for a password, and the client has sent no line since. */
  private lacksPassword = false;

  constructor(capture: CaptureWriter) {
    this.capture = capture;
    this.redactor = new Redactor({ numbers: capture.secretNumbers });
  }

  message(from: Role, given: Message): Promise<unknown> | undefined {
    const { capture, redactor } = this;
    const wasAwaiting = redactor.awaitsPassword;
    if (from === "client") redactor.noteGreeting(given);
    const plain = withoutCredentials(given, capture.secretNumbers);
    const message = redactor.message(from, plain);
    const entry = { ...this.now(), from, message, isRedacted: message !== plain };
    const isChat = message.name === "chatMSG";
    if (from === "server") {
      if (isChat) this.isUnanswered = false;
      if (redactor.awaitsPassword !== wasAwaiting) this.onPasswordWaitChanged(entry.connection);
      return capture.add(entry);
    }
    if (!isChat) return capture.add(entry);
    const isTypedAhead = this.isUnanswered;
    this.isUnanswered = true;
    this.lacksPassword = false;
    return redactor.takesCommands && !lacksPassword(message)
      ? capture.addLine(entry, isTypedAhead)
      : capture.add(entry);
  }

  fault(from: Role, fault: WireError, encoding: Encoding): Promise<unknown> | undefined {
    const given = bytesOfFault(fault);
    const bytes = this.redactor.bytes(from, given);
    // An explanation can quote the message.
    const explanation = bytes === given ? fault.message : "the message may hold a secret, which is masked";
    return this.capture.add({ ...this.now(), from, fault: { code: fault.code, explanation, encoding, bytes } });
  }

  closed(): void {
    if (this.number !== undefined) void this.capture.add({ ...this.now(), from: "closed" });
  }

  private onPasswordWaitChanged(connection: number): void {
    const { awaitsPassword } = this.redactor;
    if (awaitsPassword) this.redactLines(connection, "typed-ahead");
    // A server that stops waiting though no line has come since has taken an earlier line as the password.
    else if (this.lacksPassword) this.redactLines(connection, "all");
    // The server has read past the lines before this password, so none of them can answer a later prompt.
    else this.capture.keepLines(connection);
    this.lacksPassword = awaitsPassword;
  }

  private redactLines(connection: number, which: "typed-ahead" | "all"): void {
    for (const line of this.capture.redactLines(connection, which)) this.redactor.remember(line);
  }

  private now(): Pick<Entry, "connection" | "seconds"> {
    this.number ??= this.capture.nextConnection();
    return { connection: this.number, seconds: this.capture.seconds() };
  }
}
