// Maps analog sticks to controls, for both the gamepad and the on-screen stick.

import type { Control } from "../../../core/api/scene.ts";
import type { Action } from "../../console/actions.ts";
import type { InputMapper } from "../../console/input-mapper.ts";

const DEAD_ZONE = 0.2;
/**
 * How far a stick must move to set an on/off control, from 0 to 1. The threshold is high, so that a sideways push does
 * not also count as up.
 */
const DIGITAL_THRESHOLD = 0.55;

/** One axis of a gamepad's stick or of the on-screen stick. It presses and releases a control as the stick moves. */
export class StickAxis {
  private readonly inputMapper: InputMapper;
  private readonly source: string;
  private value = 0;

  constructor(inputMapper: InputMapper, source: string) {
    this.inputMapper = inputMapper;
    this.source = source;
  }

  /** `deflection` is the stick's position on this axis, from -1 to 1. */
  move(control: Control | undefined, deflection: number): void {
    let limit = 0;
    if (control !== undefined) limit = deflection < 0 ? Math.min(0, control.min) : Math.max(0, control.max);
    const isAnalog = control?.continuous && Math.abs(limit) > 1;
    const fraction = isAnalog
      ? Math.max(0, Math.abs(deflection) - DEAD_ZONE) / (1 - DEAD_ZONE)
      : Number(Math.abs(deflection) > DIGITAL_THRESHOLD);
    const value = Math.round(limit * Math.min(1, fraction));
    if (value === this.value) return;
    this.value = value;
    if (control === undefined || value === 0) this.inputMapper.release(this.source);
    else this.inputMapper.press(this.source, { control: control.name, value });
  }
}

/**
 * Chooses the controls for the main stick's two axes. `others` lists the actions that are left for buttons, with
 * `generic.fire` first.
 */
export function layoutOf(
  controls: readonly Control[],
  actions: readonly Action[],
): { x?: Control; y?: Control; others: Action[] } {
  const find = (name: string): Control | undefined => controls.find((control) => control.name === name);
  const x = find("generic.strafe") ?? find("generic.turn.x");
  const y = find("generic.thrust") ?? find("generic.turn.y");
  // If the main stick strafes, the player turns with the other stick or by dragging, so turning needs no buttons.
  const isOnStick = (name: string): boolean =>
    name === x?.name || name === y?.name || (x?.name === "generic.strafe" && name.startsWith("generic.turn."));
  const rest = actions.filter(({ control }) => !isOnStick(control));
  const isFire = ({ control }: Action): boolean => control === "generic.fire";
  return { x, y, others: [...rest.filter(isFire), ...rest.filter((action) => !isFire(action))] };
}
