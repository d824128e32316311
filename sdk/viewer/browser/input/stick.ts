import type { Control } from "../../../core/api/scene.ts";
import type { Action } from "../../console/actions.ts";
import type { InputMapper } from "../../console/input-mapper.ts";

const DEAD_ZONE = 0.2;
/** A control that has only its ends and its middle waits for a clear push, so that sideways does not also mean up. */
const DIGITAL_THRESHOLD = 0.55;

/** One axis of a gamepad's or a finger's stick. */
export class StickAxis {
  private readonly inputMapper: InputMapper;
  private readonly source: string;
  private value = 0;

  constructor(inputMapper: InputMapper, source: string) {
    this.inputMapper = inputMapper;
    this.source = source;
  }

  /** `push` runs from -1 to 1. */
  move(control: Control | undefined, deflection: number): void {
    const limit = control === undefined ? 0 : deflection < 0 ? Math.min(0, control.min) : Math.max(0, control.max);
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
