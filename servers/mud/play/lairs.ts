import type { Device } from "../device.ts";
import { type Handlers, message } from "../net/messages.ts";
import type { Monster } from "../world/world.ts";
import { MONSTERS } from "./monsters.ts";

/** Half a minute. */
const REST_BEATS = 60;

interface Lair {
  readonly life: number;
  /** What each player says it has dealt, in each of its fights. */
  readonly harm: Map<string, number>;
  deadBeats: number;
}

/** A controller's side of fights: it adds up the blows, names the killer, and brings the dead back. */
export class Lairs {
  private readonly device: Device;
  private readonly lairs = new Map<string, Lair>();

  constructor(device: Device) {
    this.device = device;
  }

  readonly on: Handlers = {
    "mud.strike": (from, id, slot, life, round, dealt, fight) => {
      const { control, post, names, saved, presence } = this.device;
      const world = this.device.world(id);
      const monster = world.monsters.find((one) => one.slot === slot && one.life === life && one.isAlive);
      if (monster === undefined || !control.isOwn(id) || !(from === saved.id || presence.members.has(from))) return;
      const { harm } = this.lairOf(id, monster);
      const key = `${from} ${fight}`;
      if (dealt > 0) harm.set(key, Math.max(dealt, harm.get(key) ?? 0));
      const left = [...harm.values()].reduce(
        (health, part) => Math.max(0, health - part),
        MONSTERS[monster.kind].health,
      );
      if (left === 0) world.recordKill(monster, from, names.given(from), saved.id);
      post.to(from, message("mud.struck", id, slot, life, round, left));
    },
  };

  tick(): void {
    const { saved, control } = this.device;
    for (const id of [saved.id, ...control.held.keys()]) {
      const world = this.device.world(id);
      for (const monster of world.monsters)
        if (!monster.isAlive && ++this.lairOf(id, monster).deadBeats > REST_BEATS) world.revive(monster.slot);
    }
  }

  private lairOf(world: string, { slot, life }: Monster): Lair {
    const key = `${world}/${slot}`;
    if (this.lairs.get(key)?.life !== life) this.lairs.set(key, { life, harm: new Map(), deadBeats: 0 });
    return this.lairs.get(key) as Lair;
  }
}
