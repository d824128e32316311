import type { Device } from "../device.ts";
import { CommandError, listOf } from "../words.ts";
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

/**
 * Moves the player. Moving needs only the device's own copy of the map, so it never waits for a controller or for a
 * merge.
 */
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
      throw new CommandError(
        `A wall is in the way. ${exits.length > 0 ? `You can go ${listOf(exits, "or")}.` : "You are shut in; type home."}`,
      );
    const to = {
      world: leavesWorld(tile, direction) ? worldBeside(roster.worlds, world, direction) : world,
      tile: tileBeside(tile, direction),
    };
    if (!this.device.world(to.world).admits(to.tile, saved.id))
      throw new CommandError(`That house is private, and only ${names.of(to.world)} can enter. Go round it.`);
    if (to.world !== world && to.world !== saved.id && presence.in(to.world).length >= MAX_PLAYERS)
      throw new CommandError(
        `${names.ofWorld(to.world)} has its ${MAX_PLAYERS} players. Wait until one leaves, or take another border.`,
      );
    this.arrive(to);
  }

  /**
   * Takes a player who is walled in back to its bind spot, the centre of its own world. A player who is not walled in
   * needs a scroll for that.
   */
  escape(): void {
    const world = this.device.world();
    const { id, place } = this.device.saved;
    const reached = new Set([place.tile]);
    for (const tile of reached) {
      if (isBorder(tile)) throw new CommandError("That is for one who is walled in. Walk, or type: use scroll");
      for (const way of DIRECTIONS)
        if (world.isOpen(tile, way) && world.admits(tileBeside(tile, way), id)) reached.add(tileBeside(tile, way));
    }
    if (place.world === id) throw new CommandError("These are your own walls. Open one, as in: open north");
    this.sendHome("You climb out, and find your way home.");
  }

  sendHome(why: string): void {
    this.device.print(why);
    this.arrive({ world: this.device.saved.id, tile: CENTRE });
  }

  /**
   * Remembers the place to which a player returns after it has rejoined its old group. `settle` moves the player there
   * as soon as that world is on the map. If the player moves before then, the place is forgotten.
   */
  resumeLater(place: Place | undefined): void {
    this.resumeAt = place && place.world !== this.device.saved.id ? { ...place } : undefined;
  }

  /** Runs after each event, and moves the player if it can no longer stay where it is. */
  settle(): void {
    const { saved, roster, presence, names } = this.device;
    if (this.resumeAt !== undefined && roster.has(this.resumeAt.world)) {
      this.device.print("You are back where you left off.");
      this.arrive(this.resumeAt);
    }
    const { world, tile } = saved.place;
    // If a world has too many players, the owner and the players with the lowest ids stay. So all devices agree on who
    // must leave.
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
    device.saved.place = place;
    this.resumeAt = undefined;
    device.presence.beat();
    look(device);
  }
}
