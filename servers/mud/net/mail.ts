import type { Device } from "../device.ts";
import { Mistake } from "../words.ts";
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
const PATIENCE_BEATS = 2 * TIMEOUT_BEATS;

/** Words between players. Each is repeated until it is confirmed, and is read once and in order. */
export class Mail {
  private readonly device: Device;
  private readonly outboxes = new Map<string, { next: number; letters: Letter[] }>();
  private readonly inboxes = new Map<string, { readonly run: number; readonly next: number }>();

  constructor(device: Device) {
    this.device = device;
  }

  readonly on: Handlers = {
    "mud.letter": (from, number, oldest, kind, text) => {
      const { sender, post, talk, presence } = this.device;
      if (!presence.members.has(from)) return;
      const known = this.inboxes.get(from);
      const next = Math.max(oldest, known?.run === sender.run ? known.next : 0);
      this.inboxes.set(from, { run: sender.run, next: next + Number(number === next) });
      post.to(from, message("mud.receipt", sender.run, next + Number(number === next)));
      if (number === next) talk.hear(from, kind as LetterKind, text);
    },
    "mud.receipt": (from, run, next) => {
      const outbox = this.outboxes.get(from);
      if (outbox !== undefined && run === this.device.post.run)
        outbox.letters = outbox.letters.filter(({ number }) => number >= next);
    },
  };

  /** For the player's own words. An answer of the device's is small, and is dropped instead. */
  checkRoom(ids: readonly string[]): void {
    if (ids.some((id) => (this.outboxes.get(id)?.letters.length ?? 0) >= MAX_WAITING))
      throw new Mistake("Your earlier words are still on their way. Wait a moment, and say it again.");
  }

  send(to: string, kind: LetterKind, text: string): void {
    const outbox = this.outboxes.get(to) ?? { next: 0, letters: [] };
    this.outboxes.set(to, outbox);
    if (outbox.letters.length > MAX_WAITING) return;
    const letter = { number: outbox.next++, kind, text, beats: 0 };
    outbox.letters.push(letter);
    this.post(to, letter, outbox.letters);
  }

  tick(): void {
    for (const [to, { letters }] of this.outboxes) {
      for (const letter of letters) letter.beats++;
      while ((letters[0]?.beats ?? 0) > PATIENCE_BEATS) {
        const { kind, text } = letters.shift() as Letter;
        if (kind === "send") this.device.print(`This may not have reached ${this.device.names.of(to)}: ${text}`);
      }
      for (const letter of letters) this.post(to, letter, letters);
    }
  }

  private post(to: string, { number, kind, text }: Letter, waiting: readonly Letter[]): void {
    this.device.post.to(to, message("mud.letter", number, (waiting[0] as Letter).number, kind, text));
  }
}
