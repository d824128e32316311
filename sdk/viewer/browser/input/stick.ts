import type { Control } from "../../../core/api/scene.ts";
import type { Action } from "../../console/actions.ts";
import type { Keypad } from "../../console/keypad.ts";

const DEAD_ZONE = 0.2;
/** A control that has only its ends and its middle waits for a clear push, so that sideways does not also mean up. */
const CLEAR_PUSH = 0.55;

/** One axis of a gamepad's or a finger's stick. */
export class Axis {
  private readonly keypad: Keypad;
  private readonly source: string;
  private value = 0;

  constructor(keypad: Keypad, source: string) {
    this.keypad = keypad;
    this.source = source;
  }

  /** `push` runs from -1 to 1. */
  move(control: Control | undefined, push: number): void {
    const reach = control === undefined ? 0 : push < 0 ? Math.min(0, control.min) : Math.max(0, control.max);
    const isFine = control?.continuous && Math.abs(reach) > 1;
    const part = isFine
      ? Math.max(0, Math.abs(push) - DEAD_ZONE) / (1 - DEAD_ZONE)
      : Number(Math.abs(push) > CLEAR_PUSH);
    const value = Math.round(reach * Math.min(1, part));
    if (value === this.value) return;
    this.value = value;
    if (control === undefined || value === 0) this.keypad.release(this.source);
    else this.keypad.press(this.source, { control: control.name, value });
  }
}

/** What the main stick's two axes move, and the actions that are left for buttons, with `generic.fire` first. */
export function layoutOf(
  controls: readonly Control[],
  actions: readonly Action[],
): { x?: Control; y?: Control; others: Action[] } {
  const find = (name: string): Control | undefined => controls.find((control) => control.name === name);
  const [x, y] = [find("generic.strafe") ?? find("generic.turn.x"), find("generic.thrust") ?? find("generic.turn.y")];
  // A player that sidesteps turns by the other stick, or by dragging the view.
  const isOnStick = (name: string): boolean =>
    name === x?.name || name === y?.name || (x?.name === "generic.strafe" && name.startsWith("generic.turn."));
  const rest = actions.filter(({ control }) => !isOnStick(control));
  const isFire = ({ control }: Action): boolean => control === "generic.fire";
  return { x, y, others: [...rest.filter(isFire), ...rest.filter((action) => !isFire(action))] };
}
