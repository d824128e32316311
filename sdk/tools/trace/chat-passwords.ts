import type { Message } from "../../../protocol/message.ts";
import type { Role } from "../../../protocol/session.ts";
import { findPassword } from "../../proxy/mud/passwords.ts";
import { PASSWORD_MARK, Redactor } from "../capture/redactor.ts";
import { latin1 } from "./escape.ts";

/** A shorter password is not looked for in replies, because it would be found inside ordinary words. */
const MIN_ECHOED_LENGTH = 4;

/**
 * Finds the typed passwords in the chat of one connection, as a capture does. A capture has whole messages, while a
 * trace must decide on each piece of a line as it passes. So the `Redactor` only keeps track of the dialogue here.
 */
export class ChatPasswords {
  private readonly redactor = new Redactor();
  /** The password in the client's last line, with one character for each byte. The server may repeat it. */
  private lastPassword = "";

  /** Takes each whole message of both sides, after its bytes have been shown. */
  note(from: Role, message: Message): void {
    const redacted = this.redactor.message(from, message);
    if (from !== "client" || message.name !== "chatMSG") return;
    const start = String(redacted.values[0]).length - PASSWORD_MARK.length;
    this.lastPassword = redacted === message ? "" : latin1(Buffer.from(String(message.values[0]).slice(start)));
  }

  /** Whether the next chat from this side can have a password. */
  isPossible(from: Role): boolean {
    const { redactor, lastPassword } = this;
    return from === "client" ? redactor.awaitsPassword || redactor.takesCommands : lastPassword !== "";
  }

  /** Returns where a password starts in the beginning of a chat line, which can be in quotes. */
  find(from: Role, line: string): number | undefined {
    const { redactor, lastPassword } = this;
    if (from === "server") {
      const index = lastPassword.length < MIN_ECHOED_LENGTH ? -1 : line.indexOf(lastPassword);
      return index < 0 ? undefined : index;
    }
    if (redactor.awaitsPassword) return 0;
    return redactor.takesCommands ? findPassword(line.replace(/^"/, " ")) : undefined;
  }
}
