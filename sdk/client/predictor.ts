import { strictCopy } from "../state/copy.ts";
import type { Replicated } from "../state/replica/replicated.ts";
import { ClassRestorer } from "./class-restorer.ts";

/** How many unconfirmed inputs are kept. At 60 inputs a second, this covers more than any playable round trip. */
const MAX_PENDING = 1024;

const copy = <T>(value: T): T => strictCopy(value, "a Predictor");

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
  private readonly classes = new ClassRestorer();

  /**
   * `step` changes the state that it is given. The predictor works on copies of `initial` and of each input, in which
   * instances keep their classes.
   *
   * @throws A `TypeError` with the code `invalid-argument`, here and from the methods, for something that cannot be
   * copied, such as a function or an instance with `#private` members.
   */
  constructor(initial: State, step: (state: State, input: Input) => void) {
    this.current = copy(initial);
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
    const kept = copy(input);
    this.step(this.current, input);
    this.lastNumber++;
    this.pending.push({ number: this.lastNumber, input: kept });
    if (this.pending.length > MAX_PENDING) this.pending.shift();
    return this.lastNumber;
  }

  /**
   * Starts from the server's state, which includes the inputs up to `confirmed`, and applies the later ones again. The
   * server sends plain data, so each object gets the class of the predicted object in its place. A new object gets the
   * class that has the same fields, among the classes that the predicted state has held.
   *
   * @throws A `TypeError` with the code `invalid-argument` if a new object fits several classes.
   */
  reconcile(authoritative: State | Replicated<State>, confirmed: number): void {
    const state = copy(authoritative as State);
    this.classes.restore(state, this.current);
    this.pending = this.pending.filter(({ number }) => number > confirmed);
    this.current = state;
    for (const { input } of this.pending) this.step(this.current, input);
  }
}
