// The meaning of a `walkStep` message. The client's predictor and the server's `Avatar` share this code, so that both
// move a body in exactly the same way.
import type { CoreMessages } from "../../protocol/catalogue-data.ts";
import { clamp, type Gait } from "./gait.ts";
import type { Terrain } from "./terrain.ts";
import { type Body, walk } from "./walk.ts";

/**
 * The values of a `walkStep`: its number, its length in milliseconds, forward, sideways, jump, heading, pitch, and the
 * game time that the player's screen shows.
 */
export type Step = CoreMessages["walkStep"]["values"];

export const MAX_STEP_MS = 250;
export const MAX_PITCH = 89;
/** The turning speeds in degrees per second, when a turning control is fully deflected. */
export const TURN_RATE = { heading: 150, pitch: 75 };

const axis = (description: string) => ({ description, min: -100, max: 100, continuous: true }) as const;

/**
 * The controls of a walking player, to spread into a game's `controls`.
 *
 * @example
 * ```ts
 * defineGame({ name: "meadow", controls: { ...WALK_CONTROLS, "generic.fire": { description: "tag" } } });
 * ```
 */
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
