import type { Control } from "../../core/api/scene.ts";
import { clampToControl } from "../../scene/scene-model.ts";
import { type Action, actionsOf, type Binding, restValueOf } from "./actions.ts";
import type { GameConsole } from "./game-console.ts";

/** How many steps take a dial from one end to the other. */
const DIAL_STEPS = 28;

/** Turns keys, buttons and sticks that go down and up into the controls of a console's present server. */
export class InputMapper {
  private readonly console: GameConsole;
  /** What each source holds, in the order in which they went down. */
  private readonly held = new Map<string, Binding>();
  /** The last value that each continuous control was sent, by its definition: a server forgets it with that. */
  private sent = new WeakMap<object, number>();
  private layer: unknown;
  private cached: { readonly sources: unknown[]; readonly actions: Action[] } = { sources: [], actions: [] };

  constructor(console: GameConsole) {
    this.console = console;
  }

  /** The same array for as long as they stay the same. */
  get actions(): Action[] {
    const { scene, bindings } = this.console;
    const sources = [
      ...scene.ids("control").map((id) => scene.get("control", id, "definition")),
      ...[...bindings].flat(),
    ];
    const { cached } = this;
    if (sources.length !== cached.sources.length || sources.some((source, at) => source !== cached.sources[at]))
      this.cached = { sources, actions: actionsOf(scene.controls(), bindings) };
    return this.cached.actions;
  }

  /** Returns false if the key means nothing here. */
  keyDown(key: string, isRepeat = false): boolean {
    const action = this.actions.find(({ keys }) => keys.includes(key));
    // A trigger acts once for each press, but one that says left or right repeats as in a text.
    const repeats = action?.isStep || action?.sign === "-" || action?.sign === "+" || this.find(action)?.continuous;
    if (action !== undefined && (repeats || !isRepeat)) this.press(key, action);
    return action !== undefined;
  }

  /** `source` is whatever will be released: a key, a finger, a button. */
  press(source: string, binding: Binding): void {
    const control = this.find(binding);
    if (control === undefined) return;
    if (!control.continuous) this.send(control, binding.value);
    else if (binding.isStep) this.step(control, binding.value);
    else {
      this.held.set(source, binding);
      this.send(control, binding.value);
    }
  }

  /** CONN-31. If another source still holds the control, it takes over. */
  release(source: string): void {
    const control = this.find(this.held.get(source));
    this.held.delete(source);
    if (control === undefined) return;
    const other = [...this.held.values()].findLast((binding) => binding.control === control.name);
    this.send(control, other?.value ?? restValueOf(control));
  }

  releaseAll(): void {
    for (const source of [...this.held.keys()]) this.release(source);
  }

  /** The control that a key is holding, if any. */
  heldBy(source: string): string | undefined {
    return this.held.get(source)?.control;
  }

  private find(binding: Binding | undefined): Control | undefined {
    const [layer] = this.console.layers;
    if (layer !== this.layer) {
      // Another server, or a new stay, has been told nothing.
      this.layer = layer;
      this.held.clear();
      this.sent = new WeakMap();
    }
    return binding && this.console.scene.controls().find(({ name }) => name === binding.control);
  }

  private definitionOf({ id }: Control): object {
    return this.console.scene.get("control", id, "definition") as object;
  }

  /** A dial whose range leaves out 0 has no natural end to start from. */
  private step(control: Control, towards: number): void {
    const { min, max } = control;
    const now = this.sent.get(this.definitionOf(control)) ?? (min > 0 || max < 0 ? Math.round((min + max) / 2) : 0);
    const size = Math.max(1, Math.round((max - min) / DIAL_STEPS));
    this.send(control, now + size * Math.sign(towards - now));
  }

  private send(control: Control, wanted: number): void {
    const value = clampToControl(wanted, control);
    if (control.continuous && this.sent.get(this.definitionOf(control)) === value) return;
    if (control.continuous) this.sent.set(this.definitionOf(control), value);
    this.console.control(control, value);
  }
}
