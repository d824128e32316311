import { defineGame, field, type Game, type Player, type Room, type Sender } from "zstar";
import { hasAccount, readAccount, writeAccount } from "../common/accounts.ts";
import { type Messages, messages } from "./messages.ts";
import { CONTROLS, Pad } from "./pad.ts";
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
import { Stage } from "./view/stage.ts";
import { Visor } from "./view/visor.ts";

export interface SnowmanOptions {
  /** The same seed and the same inputs give the same game. Without one, each room has a random seed of its own. */
  readonly seed?: number;
}

interface Data {
  readonly pad: Pad;
  visor: Visor | undefined;
  /** The id that the player's last NEWGAME gave it. Undefined when it needs another. */
  briefedAs: number | undefined;
  wins: number;
}

type State = World & { stage: Stage | undefined };
type SnowRoom = Room<State, Messages, Data>;
type SnowPlayer = Player<Messages, Data>;

const metres = field.precision(0.01);
const hidden = field.hidden();

/** With the dice or a bot's plan, a client could tell what comes next. */
const SHAPE = {
  snowmen: field.each({ x: metres, y: metres, throwAt: hidden, walkAt: hidden, respawnAt: hidden, plan: hidden }),
  flags: field.each({ x: metres, y: metres, returnAt: hidden }),
  phaseEndsAt: hidden,
  lastCapture: hidden,
  lastId: hidden,
  tick: hidden,
  dice: hidden,
  stage: field.local(),
} as const;

export function createSnowman({ seed }: SnowmanOptions = {}): Game<State, Messages, Data> {
  return defineGame({
    name: "snowman",
    expireAfterMs: 30_000,
    messages,
    tickRate: TICK_RATE,
    controls: CONTROLS,
    queues: { duel: { teams: [2, 2], botsAfterMs: 10_000 } },
    shape: SHAPE,
    state: (): State => ({ ...createWorld(seed ?? Math.floor(Math.random() * 2 ** 32)), stage: undefined }),
    playerData: (): Data => ({ pad: new Pad(), visor: undefined, briefedAs: undefined, wins: 0 }),

    onCreate(room) {
      room.state.stage = new Stage(room);
    },
    onJoin(room, player) {
      player.data.wins = readAccount(room, "wins", player.name);
      muster(room);
    },
    onResume(room, player) {
      player.data.briefedAs = undefined;
      muster(room);
    },
    onLeave(room) {
      // An empty room does not tick, and the next player should not find the last one's game.
      if (room.players.size === 0) Object.assign(room.state, newGame());
    },
    onControl(room, player, name, value) {
      player.data.pad.use(name, value);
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
  for (const player of present) player.data.pad.read((name) => player.control(name));
  // A bot stands in for a player who is away. With everyone away, as after a restart, the game waits.
  if (present.length > 0) {
    clearIfDone(state);
    muster(room);
    const reports = step(state, (me) => {
      const pad = present.find(({ id }) => id === me.player)?.data.pad;
      return pad === undefined ? botOrder(state, me) : pad.order(state, me);
    });
    publish(room, reports);
    if (reports.some(([name]) => name === "ENDGAME")) reward(room);
  }
  draw(room);
}

/** By tasks, so that the tick is never run again for want of a named object, and a crash loses no win. */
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
  if (state.stage === undefined) return;
  state.stage.show(state, listenersOf(room));
  for (const player of room.players) {
    player.data.visor ??= new Visor(player);
    player.data.visor.show(state, snowmanOf(state, player.id), player.data.wins, state.stage);
  }
}

/** Fills the seats, and starts afresh with each player who is new, is back, or has another snowman. */
function muster(room: SnowRoom): void {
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

function publish(room: SnowRoom, reports: readonly Report[]): void {
  const listeners = listenersOf(room);
  tell(listeners, reports);
  for (const report of reports) room.state.stage?.react(room.state, report, listeners);
}

function tell(to: Sender<Messages>, reports: readonly Report[]): void {
  for (const [name, ...values] of reports) to.send(name, ...values);
}

/** News and sounds would wait for a player who is away, and all come at once on its return. */
function listenersOf(room: SnowRoom): Sender<Messages> {
  return room.except(...[...room.players].filter(({ away }) => away));
}
