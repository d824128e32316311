import { invalidArgument } from "../../../protocol/errors.ts";
import { direct, type Message, PORTABLE_MESSAGE_BYTES } from "../../../protocol/message.ts";
import type { MessageEncoder } from "../../connection/message-encoder.ts";
import type { Sender } from "../../core/api/room.ts";
import { compose } from "../../core/messages.ts";
import type { ServerContext } from "../context.ts";

/** Text of this many code units fits in any encoding, at six bytes each. */
const SAFE_CHAT_LENGTH = 10_000;

/** The ways of sending, which all end in `sendMessage`. */
export abstract class LiveSender implements Sender {
  readonly context: ServerContext;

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
    if (typeof text !== "string") throw invalidArgument(`chat needs a string, but got ${typeof text}`);
    this.chatAs("", text);
  }

  chatAs(prefix: string, text: string): void {
    for (const piece of chatPieces(this.context.encoder, prefix, text, this.chatChannel)) this.sendMessage(piece);
  }
}

/** A chat line as messages that every reader takes. Each has the prefix, so that none can pass for someone else's (CONN-39). */
export function chatPieces(encoder: MessageEncoder, prefix: string, text: string, channel: number): Message[] {
  // Cutting a string can leave half a character, which should not cost the line.
  const toMessage = (piece: string): Message => direct("chatMSG", "si", [(prefix + piece).toWellFormed(), channel]);
  const whole = toMessage(text);
  if (text.length <= SAFE_CHAT_LENGTH || encoder.encode("text", whole).length <= PORTABLE_MESSAGE_BYTES) return [whole];
  return (text.match(new RegExp(`.{1,${SAFE_CHAT_LENGTH}}`, "gsu")) ?? []).map(toMessage);
}
