import { defineGame, field, type Game, type Player, type Room } from "zstar";
import { WALK_CONTROLS } from "zstar/walk";
import { SCRIPT_FILES } from "../common/script-files.ts";
import { WEAPON_NAMES, WEAPONS } from "./rules/kit.ts";
import { type Person, Venue } from "./venue.ts";
import { MESSAGES } from "./view/stage.ts";

export interface ArenaOptions {
  /** The same seed and the same inputs give the same match. */
  readonly seed?: number;
  /** How many bots a lone player meets, up to 15. 5 by default. */
  readonly bots?: number;
}

interface State {
  venue: Venue | undefined;
}

type ArenaRoom = Room<State, typeof MESSAGES>;

const CONTROLS = {
  ...WALK_CONTROLS,
  "generic.fire": { description: "fire", continuous: true },
  "arena.weapon": { description: "weapon", min: 1, max: WEAPON_NAMES.length },
  "arena.reload": { description: "reload" },
  "arena.glasses": { description: "glasses" },
  "arena.pulse": { description: "Pulse" },
};

/** Runs what a player does, and shows its result without waiting for the tick. */
function act({ state: { venue } }: ArenaRoom, { id }: Player, action: (venue: Venue, person: Person) => void): void {
  const person = venue?.people.get(id);
  if (venue === undefined || person === undefined) return;
  action(venue, person);
  if (venue.match.news.length === 0) return;
  venue.publish();
  person.visor.refresh();
}

function holdTrigger({ match }: Venue, { player, fighter }: Person): void {
  if (WEAPONS[fighter.kit.held].isAutomatic && player.control("generic.fire") !== 0) match.fire(fighter);
}

export function createArena({
  seed = Math.floor(Math.random() * 2 ** 32),
  bots = 5,
}: ArenaOptions = {}): Game<State, typeof MESSAGES> {
  return defineGame<State, typeof MESSAGES, unknown>({
    name: "arena",
    expireAfterMs: 30_000,
    maxPlayers: 16,
    messages: MESSAGES,
    controls: CONTROLS,
    assets: SCRIPT_FILES,
    state: () => ({ venue: undefined }),
    shape: { venue: field.local() },

    onCreate(room) {
      room.state.venue = new Venue(room, seed, bots);
    },
    onJoin: (room, player) => room.state.venue?.admit(player),
    onResume: (room, player) => room.state.venue?.catchUp(player),
    onLeave(room, player) {
      room.state.venue?.dismiss(player);
    },
    onControl: (room, player, name, value) =>
      act(room, player, ({ match }, { fighter }) => {
        if (name === "generic.fire" && value !== 0) match.fire(fighter);
        else if (name === "arena.weapon") fighter.kit.choose(WEAPON_NAMES[value - 1]);
        else if (name === "arena.reload") match.reload(fighter);
        else if (name === "arena.glasses") fighter.kit.toggleGlasses();
        else if (name === "arena.pulse") match.startPulse(fighter);
      }),
    onTick({ state: { venue } }, seconds) {
      // A client that walks fires with its steps, each of which says what it saw.
      for (const person of venue?.people.values() ?? [])
        if (!person.avatar.isPredicted) holdTrigger(venue as Venue, person);
      venue?.tick(seconds);
    },
    on: {
      walkStep: (room, player, ...step) =>
        act(room, player, (venue, person) => {
          person.avatar.step(...step);
          if (step[1] > 0) holdTrigger(venue, person);
        }),
    },
  });
}

export default createArena();
