import type { Device } from "../device.ts";
import { CommandError } from "../words.ts";
import { type Handlers, message } from "./messages.ts";
import { TIMEOUT_BEATS } from "./presence.ts";

export type LetterKind = "say" | "send" | "friend";

interface Letter {
  readonly number: number;
  readonly kind: LetterKind;
  readonly text: string;
  beats: number;
}

const MAX_WAITING = 64;
const GIVE_UP_BEATS = 2 * TIMEOUT_BEATS;

/**
 * Delivers speech, private messages and the steps of a friendship reliably over datagrams. Each of them is a numbered
 * letter, which is sent again in each beat until it is confirmed or too old. The receiver handles each letter once, and
 * in order.
 */
export class Mail {
  private readonly device: Device;
  /** For each receiver: the next letter's number, and the letters that it has not confirmed. */
  private readonly sendQueues = new Map<string, { next: number; letters: Letter[] }>();
  /** For each sender: its `Outbox.run`, which changes when it restarts, and the number of its next expected letter. */
  private readonly receiveState = new Map<string, { readonly run: number; readonly next: number }>();

  constructor(device: Device) {
    this.device = device;
  }

  readonly on: Handlers = {
    "mud.letter": (from, number, oldest, kind, text) => {
      const { sender, outbox, talk, presence } = this.device;
      if (!presence.members.has(from)) return;
      const known = this.receiveState.get(from);
      // The sender has given up on the letters before `oldest`. After a restart, it numbers its letters from 0 again.
      const expected = Math.max(oldest, known?.run === sender.run ? known.next : 0);
      const isExpected = number === expected;
      const next = isExpected ? expected + 1 : expected;
      this.receiveState.set(from, { run: sender.run, next });
      outbox.send(from, message("mud.receipt", sender.run, next));
      if (isExpected) talk.hear(from, kind as LetterKind, text);
    },
    "mud.receipt": (from, run, next) => {
      const queue = this.sendQueues.get(from);
      if (queue !== undefined && run === this.device.outbox.run)
        queue.letters = queue.letters.filter(({ number }) => number >= next);
    },
  };

  /**
   * Throws if too many letters to any of these players are unconfirmed. Call it before sending the player's own words.
   * An automatic answer needs no check, since `send` drops it if the queue is full.
   */
  checkRoom(ids: readonly string[]): void {
    if (ids.some((id) => (this.sendQueues.get(id)?.letters.length ?? 0) >= MAX_WAITING))
      throw new CommandError("Your earlier words are still on their way. Wait a moment, and say it again.");
  }

  send(to: string, kind: LetterKind, text: string): void {
    const queue = this.sendQueues.get(to) ?? { next: 0, letters: [] };
    this.sendQueues.set(to, queue);
    if (queue.letters.length > MAX_WAITING) return;
    const letter = { number: queue.next++, kind, text, beats: 0 };
    queue.letters.push(letter);
    this.transmit(to, letter, queue.letters);
  }

  tick(): void {
    for (const [to, { letters }] of this.sendQueues) {
      for (const letter of letters) letter.beats++;
      while ((letters[0]?.beats ?? 0) > GIVE_UP_BEATS) {
        const { kind, text } = letters.shift() as Letter;
        if (kind === "send") this.device.print(`This may not have reached ${this.device.names.of(to)}: ${text}`);
      }
      for (const letter of letters) this.transmit(to, letter, letters);
    }
  }

  private transmit(to: string, { number, kind, text }: Letter, waiting: readonly Letter[]): void {
    this.device.outbox.send(to, message("mud.letter", number, (waiting[0] as Letter).number, kind, text));
  }
}
