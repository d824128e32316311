/**
 * Walking over any triangle mesh, with client-side prediction and lag compensation. It runs in Node.js and in a
 * browser.
 *
 * A server builds a {@link Terrain}, gives each player an {@link Avatar}, and shows each body to the other players
 * through a {@link Track}. {@link walk} is the physics alone, and needs no server.
 *
 * @module zstar/walk
 */

export type { FailureCode } from "../../protocol/errors.ts";
export type { Vector } from "../core/api/scene.ts";
export type { Pose } from "../scene/pose.ts";
export { aimAt, directionOf, raycastBody } from "./aim.ts";
export { Avatar, type AvatarOptions } from "./avatar.ts";
export type { Gait } from "./gait.ts";
export { SHOWN_DELAY_MS } from "./pose-history.ts";
export { type Step, WALK_CONTROLS } from "./step.ts";
export { type Hit, Terrain } from "./terrain.ts";
export { Track } from "./track.ts";
export { type Body, hasRoom, type Intent, walk } from "./walk.ts";
export { type Zone, zoneAt, zonesAt } from "./zones.ts";
