/** At 60 inputs a second, this is more than any round trip that can be played over. */
const MAX_PENDING = 1024;

/**
 * Shows a player's own inputs at once, and mends the result when the server's word comes. The server runs the same `step`,
 * and keeps in its state the number of the last input that it has applied.
 */
export class Predictor<State, Input> {
  private current: State;
  private readonly step: (state: State, input: Input) => void;
  private pending: { readonly number: number; readonly input: Input }[] = [];
  private lastNumber = 0;

  /** `step` changes the state that it is given. The predictor works on copies of `initial` and of each input. */
  constructor(initial: State, step: (state: State, input: Input) => void) {
    this.current = structuredClone(initial);
    this.step = step;
  }

  /** The server's last word, with the later inputs applied. */
  get state(): State {
    return this.current;
  }

  /** How many inputs the server has not confirmed. */
  get unconfirmed(): number {
    return this.pending.length;
  }

  /** Applies an input, and returns its number, from 1, to send along with it. */
  apply(input: Input): number {
    this.step(this.current, input);
    if (this.pending.push({ number: ++this.lastNumber, input: structuredClone(input) }) > MAX_PENDING)
      this.pending.shift();
    return this.lastNumber;
  }

  /** Starts from the server's state, which includes the inputs up to `confirmed`, and applies the later ones again. */
  reconcile(authoritative: State, confirmed: number): void {
    this.pending = this.pending.filter(({ number }) => number > confirmed);
    this.current = structuredClone(authoritative);
    for (const { input } of this.pending) this.step(this.current, input);
  }
}
