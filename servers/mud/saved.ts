// All that a device keeps. It is plain data, so the SDK's store can hold it.
import { type Dice, roll } from "../common/random.ts";
import { type Character, createCharacter } from "./play/character.ts";
import type { Offer, Verdict } from "./play/terms.ts";
import { CENTRE, type Place } from "./world/grid.ts";
import type { Entry } from "./world/sheets.ts";

export interface Saved {
  /** Also that of its world. */
  readonly id: string;
  name: string;
  readonly character: Character;
  place: Place;
  /** A device that has joined nobody is a group of one. */
  group: string;
  /** Where the player stood in the group that it has last left. */
  left: { readonly group: string; readonly place: Place } | null;
  /** The roster and a copy of every world. */
  readonly sheets: Map<string, Map<string, Entry>>;
  /** Where each member was last heard. */
  readonly addresses: Map<string, string>;
  /** The player's own name for each. */
  readonly friends: Map<string, string>;
  /** The open offer to each other player, and the answer to the last one from each. */
  readonly offers: Map<string, Offer>;
  readonly verdicts: Map<string, Verdict>;
  offersMade: number;
  /** How many of a ware it has taken from each merchant, and the last life of each monster that it was rewarded for. */
  readonly bought: Map<string, number>;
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
