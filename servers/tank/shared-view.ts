import type { Room } from "zstar";
import { Effects } from "./effects.ts";
import { buildScenery } from "./scenery.ts";
import { TankModel } from "./tank-model.ts";
import { Tracers } from "./tracers.ts";
import type { GameEvent, World } from "./world.ts";

/**
 * Shows the part of the scene that all players see. It reads the world and never changes it. `PlayerView` shows the
 * rest.
 */
export class SharedView {
  /** The models, by their tanks' ids. */
  readonly models = new Map<number, TankModel>();
  private readonly room: Room;
  private readonly tracers: Tracers;
  private readonly effects: Effects;

  constructor(room: Room) {
    buildScenery(room);
    this.room = room;
    this.tracers = new Tracers(room);
    this.effects = new Effects(room);
  }

  tick(world: World, events: readonly GameEvent[]): void {
    for (const [id, model] of this.models) {
      if (world.tanks.has(id)) continue;
      model.remove();
      this.models.delete(id);
    }
    for (const [id, tank] of world.tanks) {
      const model = this.models.get(id) ?? new TankModel(this.room);
      this.models.set(id, model);
      const hasFired = events.some((it) => it.kind === "fired" && it.shot.owner === id);
      const isHit = events.some((it) => it.kind === "hit" && it.tank.id === id);
      model.update(tank, hasFired, isHit);
    }
    this.tracers.update(world);
    this.effects.tick(events);
  }
}
