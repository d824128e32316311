import type { Control } from "../../core/api/scene.ts";
import type { Keyed } from "../../scene/key.ts";
import { clampToControl, readControl } from "../../scene/scene-model.ts";

/**
 * The controls that one client has been sent, by any audience, with their current values. A server checks each
 * `control` message against this set, so that a client can use only the controls that it has been given (CONN-30).
 */
export class ControlSet {
  private readonly controls = new Map<number, Control & { value: number }>();

  /** Updates the set from a control's definition or removal that is being sent to the client. */
  track({ key, message }: Keyed): void {
    if (key.aspect === null) {
      this.controls.delete(key.id as number);
    } else if (message.name === "controlDef") {
      const control = readControl(message);
      const before = this.controls.get(control.id);
      const held = before?.name === control.name ? before.value : 0;
      this.controls.set(control.id, { ...control, value: control.continuous ? clampToControl(held, control) : 0 });
    }
  }

  /** Returns a control's current value, or 0 if there is no such control. `isAtRest` treats all keys as released. */
  valueNamed(name: string, isAtRest: boolean): number {
    for (const control of this.controls.values()) {
      if (control.name === name) return isAtRest && control.continuous ? clampToControl(0, control) : control.value;
    }
    return 0;
  }

  /** Applies the client's `control` message, with the value clamped. Returns undefined if no control has that id. */
  use(id: number, given: number): { name: string; value: number } | undefined {
    const control = this.controls.get(id);
    if (control === undefined) return undefined;
    const value = clampToControl(given, control);
    if (control.continuous) control.value = value;
    return { name: control.name, value };
  }
}
