import type { Control } from "../../core/api/scene.ts";
import type { EyePose } from "../prediction/walk-predictor.ts";

/** What the player's hands are doing in one layer, for whatever walks there. It outlives a pilot, which comes and goes with the picture. */
export class WalkInput {
  heading = 0;
  pitch = 0;
  /** As the last frame has shown it. */
  eye: EyePose | undefined;
  /** The `walkFace` that has last set those. */
  face: unknown;
  /** Called before each control leaves (WALK-7). */
  beforeControl: (() => void) | undefined;
  private readonly held = new Map<string, { readonly control: Control; readonly deflection: number }>();
  /** So that a key which is up again before the next frame still counts. */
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

  /** In degrees, from a mouse or a finger. */
  look(right: number, up: number): void {
    this.lookDelta = [this.lookDelta[0] + right, this.lookDelta[1] + up];
  }

  /** For one frame: how far a control is pushed, from -1 to 1. */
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
