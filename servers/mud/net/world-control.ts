import type { Device } from "../device.ts";
import { hashOf } from "../words.ts";
import { MAX_RANK } from "../world/entries.ts";
import { TIMEOUT_BEATS } from "./presence.ts";

/** A member that claims to control a world, and for how many beats it has done so. */
type Claim = readonly [holder: string, beats: number];

/**
 * Works out the controller of each world, which is the member whose device decides the sales and kills there. The
 * controller is the world's owner. While the owner is absent, it is the member that has claimed the world for longest.
 * Claims travel in the heartbeats.
 */
export class WorldControl {
  /** The worlds that this device controls for absent owners, each with the number of beats for which it has done so. */
  readonly held = new Map<string, number>();
  private readonly device: Device;
  /** For how many beats nobody has claimed each world. */
  private readonly vacant = new Map<string, number>();
  private listenedBeats = 0;

  constructor(device: Device) {
    this.device = device;
  }

  /** Whether the device has been in its group long enough to have heard every member that is present. */
  get hasListened(): boolean {
    return this.listenedBeats > TIMEOUT_BEATS;
  }

  /** The id of a world's controller. Undefined while the owner is absent and no member has claimed the world. */
  of(world: string): string | undefined {
    if (this.device.roster.isActive(world)) return world;
    const claims = this.claimsTo(world);
    // The longest claim comes first, and of equal claims the one with the lower id.
    claims.sort(([one, beats], [other, otherBeats]) => otherBeats - beats || (one < other ? -1 : 1));
    return claims[0]?.[0];
  }

  isOwn(world: string): boolean {
    return this.of(world) === this.device.saved.id;
  }

  /** Forgets all claims. It is called when the device changes its group. */
  reset(): void {
    this.held.clear();
    this.vacant.clear();
    this.listenedBeats = 0;
  }

  tick(): void {
    const { roster } = this.device;
    this.listenedBeats++;
    for (const world of this.held.keys()) if (!roster.has(world)) this.held.delete(world);
    for (const world of roster.worlds) {
      const controller = this.of(world);
      if (controller === undefined) this.consider(world);
      else this.vacant.delete(world);
      if (controller !== undefined && this.held.has(world)) this.defend(world, controller);
    }
  }

  private claimsTo(world: string): Claim[] {
    const { presence, saved } = this.device;
    const all = [...presence.members, [saved.id, { holds: this.held }] as const];
    return all.flatMap(([id, { holds }]): Claim[] => (holds.has(world) ? [[id, holds.get(world) as number]] : []));
  }

  /**
   * Claims a world that has no controller, if this device is the one that should. A hash picks one of the present
   * members, so all devices that see the same members agree. The picked member may see different members and so not
   * act. For that case, any member claims a world that has had no controller for more than `TIMEOUT_BEATS` beats.
   */
  private consider(world: string): void {
    const { presence, saved, names } = this.device;
    if (!this.hasListened) return;
    const beats = (this.vacant.get(world) ?? 0) + 1;
    this.vacant.set(world, beats);
    const isFirst = [...presence.members.keys()].every((id) => hashOf(id + world) >= hashOf(saved.id + world));
    if (!isFirst && beats <= TIMEOUT_BEATS) return;
    this.held.set(world, 0);
    this.device.print(`You now control ${names.ofWorld(world)}.`);
  }

  /**
   * Gives up this device's claim if another member is now the controller. Otherwise it adds one beat to the claim's
   * age. The age does not grow while there is a rival claim, so that both members compare the same two numbers, however
   * late their heartbeats arrive.
   */
  private defend(world: string, controller: string): void {
    const { saved, names } = this.device;
    if (controller !== saved.id) {
      this.held.delete(world);
      this.device.print(
        `${names.of(controller)} ${controller === world ? "is back, and " : ""}now controls ${names.ofWorld(world)}.`,
      );
    } else if (this.claimsTo(world).length === 1)
      this.held.set(world, Math.min(MAX_RANK, (this.held.get(world) as number) + 1));
  }
}
