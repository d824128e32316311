import { direct, type Message, PORTABLE_MESSAGE_BYTES } from "../../protocol/message.ts";
import { compose } from "../messages.ts";
import type { ServerContext } from "./context.ts";
import type { Sender } from "./room.ts";

/** Text of this many code units fits in any encoding, at six bytes each. */
const SAFE_CHAT_LENGTH = 10_000;

/** The ways of sending, which all end in `sendMessage`. */
export abstract class LiveSender implements Sender {
  protected readonly context: ServerContext;

  constructor(context: ServerContext) {
    this.context = context;
  }

  abstract sendMessage(message: Message): void;

  /** The number that marks this sender's chat. */
  abstract readonly chatChannel: number;

  send(name: string, ...values: readonly unknown[]): void {
    this.sendMessage(compose(this.context.vocabulary, name, values));
  }

  chat(text: string): void {
    if (typeof text !== "string") throw new TypeError(`chat needs a string, but got ${typeof text}`);
    this.chatAs("", text);
  }

  /** Every piece of a split line has the prefix, so that none can pass for someone else's (CONN-39). */
  chatAs(prefix: string, text: string): void {
    // Cutting a string can leave half a character, which should not cost the line.
    const message = direct("chatMSG", "si", [(prefix + text).toWellFormed(), this.chatChannel]);
    if (
      text.length <= SAFE_CHAT_LENGTH ||
      this.context.packer.encode("text", message).length <= PORTABLE_MESSAGE_BYTES
    ) {
      this.sendMessage(message);
      return;
    }
    for (const piece of text.match(new RegExp(`.{1,${SAFE_CHAT_LENGTH}}`, "gsu")) ?? []) {
      this.sendMessage(direct("chatMSG", "si", [(prefix + piece).toWellFormed(), this.chatChannel]));
    }
  }
}
