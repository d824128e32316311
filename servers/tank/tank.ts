import { defineGame, field, type Game, type NoMessages, type Room } from "zstar";
import { botInput } from "./bot.ts";
import { Cockpit } from "./cockpit.ts";
import { CONTROLS } from "./pad.ts";
import { step } from "./rules.ts";
import { seat } from "./seats.ts";
import { Stage } from "./stage.ts";
import { relaunch } from "./tracers.ts";
import { createWorld, TICK_RATE, type World } from "./world.ts";

export interface TankOptions {
  /** The same seed and the same inputs give the same game. */
  readonly seed: number;
  /** How many opponents a lone player gets, up to 5. 3 by default. */
  readonly bots?: number;
}

type State = World & { stage: Stage | undefined };
type TankRoom = Room<State, NoMessages, Cockpit>;

const metres = field.precision(0.01);

/** Clients get the tanks and the winner. With the dice or a bot's plan, they could tell what comes next. */
const SHAPE = {
  tanks: field.each({
    id: "i",
    seat: "i",
    name: "s",
    x: metres,
    z: metres,
    heading: field.precision(0.1),
    health: "i",
    kills: "i",
    deaths: "i",
    money: "i",
    upgrades: field.record({ armour: "i", gun: "i", engine: "i" }),
    inner: field.local(),
  }),
  shots: field.local(),
  shotsFired: field.local(),
  tick: field.local(),
  nextRoundAt: field.local(),
  dice: field.local(),
  stage: field.local(),
} as const;

export function createTank({ seed, bots = 3 }: TankOptions): Game<State, NoMessages, Cockpit> {
  return defineGame({
    name: "tank",
    tickRate: TICK_RATE,
    controls: CONTROLS,
    shape: SHAPE,
    state: (): State => ({ ...createWorld(seed), stage: undefined }),
    playerData: (): Cockpit => new Cockpit(),

    onCreate(room) {
      room.state.stage = new Stage(room);
    },
    onJoin: (room, player) => relaunch(player, room.state),
    onResume: (room, player) => relaunch(player, room.state),
    // An empty room does not tick, and the next player should not find the last one's round.
    onLeave: (room) => seat(room.state, [...room.players], bots),
    onControl: (_room, player, name, value) => player.data.pad.use(name, value),
    onTick: (room) => tick(room, bots),
  });
}

export default createTank({ seed: Math.floor(Math.random() * 2 ** 32) });

function tick({ state, players }: TankRoom, bots: number): void {
  const people = [...players];
  const inputs = new Map(people.map((player) => [player.id, player.data.pad.take((name) => player.control(name))]));
  seat(state, people, bots);
  const happenings = step(state, (tank) => inputs.get(tank.id) ?? botInput(state, tank));

  state.stage?.tick(state, happenings);
  for (const player of people) player.data.tick(player, state, state.stage?.models.get(player.id), happenings);
}
