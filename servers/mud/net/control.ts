import type { Device } from "../device.ts";
import { hashOf } from "../words.ts";
import { MAX_RANK } from "../world/entries.ts";
import { TIMEOUT_BEATS } from "./presence.ts";

type Claim = readonly [holder: string, beats: number];

/** Which member decides a world's sales and fights: its owner, or else whoever has held it longest. */
export class Control {
  /** The worlds that this device stands in for, each with the beats for which it has. An owner needs no claim. */
  readonly held = new Map<string, number>();
  private readonly device: Device;
  /** For how many beats nobody has claimed each world. */
  private readonly vacant = new Map<string, number>();
  private listenedBeats = 0;

  constructor(device: Device) {
    this.device = device;
  }

  /** Until then, a member that seems absent may only not have been heard yet. */
  get hasListened(): boolean {
    return this.listenedBeats > TIMEOUT_BEATS;
  }

  /** Undefined while the world changes hands. */
  of(world: string): string | undefined {
    if (this.device.roster.isActive(world)) return world;
    return this.claimsTo(world).sort(([one, long], [other, longer]) => longer - long || (one < other ? -1 : 1))[0]?.[0];
  }

  isOwn(world: string): boolean {
    return this.of(world) === this.device.saved.id;
  }

  /** For a new group. */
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

  /** All who see the same members choose the same one. If that one sees others, any takes it after a further timeout. */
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

  /** The count stands still while there is a rival, so that both compare the same two numbers, however late they hear them. */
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
