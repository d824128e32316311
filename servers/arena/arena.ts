// The arena, a first-person deathmatch. This file connects the SDK's hooks to a room's `MatchController`.
import { defineGame, field, type Player, type Room } from "zstar";
import { WALK_CONTROLS } from "zstar/walk";
import { SCRIPT_FILES } from "../common/script-files.ts";
import { MatchController, type Person } from "./match-controller.ts";
import { WEAPON_NAMES, WEAPONS } from "./rules/kit.ts";
import { MESSAGES } from "./view/shared-view.ts";

export interface ArenaOptions {
  /** The same seed and the same inputs give the same match. */
  readonly seed?: number;
  /** How many bots a lone player meets, up to 15. 5 by default. */
  readonly bots?: number;
}

interface State {
  controller: MatchController | undefined;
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

/** Runs a player's action. If the action causes events, they are shown at once and do not wait for the next tick. */
function act(
  { state: { controller } }: ArenaRoom,
  { id }: Player,
  action: (controller: MatchController, person: Person) => void,
): void {
  const person = controller?.people.get(id);
  if (controller === undefined || person === undefined) return;
  action(controller, person);
  if (controller.match.events.length === 0) return;
  controller.publish();
  person.view.refresh();
}

/** Fires an automatic weapon if the player is holding the trigger. */
function holdTrigger({ match }: MatchController, { player, fighter }: Person): void {
  if (WEAPONS[fighter.kit.held].isAutomatic && player.control("generic.fire") !== 0) match.fire(fighter);
}

export function createArena({ seed = Math.floor(Math.random() * 2 ** 32), bots = 5 }: ArenaOptions = {}) {
  return defineGame<State, typeof MESSAGES, unknown>({
    name: "arena",
    expireAfterMs: 30_000,
    maxPlayers: 16,
    messages: MESSAGES,
    controls: CONTROLS,
    assets: SCRIPT_FILES,
    state: () => ({ controller: undefined }),
    shape: { controller: field.local() },

    onCreate(room) {
      room.state.controller = new MatchController(room, seed, bots);
    },
    onJoin: (room, player) => room.state.controller?.admit(player),
    onResume: (room, player) => room.state.controller?.catchUp(player),
    onLeave(room, player) {
      room.state.controller?.remove(player);
    },
    onControl: (room, player, name, value) =>
      act(room, player, ({ match }, { fighter }) => {
        if (name === "generic.fire" && value !== 0) match.fire(fighter);
        else if (name === "arena.weapon") fighter.kit.choose(WEAPON_NAMES[value - 1]);
        else if (name === "arena.reload") match.reload(fighter);
        else if (name === "arena.glasses") fighter.kit.toggleGlasses();
        else if (name === "arena.pulse") match.startPulse(fighter);
      }),
    onTick({ state: { controller } }, seconds) {
      if (controller === undefined) return;
      // If a client predicts its own walking, its automatic fire is handled in `walkStep` and not here. Each step says
      // which past moment the client was showing, and the shot is checked against that moment.
      for (const person of controller.people.values()) if (!person.avatar.isPredicted) holdTrigger(controller, person);
      controller.tick(seconds);
    },
    on: {
      walkStep: (room, player, ...step) =>
        act(room, player, (controller, person) => {
          person.avatar.step(...step);
          if (step[1] > 0) holdTrigger(controller, person);
        }),
    },
  });
}

export default createArena();
