import type { Control } from "../../core/api/scene.ts";
import type { Keyed } from "../../scene/key.ts";
import { clampToControl, readControl } from "../../scene/scene-model.ts";

/** Exactly the controls that one client has been told of, from whichever audience, with their values. */
export class ControlSet {
  private readonly controls = new Map<number, Control & { value: number }>();

  /** Takes a message of the family `control` that goes to the client. */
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

  /** `isAtRest` is for a player who is away, whose keys are taken as released meanwhile. */
  held(name: string, isAtRest: boolean): number {
    for (const control of this.controls.values()) {
      if (control.name === name) return isAtRest && control.continuous ? clampToControl(0, control) : control.value;
    }
    return 0;
  }

  /** Takes the client's `control`. Undefined if it has none with that id (CONN-30). */
  use(id: number, given: number): { name: string; value: number } | undefined {
    const control = this.controls.get(id);
    if (control === undefined) return undefined;
    const value = clampToControl(given, control);
    if (control.continuous) control.value = value;
    return { name: control.name, value };
  }
}
