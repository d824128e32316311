import type { Replicated } from "../state/replica/replicated.ts";

/** How many unconfirmed inputs are kept. At 60 inputs a second, this covers more than any playable round trip. */
const MAX_PENDING = 1024;

/**
 * Client-side prediction: applies a player's own inputs at once, and corrects the result when the server's state
 * arrives. The server must run the same `step`, and keep in its state the number of the last input that it has applied.
 *
 * @example
 * ```ts
 * const predictor = new Predictor({ x: 0 }, (avatar, dx: number) => {
 *   avatar.x += dx;
 * });
 * client.send("game.move", predictor.apply(1), 1);
 * client.onPatch(() => predictor.reconcile(client.state.avatar, client.state.lastInput));
 * draw(predictor.state);
 * ```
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

  /** The predicted state: the server's last state, with the unconfirmed inputs applied to it. */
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
    this.lastNumber++;
    this.pending.push({ number: this.lastNumber, input: structuredClone(input) });
    if (this.pending.length > MAX_PENDING) this.pending.shift();
    return this.lastNumber;
  }

  /** Starts from the server's state, which includes the inputs up to `confirmed`, and applies the later ones again. */
  reconcile(authoritative: State | Replicated<State>, confirmed: number): void {
    this.pending = this.pending.filter(({ number }) => number > confirmed);
    this.current = structuredClone(authoritative as State);
    for (const { input } of this.pending) this.step(this.current, input);
  }
}
