import type { Player, Room, Sender } from "zstar";
import { Avatar, zoneAt } from "zstar/walk";
import { box } from "../common/blocks.ts";
import { meshOf, type Rgb } from "../common/faces.ts";
import { COLORS, defineFigure, Figure } from "../common/figure.ts";
import { Patron } from "./barkeeper.ts";
import type { NamedRoom, Place } from "./place.ts";

/** The first object id of the guest in seat 0. */
const FIRST_ID = 1000;
/** How many object ids each guest has. A guest's first object id is also the id of the mesh for its name. */
const IDS_EACH = 5;
/** The mesh id of the plate behind a guest's name. */
const PLATE = 4;
/** The HUD id of the text that names the part of the place that the guest is in. */
const ROOM_NAME = 1;
const LABEL = { y: 2, height: 0.11, maxLetters: 20 };
/** A guest who has fallen this many metres below the terrain goes back to the start. */
const MAX_FALL = 30;

/** Sends the meshes that all guests share. */
export function defineGuests(to: Sender): void {
  const hair: Rgb = [0.3, 0.18, 0.1];
  const eyes = [-0.09, 0.04].flatMap((x) => box([x, x + 0.05], [1.58, 1.63], [-0.15, -0.14], [0.1, 0.1, 0.15]));
  const hands = [-0.36, 0.26].flatMap((x) => box([x, x + 0.1], [0.74, 0.85], [-0.06, 0.06], [0.94, 0.75, 0.6]));
  const head = [
    box([-0.155, 0.155], [1.69, 1.79], [-0.155, 0.155], hair),
    box([-0.155, 0.155], [1.5, 1.69], [0.03, 0.155], hair),
  ];
  defineFigure(to, [0.94, 0.75, 0.6], [...eyes, ...hands, ...head.flat()]);
  to.send("meshInline", PLATE, ...meshOf(box([-0.5, 0.5], [-0.1, 0.1], [-0.005, 0.005], [0.08, 0.07, 0.1])));
}

/**
 * One player in the world: its avatar, the figure and the name that others see, and the part of the inn that it is in.
 */
export class Guest {
  readonly avatar: Avatar;
  readonly patron: Patron | undefined;
  /** The lowest number that was free when the guest came. It decides the figure's ids and colour. */
  readonly seat: number;
  private readonly room: Room;
  private readonly player: Player;
  private readonly place: Place;
  private readonly figure: Figure;
  private within: NamedRoom | undefined;

  constructor(room: Room, player: Player, place: Place, seat: number) {
    this.room = room;
    this.player = player;
    this.place = place;
    this.seat = seat;
    const { terrain, mesh, scale, start } = place;
    this.avatar = new Avatar(player, terrain, { mesh, scale, position: start, gait: { speed: 3.5, jump: 4.4 } });
    this.figure = new Figure(room, FIRST_ID + IDS_EACH * seat, COLORS[seat % COLORS.length] as Rgb, player);
    this.patron = place.hasBarkeeper ? new Patron(player, this.avatar) : undefined;
    this.showName();
    player.send("camera", [0, 0, 0], [0, 0, 0], 65);
    this.runScripts();
  }

  /**
   * Starts the place's client scripts. Call it again after a resume, since a client ends its scripts when its scene is
   * reset.
   */
  runScripts(): void {
    for (const url of this.place.scripts) this.player.send("loadScript", url);
  }

  tick(seconds: number, moment: number): void {
    const { avatar, place } = this;
    if (avatar.position[1] < place.terrain.min[1] - MAX_FALL) avatar.place(place.start);
    avatar.tick(seconds);
    this.figure.place(avatar, moment);
    this.patron?.tick();
    const within = zoneAt(place.rooms, avatar.position, this.within);
    if (within === this.within || within === undefined) return;
    this.within = within;
    this.player.send("hudText", ROOM_NAME, within.name, [0.5, 0.02], 0.05, [1, 0.9, 0.65, 1]);
    this.describe();
  }

  describe(): void {
    if (this.within !== undefined) this.player.chat(`${this.within.name}. ${this.within.description}`);
  }

  get whereabouts(): string {
    return `${this.player.name}: ${this.within?.name ?? "arriving"}`;
  }

  leave(): void {
    const { id } = this.figure;
    this.figure.remove();
    for (let part = 2; part < IDS_EACH; part++) this.room.send("objectRemove", id + part);
    this.room.send("meshRemove", id);
  }

  /** Shows the player's name on both sides of a plate above the figure, since letters read backwards from behind. */
  private showName(): void {
    const { room } = this;
    const { id } = this.figure;
    const letters = [...this.player.name].slice(0, LABEL.maxLetters);
    room.send("meshText", id, letters.join(""), LABEL.height, 0.005);
    for (const [part, side] of [0, 1, -1].entries()) {
      room.send("objectParent", id + 2 + part, id);
      room.send("object", id + 2 + part, side === 0 ? PLATE : id, [0, LABEL.y, 0.012 * side]);
      room.send("objectMaterial", id + 2 + part, -1, 1);
    }
    room.send("objectScale", id + 2, [LABEL.height * (letters.length + 1), 1, 1]);
    room.send("objectRotation", id + 4, [0, 180, 0]);
  }
}
