import type { Message } from "../../protocol/message.ts";
import { weigh } from "../core/messages.ts";

interface Letter {
  readonly message: Message;
  readonly size: number;
  next: Letter | undefined;
}

/** The messages that wait for `for await`, oldest first. */
export class Mailbox {
  /** Roughly their memory, in bytes. */
  size = 0;
  private first: Letter | undefined;
  private last: Letter | undefined;

  put(message: Message): void {
    const letter = { message, size: weigh(message), next: undefined };
    if (this.last === undefined) this.first = letter;
    else this.last.next = letter;
    this.last = letter;
    this.size += letter.size;
  }

  take(): Message | undefined {
    const { first } = this;
    if (first === undefined) return undefined;
    this.first = first.next;
    // Or one dead letter in V8's old generation would drag all later ones there.
    first.next = undefined;
    if (this.first === undefined) this.last = undefined;
    this.size -= first.size;
    return first.message;
  }

  /** Drops the oldest until the rest fit, but never the newest. */
  trim(limit: number): void {
    while (this.size > limit && this.first !== this.last) this.take();
  }
}
