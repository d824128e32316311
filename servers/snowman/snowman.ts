// Snowman, a game of capture the flag. This file connects the SDK's hooks to the rules in rules/ and the views in
// view/.
import { defineGame, field, type Player, type Room, type Sender } from "zstar";
import { hasAccount, readAccount, writeAccount } from "../common/accounts.ts";
import { CONTROLS, ControlReader } from "./controls.ts";
import { type Messages, messages } from "./messages.ts";
import { botOrder } from "./rules/bot.ts";
import { briefing } from "./rules/briefing.ts";
import { clearIfDone, step } from "./rules/game.ts";
import { obey } from "./rules/orders.ts";
import { seat } from "./rules/seats.ts";
import {
  createWorld,
  newGame,
  type Order,
  outcomeOf,
  type Report,
  snowmanOf,
  TICK_RATE,
  type World,
} from "./rules/world.ts";
import { PlayerView } from "./view/player-view.ts";
import { SharedView } from "./view/shared-view.ts";

export interface SnowmanOptions {
  /** The same seed and the same inputs give the same game. Without one, each room has a random seed of its own. */
  readonly seed?: number;
}

/** What the game keeps in each player's `data`. */
interface Data {
  readonly controls: ControlReader;
  view: PlayerView | undefined;
  /** The snowman's id in the last NEWGAME that this player was sent. Undefined if the player needs a new NEWGAME. */
  briefedAs: number | undefined;
  wins: number;
}

type State = World & { sharedView: SharedView | undefined };
type SnowRoom = Room<State, Messages, Data>;
type SnowPlayer = Player<Messages, Data>;

const metres = field.precision(0.01);
const hidden = field.hidden();

/**
 * Says what clients get of the state. The random generator and the bots' plans are hidden, since they tell what comes
 * next.
 */
const SHAPE = {
  snowmen: field.each({ x: metres, y: metres, throwAt: hidden, walkAt: hidden, respawnAt: hidden, plan: hidden }),
  flags: field.each({ x: metres, y: metres, returnAt: hidden }),
  phaseEndsAt: hidden,
  lastCapture: hidden,
  lastId: hidden,
  tick: hidden,
  dice: hidden,
  sharedView: field.local(),
} as const;

export function createSnowman({ seed }: SnowmanOptions = {}) {
  return defineGame({
    name: "snowman",
    expireAfterMs: 30_000,
    messages,
    tickRate: TICK_RATE,
    controls: CONTROLS,
    queues: { duel: { teams: [2, 2], botsAfterMs: 10_000 } },
    shape: SHAPE,
    state: (): State => ({ ...createWorld(seed ?? Math.floor(Math.random() * 2 ** 32)), sharedView: undefined }),
    playerData: (): Data => ({ controls: new ControlReader(), view: undefined, briefedAs: undefined, wins: 0 }),

    onCreate(room) {
      room.state.sharedView = new SharedView(room);
    },
    onJoin(room, player) {
      player.data.wins = readAccount(room, "wins", player.name);
      updateSeats(room);
    },
    onResume(room, player) {
      player.data.briefedAs = undefined;
      updateSeats(room);
    },
    onLeave(room) {
      // An empty room does not tick, so the game is reset here. The next player should not find the previous game.
      if (room.players.size === 0) Object.assign(room.state, newGame());
    },
    onControl(room, player, name, value) {
      player.data.controls.use(name, value);
      if (name === "generic.fire" && value !== 0) ready(room, player);
    },
    onTick: tick,
    tasks: { countWin },
    on: {
      READY: ready,
      MOVEME: (room, player, x, y, toX, toY) =>
        act(room, player, { kind: "MOVEME", at: { x, y }, to: { x: toX, y: toY } }),
      ATTACK: (room, player, id, x, y) => act(room, player, { kind: "ATTACK", at: { x, y }, id }),
      GETFLAG: (room, player, id, x, y) => act(room, player, { kind: "GETFLAG", at: { x, y }, id }),
      SCORE: (room, player, x, y) => act(room, player, { kind: "SCORE", at: { x, y } }),
    },
  });
}

export default createSnowman();

function ready(room: SnowRoom, player: SnowPlayer): void {
  const me = snowmanOf(room.state, player.id);
  if (me !== undefined) me.isReady = true;
}

function act(room: SnowRoom, player: SnowPlayer, order: Order): void {
  const me = snowmanOf(room.state, player.id);
  if (me !== undefined) publish(room, obey(room.state, me, order));
}

function tick(room: SnowRoom): void {
  const { state } = room;
  const present = [...room.players].filter(({ away }) => !away);
  for (const player of present) player.data.controls.read((name) => player.control(name));
  // A bot stands in for a player who is away. With everyone away, as after a restart, the game waits.
  if (present.length > 0) {
    clearIfDone(state);
    updateSeats(room);
    const reports = step(state, (me) => {
      const controls = present.find(({ id }) => id === me.player)?.data.controls;
      return controls === undefined ? botOrder(state, me) : controls.order(state, me);
    });
    publish(room, reports);
    if (reports.some(([name]) => name === "ENDGAME")) reward(room);
  }
  draw(room);
}

/**
 * Counts a win for each winner. Accounts are kept in named objects, and a transaction that must wait for a named object
 * is undone and run again. So tasks update the accounts, and the tick never runs twice. Tasks are stored, so a crash
 * loses no win.
 */
function reward(room: SnowRoom): void {
  for (const player of room.players) {
    if (snowmanOf(room.state, player.id)?.team !== outcomeOf(room.state)) continue;
    player.data.wins += 1;
    if (hasAccount(player)) room.schedule("countWin", { afterMs: 0 }, player.name);
  }
}

function countWin(room: SnowRoom, name: string): void {
  writeAccount(room, "wins", name, readAccount(room, "wins", name) + 1);
}

function draw(room: SnowRoom): void {
  const { state } = room;
  if (state.sharedView === undefined) return;
  state.sharedView.show(state, connectedPlayersOf(room));
  for (const player of room.players) {
    player.data.view ??= new PlayerView(player);
    player.data.view.show(state, snowmanOf(state, player.id), player.data.wins, state.sharedView);
  }
}

/**
 * Fills the seats and tells the players. A player who is new, has resumed or has another snowman gets the whole game
 * again.
 */
function updateSeats(room: SnowRoom): void {
  const { state } = room;
  const isNewGame = state.snowmen.length === 0;
  const changes = seat(state, [...room.players]);
  for (const player of room.players) {
    if (player.away) continue;
    const id = snowmanOf(state, player.id)?.id ?? 0;
    tell(player, isNewGame || id !== player.data.briefedAs ? briefing(state, player.id) : changes);
    player.data.briefedAs = id;
  }
}

/** Sends the rules' reports to the players as messages, and lets the shared view react to them. */
function publish(room: SnowRoom, reports: readonly Report[]): void {
  const listeners = connectedPlayersOf(room);
  tell(listeners, reports);
  for (const report of reports) room.state.sharedView?.react(room.state, report, listeners);
}

function tell(to: Sender<Messages>, reports: readonly Report[]): void {
  for (const [name, ...values] of reports) to.send(name, ...values);
}

/**
 * The players who are connected. Reports and sounds would queue up for a player who is away, and all arrive on its
 * return.
 */
function connectedPlayersOf(room: SnowRoom): Sender<Messages> {
  return room.except(...[...room.players].filter(({ away }) => away));
}
