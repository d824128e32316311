import { invalidArgument } from "../../../protocol/errors.ts";
import { direct, type Message, PORTABLE_MESSAGE_BYTES } from "../../../protocol/message.ts";
import type { MessageEncoder } from "../../connection/message-encoder.ts";
import type { Player, Sender } from "../../core/api/room.ts";
import { composeChecked } from "../calls/schema-messages.ts";
import type { ServerContext } from "../context.ts";

/** A chat line of this many UTF-16 code units fits in a message in any encoding, even if each unit takes six bytes. */
const SAFE_CHAT_LENGTH = 10_000;

/**
 * Implements the public `Sender`. `send` and `chat` build messages, and a subclass's `sendMessage` decides who gets
 * them.
 */
export abstract class LiveSender implements Sender {
  readonly context: ServerContext;

  constructor(context: ServerContext) {
    this.context = context;
  }

  abstract sendMessage(message: Message): void;

  /** The channel id that this sender's `chatMSG` carries. It is 0 unless the sender is a channel. */
  abstract readonly chatChannel: number;

  /** The player who gets what is sent, if this sender is a player. */
  protected get soleRecipient(): Player | undefined {
    return undefined;
  }

  send(name: string, ...values: readonly unknown[]): void {
    this.sendMessage(composeChecked(this.context, name, values, this.soleRecipient));
  }

  chat(text: string): void {
    if (typeof text !== "string") throw invalidArgument(`chat needs a string, but got ${typeof text}`);
    this.chatAs("", text);
  }

  /** Sends a chat line with a prefix, such as the name of the player who has said it. */
  chatAs(prefix: string, text: string): void {
    for (const piece of chatPieces(this.context.encoder, prefix, text, this.chatChannel)) this.sendMessage(piece);
  }
}

/**
 * Cuts a chat line into messages that are small enough for every client, as CONN-39 asks. Each piece gets the prefix,
 * so that a player cannot make a later piece look like somebody else's line.
 */
export function chatPieces(encoder: MessageEncoder, prefix: string, text: string, channel: number): Message[] {
  // A string that has been cut can hold half of a surrogate pair. That half is replaced, or the whole line would be
  // refused.
  const toMessage = (piece: string): Message => direct("chatMSG", "si", [(prefix + piece).toWellFormed(), channel]);
  const whole = toMessage(text);
  if (text.length <= SAFE_CHAT_LENGTH || encoder.encode("text", whole).length <= PORTABLE_MESSAGE_BYTES) return [whole];
  return (text.match(new RegExp(`.{1,${SAFE_CHAT_LENGTH}}`, "gsu")) ?? []).map(toMessage);
}
