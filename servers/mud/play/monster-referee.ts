import type { Device } from "../device.ts";
import { type Handlers, message } from "../net/messages.ts";
import type { Monster } from "../world/world.ts";
import { MONSTERS } from "./monsters.ts";

/** A dead monster comes back after this many beats, which is half a minute. */
const REST_BEATS = 60;

/** What the controller knows of one life of one monster. */
interface MonsterRecord {
  readonly life: number;
  /** The total damage that each player has reported, for each of its fights. */
  readonly harm: Map<string, number>;
  deadBeats: number;
}

/**
 * The side of fights that runs on a world's controller (see `WorldControl`). It adds up the blows, records the killer,
 * and revives dead monsters.
 */
export class MonsterReferee {
  private readonly device: Device;
  private readonly records = new Map<string, MonsterRecord>();

  constructor(device: Device) {
    this.device = device;
  }

  readonly on: Handlers = {
    "mud.strike": (from, id, slot, life, round, dealt, fight) => {
      const { control, outbox, names, saved, presence } = this.device;
      const world = this.device.world(id);
      const monster = world.monsters.find((one) => one.slot === slot && one.life === life && one.isAlive);
      if (monster === undefined || !control.isOwn(id) || !(from === saved.id || presence.members.has(from))) return;
      const { harm } = this.recordOf(id, monster);
      const key = `${from} ${fight}`;
      if (dealt > 0) harm.set(key, Math.max(dealt, harm.get(key) ?? 0));
      const left = [...harm.values()].reduce(
        (health, part) => Math.max(0, health - part),
        MONSTERS[monster.kind].health,
      );
      if (left === 0) world.recordKill(monster, from, names.given(from), saved.id);
      outbox.send(from, message("mud.struck", id, slot, life, round, left));
    },
  };

  tick(): void {
    const { saved, control } = this.device;
    for (const id of [saved.id, ...control.held.keys()]) {
      const world = this.device.world(id);
      for (const monster of world.monsters) {
        if (monster.isAlive) continue;
        const record = this.recordOf(id, monster);
        record.deadBeats++;
        if (record.deadBeats > REST_BEATS) world.revive(monster.slot);
      }
    }
  }

  private recordOf(world: string, { slot, life }: Monster): MonsterRecord {
    const key = `${world}/${slot}`;
    if (this.records.get(key)?.life !== life) this.records.set(key, { life, harm: new Map(), deadBeats: 0 });
    return this.records.get(key) as MonsterRecord;
  }
}
