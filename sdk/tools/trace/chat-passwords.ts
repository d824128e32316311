import type { Message } from "../../../protocol/message.ts";
import type { Role } from "../../../protocol/session.ts";
import type { Clock } from "../../core/clock.ts";
import { findPassword } from "../../proxy/mud/passwords.ts";
import { KnownSecrets } from "../capture/known-secrets.ts";
import { PASSWORD_MARK, Redactor } from "../capture/redactor.ts";
import { latin1 } from "./escape.ts";

/** A line that follows another so soon has not waited for its reply, whatever else the MUD has said in between. */
const TYPING_MS = 1000;
const MAX_GUESSES = 64;

/**
 * Finds the typed passwords of one connection, and the secrets that it repeats, as a capture does. A capture has whole
 * messages and can wait for the server's prompt, while a trace must decide on each piece of a line as it passes. So a
 * trace masks every line that is sent ahead of a MUD's reply.
 */
export class ChatPasswords {
  private readonly clock: Pick<Clock, "now">;
  /** A trace searches bytes, so each secret is kept with one character for each byte, and also as it is in quotes. */
  private readonly known = new KnownSecrets();
  private readonly guessed = new KnownSecrets();
  private readonly redactor = new Redactor({ onSecret: (secret) => addSpellings(this.known, secret) });
  /** The lines that were sent ahead. They are known as passwords if the server goes on to ask for one. */
  private guesses: string[] = [];
  private lastLineAt = Number.NEGATIVE_INFINITY;
  /** Whether the server has sent no chat since its greeting, or since the client's last line. */
  private isUnanswered = false;

  constructor(clock: Pick<Clock, "now">) {
    this.clock = clock;
  }

  /** Takes each whole message of both sides, after its bytes have been shown. */
  note(from: Role, message: Message): void {
    const { name, values } = message;
    if (from === "client" && name === "chatMSG") this.noteLine(String(values[0]));
    else if (from === "server" && (name === "chatMSG" || name === "olleh")) this.isUnanswered = name === "olleh";
    if (from === "client") this.redactor.noteGreeting(message);
    this.redactor.message(from, message);
    if (from === "client" || !this.redactor.awaitsPassword) return;
    for (const guess of this.guesses.splice(0)) addSpellings(this.known, guess);
  }

  /** Whether the next message from this side can have a password. */
  isPossible(from: Role): boolean {
    const { redactor, known, guessed } = this;
    return !known.isEmpty || (from === "client" ? redactor.awaitsPassword || redactor.takesCommands : !guessed.isEmpty);
  }

  /** Returns where a password starts in the beginning of a line or a string, which can be in quotes. */
  find(from: Role, line: string, isChat: boolean): number | undefined {
    const { redactor, known, guessed } = this;
    const isReply = from === "server" && isChat;
    const repeated = Math.min(known.indexIn(line, isReply), isReply ? guessed.indexIn(line, true) : line.length);
    if (from === "server" || !isChat) return repeated;
    if (redactor.awaitsPassword) return 0;
    const inCommand = redactor.takesCommands ? findPassword(line.replace(/^"/, " ")) : undefined;
    return Math.min(repeated, inCommand ?? (this.isAhead ? 0 : repeated));
  }

  /** Whether a line that comes now could answer a prompt that has not been seen yet. */
  private get isAhead(): boolean {
    return this.redactor.takesCommands && (this.isUnanswered || this.clock.now() - this.lastLineAt < TYPING_MS);
  }

  private noteLine(line: string): void {
    if (!this.isAhead) {
      this.guesses = [];
      this.guessed.clear();
    } else if (findPassword(line) === undefined) {
      this.guesses = [...this.guesses.slice(-MAX_GUESSES), line];
      addSpellings(this.guessed, line);
    }
    this.isUnanswered = true;
    this.lastLineAt = this.clock.now();
  }
}

function addSpellings(secrets: KnownSecrets, secret: string): void {
  for (const spelled of [secret, JSON.stringify(secret).slice(1, -1)])
    secrets.add(latin1(Buffer.from(spelled)), PASSWORD_MARK);
}
