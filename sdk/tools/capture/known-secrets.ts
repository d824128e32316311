/** A connection's older secrets are forgotten. */
const MAX_SECRETS = 64;
/** Only this much of a secret is kept. */
const MAX_LENGTH = 4096;
/** A shorter secret counts only as a whole word, because it would be found inside ordinary words. */
const MIN_INNER_LENGTH = 4;
/** Outside chat and answers, a shorter secret is not looked for, because it could be any word of the game's. */
const MIN_UNIQUE_LENGTH = 6;
const MAX_NUMBERED = 10_000;

/** The secrets that one connection has carried, to find them where they are repeated. */
export class KnownSecrets {
  /** The mark that stands for each secret, oldest first. */
  private readonly marks = new Map<string, string>();

  get isEmpty(): boolean {
    return this.marks.size === 0;
  }

  add(secret: string, mark: string): void {
    if (secret.trim() === "") return;
    const kept = secret.slice(0, MAX_LENGTH);
    this.marks.delete(kept);
    this.marks.set(kept, mark);
    if (this.marks.size > MAX_SECRETS) this.marks.delete(this.marks.keys().next().value as string);
  }

  clear(): void {
    this.marks.clear();
  }

  /** Returns where the first secret starts in a text, or the text's length. `isReply` makes short secrets count. */
  indexIn(text: string, isReply: boolean): number {
    return this.find(text, isReply)[0]?.start ?? text.length;
  }

  replaceIn(text: string, isReply: boolean): string {
    let replaced = "";
    let at = 0;
    for (const { start, end, mark } of this.find(text, isReply)) {
      if (start >= at) replaced += text.slice(at, start) + mark;
      at = Math.max(at, end);
    }
    return replaced + text.slice(at);
  }

  private find(text: string, isReply: boolean): { start: number; end: number; mark: string }[] {
    const found = [];
    for (const [secret, mark] of this.marks) {
      const { length } = secret;
      if (!isReply && length < MIN_UNIQUE_LENGTH) continue;
      for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + length)) {
        const isInWord = /\w/.test((text[start - 1] ?? "") + (text[start + length] ?? ""));
        if (length >= MIN_INNER_LENGTH || !isInWord) found.push({ start, end: start + length, mark });
      }
    }
    return found.sort((a, b) => a.start - b.start || b.end - a.end);
  }
}

/** Numbers the secrets of a capture, so that it still shows which of them were the same. */
export class SecretNumbers {
  private readonly numbers = new Map<string, number>();

  /** Returns 0 once there are too many. */
  of(secret: string): number {
    const key = secret.slice(-MAX_LENGTH);
    if (!this.numbers.has(key) && this.numbers.size < MAX_NUMBERED) this.numbers.set(key, this.numbers.size + 1);
    return this.numbers.get(key) ?? 0;
  }
}
