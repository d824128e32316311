// Helpers with which the arena's tests place and aim fighters.
import { aimAt } from "zstar/walk";
import { chestOf } from "./rules/vectors.ts";

/** The z of a lane along the south wall, where the floor is clear from x = -8 to 8. */
export const LANE = 18;

export function personOf(room, name) {
  const person = [...room.state.controller.people.values()].find(({ player }) => player.name === name);
  return {
    ...person,
    get kit() {
      return person.fighter.kit;
    },
  };
}

/** Puts two players on the lane, face to face. */
export function confront(one, other, metres = 8) {
  one.avatar.place([-metres / 2, 0, LANE], -90);
  other.avatar.place([metres / 2, 0, LANE], 90);
}

export function aim({ avatar }, feet) {
  const { heading, pitch } = aimAt(avatar.eyes, chestOf(feet));
  avatar.face(heading, pitch);
}
