// All that a device keeps across restarts. It is plain data, so the SDK's store can hold it. The names of its fields
// are the stored format, and must not change.
import { type Dice, roll } from "../common/random.ts";
import { type Character, createCharacter } from "./play/character.ts";
import type { Offer, Verdict } from "./play/terms.ts";
import { CENTRE, type Place } from "./world/grid.ts";
import type { Entry } from "./world/sheets.ts";

export interface Saved {
  /** The device's id, which is also the id of its world. */
  readonly id: string;
  name: string;
  readonly character: Character;
  place: Place;
  /** The id of the device's group. A device that has joined nobody is a group of one. */
  group: string;
  /** The group that the player last left, and where the player stood at that moment. */
  left: { readonly group: string; readonly place: Place } | null;
  /** The group's shared data: the roster, and a copy of every world. See world/sheets.ts. */
  readonly sheets: Map<string, Map<string, Entry>>;
  /** The address from which each member was last heard, by its id. */
  readonly addresses: Map<string, string>;
  /** The friends' ids, each with the name that this player uses for that friend. */
  readonly friends: Map<string, string>;
  /** This player's open offer to each other player, by that player's id. */
  readonly offers: Map<string, Offer>;
  /** This player's answer to the last offer from each other player. It is sent again if that offer is repeated. */
  readonly verdicts: Map<string, Verdict>;
  offersMade: number;
  /** How many of a ware the player has bought in a world, by `WORLD/WARE`. */
  readonly bought: Map<string, number>;
  /** For each monster, by `WORLD/SLOT`: its `Monster.life` when this player was last rewarded for killing it. */
  readonly trophies: Map<string, number>;
}

export function createSaved(id: string, name: string, dice: Dice): Saved {
  return {
    id,
    name,
    character: createCharacter(dice),
    place: { world: id, tile: CENTRE },
    group: newGroupId(id, dice),
    left: null,
    sheets: new Map(),
    addresses: new Map(),
    friends: new Map(),
    offers: new Map(),
    verdicts: new Map(),
    offersMade: 0,
    bought: new Map(),
    trophies: new Map(),
  };
}

export function newGroupId(founder: string, dice: Dice): string {
  return (
    founder.slice(0, 8) +
    Math.floor(roll(dice, 0, 2 ** 32))
      .toString(16)
      .padStart(8, "0")
  );
}
