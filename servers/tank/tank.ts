// The tank game. This file connects the SDK's hooks to the rules, the bots and the views.
import { defineGame, field, type NoMessages, type Room } from "zstar";
import { hasAccount, readAccount, writeAccount } from "../common/accounts.ts";
import { botInput } from "./bot.ts";
import { CONTROLS } from "./controls.ts";
import { PlayerView } from "./player-view.ts";
import { step } from "./rules.ts";
import { type Driver, seat } from "./seats.ts";
import { SharedView } from "./shared-view.ts";
import { relaunch } from "./tracers.ts";
import { createWorld, TICK_RATE, type World } from "./world.ts";

export interface TankOptions {
  /** The same seed and the same inputs give the same game. */
  readonly seed: number;
  /** How many opponents a lone player gets, up to 5. 3 by default. */
  readonly bots?: number;
}

/** What the game keeps in each player's `data`. */
interface Data {
  /**
   * The player's view. The store does not keep instances of classes, so after the room is loaded each player gets a new
   * view, which draws everything again.
   */
  readonly view: PlayerView;
  /** The money that the player's tank starts with. After that, the amount that was last saved to its account. */
  money: number;
}

type State = World & { sharedView: SharedView | undefined };
type TankRoom = Room<State, NoMessages, Data>;

const metres = field.precision(0.01);

/**
 * Clients get the tanks and the winner. The random generator and the bots' plans are hidden, since they tell what comes
 * next.
 */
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
  sharedView: field.local(),
} as const;

export function createTank({ seed, bots = 3 }: TankOptions) {
  return defineGame({
    name: "tank",
    expireAfterMs: 30_000,
    tickRate: TICK_RATE,
    controls: CONTROLS,
    shape: SHAPE,
    state: (): State => ({ ...createWorld(seed), sharedView: undefined }),
    playerData: (): Data => ({ view: new PlayerView(), money: 0 }),

    onCreate(room) {
      room.state.sharedView = new SharedView(room);
    },
    onJoin(room, player) {
      player.data.money = readAccount(room, "money", player.name);
      relaunch(player, room.state);
    },
    onResume: (room, player) => relaunch(player, room.state),
    onLeave(room) {
      // An empty room does not tick, so the tanks are removed here. The next player should not find the previous round.
      seat(room.state, driversOf(room), bots);
    },
    onControl: (_room, player, name, value) => player.data.view.controls.use(name, value),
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
    people.map((player) => [player.id, player.data.view.controls.take((name) => player.control(name))]),
  );
  seat(state, driversOf(room), bots);
  const events = step(state, (tank) => inputs.get(tank.id) ?? botInput(state, tank));
  saveMoney(room);

  state.sharedView?.tick(state, events);
  for (const player of people) player.data.view.tick(player, state, state.sharedView?.models.get(player.id), events);
}

function driversOf({ players }: TankRoom): Driver[] {
  return Array.from(players, ({ id, name, away, data }) => ({ id, name, away, money: data.money }));
}

/**
 * Saves each balance that has changed. Accounts are kept in named objects, and a transaction that must wait for a named
 * object is undone and run again. So a task writes the account, and the tick never runs twice.
 */
function saveMoney(room: TankRoom): void {
  for (const player of room.players) {
    const money = room.state.tanks.get(player.id)?.money ?? player.data.money;
    if (money === player.data.money) continue;
    player.data.money = money;
    if (hasAccount(player)) room.schedule("saveMoney", { afterMs: 0, id: `money/${player.name}` }, player.name, money);
  }
}
