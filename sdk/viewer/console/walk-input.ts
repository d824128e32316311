import type { Control } from "../../core/api/scene.ts";
import type { EyePose } from "../prediction/walk-predictor.ts";

/**
 * Collects the player's walking input for one layer between frames, for the `WalkPredictor` to consume. The layer owns
 * this object, so the view direction survives when the predictor is replaced, as it is when the terrain reloads.
 */
export class WalkInput {
  heading = 0;
  pitch = 0;
  /** The eye's pose in the last frame. */
  eye: EyePose | undefined;
  /** The `walkFace` message that last set `heading` and `pitch`, so that each such message is applied only once. */
  face: unknown;
  /** Called before each control is sent, so that the predictor can first send a step with the current view (WALK-7). */
  beforeControl: (() => void) | undefined;
  private readonly held = new Map<string, { readonly control: Control; readonly deflection: number }>();
  /** The controls pressed since the last frame, so that a key which is released before the next frame still counts. */
  private readonly taps = new Map<string, number>();
  private lookDelta: [right: number, up: number] = [0, 0];

  /** The continuous controls that are not at rest. */
  get holding(): Control[] {
    return Array.from(this.held.values(), ({ control }) => control);
  }

  use(control: Control, value: number): void {
    const deflection = value / (value < 0 ? -control.min : control.max) || 0;
    if (deflection !== 0) this.taps.set(control.name, deflection);
    if (deflection !== 0 && control.continuous) this.held.set(control.name, { control, deflection });
    else this.held.delete(control.name);
  }

  /** Adds a turn of the view by a mouse or a finger, in degrees. */
  look(right: number, up: number): void {
    this.lookDelta = [this.lookDelta[0] + right, this.lookDelta[1] + up];
  }

  /** Returns how far a control is pushed in this frame, from -1 to 1, and removes the control from `taps`. */
  take(name: string): number {
    const deflection = this.held.get(name)?.deflection ?? this.taps.get(name) ?? 0;
    this.taps.delete(name);
    return deflection;
  }

  takeLookDelta(): [right: number, up: number] {
    const { lookDelta } = this;
    this.lookDelta = [0, 0];
    return lookDelta;
  }
}
