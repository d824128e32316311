import { defineGame, field, type Game, type NoMessages, type Room } from "zstar";
import { hasAccount, readAccount, writeAccount } from "../common/accounts.ts";
import { botInput } from "./bot.ts";
import { Cockpit } from "./cockpit.ts";
import { CONTROLS } from "./pad.ts";
import { step } from "./rules.ts";
import { type Driver, seat } from "./seats.ts";
import { Stage } from "./stage.ts";
import { relaunch } from "./tracers.ts";
import { createWorld, TICK_RATE, type World } from "./world.ts";

export interface TankOptions {
  /** The same seed and the same inputs give the same game. */
  readonly seed: number;
  /** How many opponents a lone player gets, up to 5. 3 by default. */
  readonly bots?: number;
}

interface Data {
  /** An instance, so it is not stored, and draws everything afresh after a load. */
  readonly cockpit: Cockpit;
  /** What the player's tank starts with, and then what was last saved. */
  money: number;
}

type State = World & { stage: Stage | undefined };
type TankRoom = Room<State, NoMessages, Data>;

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
    inner: field.hidden(),
  }),
  shots: field.hidden(),
  shotsFired: field.hidden(),
  tick: field.hidden(),
  nextRoundAt: field.hidden(),
  dice: field.hidden(),
  stage: field.local(),
} as const;

export function createTank({ seed, bots = 3 }: TankOptions): Game<State, NoMessages, Data> {
  return defineGame({
    name: "tank",
    expireAfterMs: 30_000,
    tickRate: TICK_RATE,
    controls: CONTROLS,
    shape: SHAPE,
    state: (): State => ({ ...createWorld(seed), stage: undefined }),
    playerData: (): Data => ({ cockpit: new Cockpit(), money: 0 }),

    onCreate(room) {
      room.state.stage = new Stage(room);
    },
    onJoin(room, player) {
      player.data.money = readAccount(room, "money", player.name);
      relaunch(player, room.state);
    },
    onResume: (room, player) => relaunch(player, room.state),
    onLeave(room) {
      // An empty room does not tick, and the next player should not find the last one's round.
      seat(room.state, driversOf(room), bots);
    },
    onControl: (_room, player, name, value) => player.data.cockpit.pad.use(name, value),
    onTick: (room) => tick(room, bots),
    tasks: {
      saveMoney: (room, name: string, money: number) => writeAccount(room, "money", name, money),
    },
  });
}

export default createTank({ seed: Math.floor(Math.random() * 2 ** 32) });

function tick(room: TankRoom, bots: number): void {
  const { state } = room;
  const people = [...room.players];
  const inputs = new Map(
    people.map((player) => [player.id, player.data.cockpit.pad.take((name) => player.control(name))]),
  );
  seat(state, driversOf(room), bots);
  const happenings = step(state, (tank) => inputs.get(tank.id) ?? botInput(state, tank));
  saveMoney(room);

  state.stage?.tick(state, happenings);
  for (const player of people) player.data.cockpit.tick(player, state, state.stage?.models.get(player.id), happenings);
}

function driversOf({ players }: TankRoom): Driver[] {
  return Array.from(players, ({ id, name, away, data }) => ({ id, name, away, money: data.money }));
}

/** By a task, so that the tick is never run again for want of a named object. */
function saveMoney(room: TankRoom): void {
  for (const player of room.players) {
    const money = room.state.tanks.get(player.id)?.money ?? player.data.money;
    if (money === player.data.money) continue;
    player.data.money = money;
    if (hasAccount(player)) room.schedule("saveMoney", { afterMs: 0, id: `money/${player.name}` }, player.name, money);
  }
}
