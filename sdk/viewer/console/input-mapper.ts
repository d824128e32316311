import type { Control } from "../../core/api/scene.ts";
import { clampToControl } from "../../scene/scene-model.ts";
import { type Action, actionsOf, type Binding, restValueOf } from "./actions.ts";
import type { GameConsole } from "./game-console.ts";

/** How many key presses move a dial from one end to the other. A dial is a control that keeps its value on release. */
const DIAL_STEPS = 28;

/**
 * Turns presses and releases of keys, buttons and sticks into control values for the console's front layer, which is
 * the layer that has the camera and the controls. The browser and the terminal both use it for all those inputs.
 */
export class InputMapper {
  private readonly console: GameConsole;
  /** The binding of each source (a key, finger, button or stick) that is held down, in the order of pressing. */
  private readonly held = new Map<string, Binding>();
  /**
   * The last value sent for each continuous control. The key is the control's definition message, because a server
   * forgets the value when it defines the control again.
   */
  private sent = new WeakMap<object, number>();
  private layer: unknown;
  private cached: { readonly sources: unknown[]; readonly actions: Action[] } = { sources: [], actions: [] };

  constructor(console: GameConsole) {
    this.console = console;
  }

  /**
   * The current actions. The same array is returned until a control or a binding changes, so callers can compare it.
   */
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

  /** Handles a key press. Returns false if no action has the key. */
  keyDown(key: string, isRepeat = false): boolean {
    const action = this.actions.find(({ keys }) => keys.includes(key));
    // A one-shot button acts once for each press. Key repeat also counts for a dial's step, for a `-` or `+` action,
    // and for a continuous control.
    const repeats = action?.isStep || action?.sign === "-" || action?.sign === "+" || this.find(action)?.continuous;
    if (action !== undefined && (repeats || !isRepeat)) this.press(key, action);
    return action !== undefined;
  }

  /** Applies a binding. `source` names the key, finger or button, and is later passed to `release`. */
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

  /**
   * Releases a source. Its control goes back to the rest value (CONN-31), or to the value of another source that still
   * holds the same control.
   */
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

  /** Returns the name of the control that a source is holding, if any. */
  heldBy(source: string): string | undefined {
    return this.held.get(source)?.control;
  }

  private find(binding: Binding | undefined): Control | undefined {
    const [layer] = this.console.layers;
    if (layer !== this.layer) {
      // The front layer has changed, and its server knows nothing of the held keys or the values sent.
      this.layer = layer;
      this.held.clear();
      this.sent = new WeakMap();
    }
    return binding && this.console.scene.controls().find(({ name }) => name === binding.control);
  }

  private definitionOf({ id }: Control): object {
    return this.console.scene.get("control", id, "definition") as object;
  }

  /** Moves a dial by one step. A dial starts at 0, or in the middle of its range if the range does not include 0. */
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
