// What a client and a server both make of a `walkStep`.
import type { CoreMessages } from "../../protocol/catalogue-data.ts";
import { clamp, type Gait } from "./gait.ts";
import type { Terrain } from "./terrain.ts";
import { type Body, walk } from "./walk.ts";

/** The values of a `walkStep`. */
export type Step = CoreMessages["walkStep"]["values"];

export const MAX_STEP_MS = 250;
export const MAX_PITCH = 89;
/** Degrees a second, for a turning control at its end. */
export const TURN_RATE = { heading: 150, pitch: 75 };

const axis = (description: string) => ({ description, min: -100, max: 100, continuous: true }) as const;

/** The controls of a player that walks, to spread into a game's `controls`. */
export const WALK_CONTROLS = {
  "generic.thrust": axis("walk"),
  "generic.strafe": axis("sidestep"),
  "generic.turn.x": axis("turn"),
  "generic.turn.y": axis("look"),
  "generic.jump": { description: "jump", continuous: true },
} as const;

export const wrapHeading = (heading: number): number => Math.fround(heading - 360 * Math.round(heading / 360));

export const clampPitch = (pitch: number): number => Math.fround(clamp(pitch, -MAX_PITCH, MAX_PITCH));

export function applyStep(terrain: Terrain, body: Body, gait: Gait, step: Step, milliseconds = step[1]): void {
  const [, , forward, sideways, jump, heading] = step;
  const intent = { forward: forward / 100, sideways: sideways / 100, jump: jump !== 0, heading: wrapHeading(heading) };
  walk(terrain, body, intent, milliseconds / 1000, gait);
}
