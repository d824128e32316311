import type { Device } from "../device.ts";
import { listOf, Mistake } from "../words.ts";
import {
  CENTRE,
  DIRECTIONS,
  type Direction,
  isBorder,
  isSamePlace,
  leavesWorld,
  type Place,
  tileBeside,
  worldBeside,
} from "../world/grid.ts";
import { MAX_PLAYERS } from "../world/world.ts";
import { look } from "./sights.ts";

/** Moving needs only the device's own copy of the map, so it never waits for a controller or a merge. */
export class Travel {
  private readonly device: Device;
  private resumeAt: Place | undefined;

  constructor(device: Device) {
    this.device = device;
  }

  get isHome(): boolean {
    const { place, id } = this.device.saved;
    return isSamePlace(place, { world: id, tile: CENTRE });
  }

  go(direction: Direction): void {
    const { saved, roster, names, presence } = this.device;
    const { world, tile } = saved.place;
    const exits = DIRECTIONS.filter((one) => this.device.world().isOpen(tile, one));
    if (!exits.includes(direction))
      throw new Mistake(
        `A wall is in the way. ${exits.length > 0 ? `You can go ${listOf(exits, "or")}.` : "You are shut in; type home."}`,
      );
    const to = {
      world: leavesWorld(tile, direction) ? worldBeside(roster.worlds, world, direction) : world,
      tile: tileBeside(tile, direction),
    };
    if (!this.device.world(to.world).admits(to.tile, saved.id))
      throw new Mistake(`That house is private, and only ${names.of(to.world)} can enter. Go round it.`);
    if (to.world !== world && to.world !== saved.id && presence.in(to.world).length >= MAX_PLAYERS)
      throw new Mistake(
        `${names.ofWorld(to.world)} has its ${MAX_PLAYERS} players. Wait until one leaves, or take another border.`,
      );
    this.arrive(to);
  }

  /** For one who is walled in. Anyone else needs a scroll. */
  escape(): void {
    const [world, { id, place }] = [this.device.world(), this.device.saved];
    const reached = new Set([place.tile]);
    for (const tile of reached) {
      if (isBorder(tile)) throw new Mistake("That is for one who is walled in. Walk, or type: use scroll");
      for (const way of DIRECTIONS)
        if (world.isOpen(tile, way) && world.admits(tileBeside(tile, way), id)) reached.add(tileBeside(tile, way));
    }
    if (place.world === id) throw new Mistake("These are your own walls. Open one, as in: open north");
    this.sendHome("You climb out, and find your way home.");
  }

  sendHome(why: string): void {
    this.device.print(why);
    this.arrive({ world: this.device.saved.id, tile: CENTRE });
  }

  /** For a player that has joined its old group again, when that world shows on the map, unless it has moved by then. */
  resumeLater(place: Place | undefined): void {
    this.resumeAt = place && place.world !== this.device.saved.id ? { ...place } : undefined;
  }

  /** After each event: moves a player whose place has ceased to be one where it can stand. */
  settle(): void {
    const { saved, roster, presence, names } = this.device;
    if (this.resumeAt !== undefined && roster.has(this.resumeAt.world)) {
      this.device.print("You are back where you left off.");
      this.arrive(this.resumeAt);
    }
    const { world, tile } = saved.place;
    // The owner always has a place, and the others by their ids, so that every device sends the same ones away.
    const ahead = presence.in(world).filter((id) => id === world || id < saved.id);
    if (!roster.has(world))
      this.sendHome("The world that you were in is no longer on the map, so you are at your bind spot.");
    else if (world !== saved.id && ahead.length >= MAX_PLAYERS)
      this.sendHome(`More than ${MAX_PLAYERS} have come into ${names.ofWorld(world)}, so you are at your bind spot.`);
    else if (!this.device.world().admits(tile, saved.id)) {
      this.device.print(`${names.of(world)} has made this a private house, so you are shown to the centre.`);
      this.arrive({ world, tile: CENTRE });
    }
  }

  private arrive(place: Place): void {
    const { device } = this;
    if (device.fights.stop()) device.print("You flee.");
    [device.saved.place, this.resumeAt] = [place, undefined];
    device.presence.beat();
    look(device);
  }
}
