// The walking game: players walk through an inn or a model file, see each other, and chat. This file connects the SDK's
// hooks to `Guest`, which does the work for one player.
import { defineGame, field, type Player, type Room } from "zstar";
import { WALK_CONTROLS } from "zstar/walk";
import { drawBarkeeper } from "./barkeeper.ts";
import { defineGuests, Guest } from "./guest.ts";
import { buildInn } from "./inn.ts";
import type { Place } from "./place.ts";

export { ownPlace } from "./own-model.ts";

const TICK_RATE = 20;

/** The guests of one room, by player id. The list is not stored, so after a restart everyone is at the start again. */
class GuestList {
  readonly guests = new Map<number, Guest>();
  ticks = 0;

  admit(room: Room, player: Player, place: Place): void {
    const taken = new Set(Array.from(this.guests.values(), ({ seat }) => seat));
    let seat = 0;
    while (taken.has(seat)) seat++;
    this.guests.set(player.id, new Guest(room, player, place, seat));
  }
}

interface State {
  guestList: GuestList | undefined;
}

const guestOf = ({ state }: Room<State>, { id }: Player): Guest | undefined => state.guestList?.guests.get(id);

export function createWalk(place: Place = buildInn()) {
  return defineGame<State, Record<never, never>, unknown>({
    name: "walk",
    expireAfterMs: 30_000,
    tickRate: TICK_RATE,
    controls: WALK_CONTROLS,
    assets: place.assets,
    state: () => ({ guestList: undefined }),
    shape: { guestList: field.local() },

    onCreate(room) {
      const guestList = new GuestList();
      room.state.guestList = guestList;
      place.draw(room);
      defineGuests(room);
      if (place.hasBarkeeper) drawBarkeeper(room);
      for (const player of room.players) guestList.admit(room, player, place);
    },
    onJoin(room, player) {
      room.state.guestList?.admit(room, player, place);
      room.except(player).chat(`${player.name} has arrived.`);
      player.chat("Say look to read a room's description again, or who to find the others.");
    },
    onResume: (room, player) => guestOf(room, player)?.runScripts(),
    onLeave(room, player) {
      guestOf(room, player)?.leave();
      room.state.guestList?.guests.delete(player.id);
      room.chat(`${player.name} has left.`);
    },
    onTick({ state: { guestList } }, seconds) {
      if (guestList === undefined) return;
      guestList.ticks++;
      const moment = (guestList.ticks * 1000) / TICK_RATE;
      for (const guest of guestList.guests.values()) guest.tick(seconds, moment);
    },
    onControl(room, player, name, value) {
      if (name === "walk.answer") guestOf(room, player)?.patron?.answer(value);
    },
    on: {
      walkStep: (room, player, ...step) => guestOf(room, player)?.avatar.step(...step),
      chatMSG(room, player, text, channel) {
        const word = text.trim().toLowerCase();
        if (word === "look") guestOf(room, player)?.describe();
        else if (word === "who")
          for (const guest of room.state.guestList?.guests.values() ?? []) player.chat(guest.whereabouts);
        else if (!guestOf(room, player)?.patron?.hear(word)) player.say(text, channel);
      },
    },
  });
}

export default createWalk();
