import type { Message } from "../../protocol/message.ts";
import { weigh } from "../core/messages.ts";

interface Entry {
  readonly message: Message;
  readonly size: number;
  next: Entry | undefined;
}

/** The received messages that a `for await` loop has not read yet, as a linked list with the oldest first. */
export class Mailbox {
  /** The approximate memory of the messages, in bytes. */
  size = 0;
  private first: Entry | undefined;
  private last: Entry | undefined;

  put(message: Message): void {
    const entry = { message, size: weigh(message), next: undefined };
    if (this.last === undefined) this.first = entry;
    else this.last.next = entry;
    this.last = entry;
    this.size += entry.size;
  }

  take(): Message | undefined {
    const { first } = this;
    if (first === undefined) return undefined;
    this.first = first.next;
    // The link is cut for the garbage collector. Otherwise one dead entry in V8's old generation would keep all later
    // entries alive until they were old too.
    first.next = undefined;
    if (this.first === undefined) this.last = undefined;
    this.size -= first.size;
    return first.message;
  }

  /** Drops the oldest messages until the rest fit the limit. The newest message is always kept. */
  trim(limit: number): void {
    while (this.size > limit && this.first !== this.last) this.take();
  }
}
