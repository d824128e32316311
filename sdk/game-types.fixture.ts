// Compiled against the built package by types.test.ts, and never run. It covers the types that `defineGame` infers from
// a game's shape, tasks and controls, and what a client makes of them.
import {
  type AnyGame,
  type Client,
  type ClientOf,
  type ControlDeclaration,
  connect,
  defineGame,
  type EntryFilter,
  type FieldShape,
  field,
  type Game,
  Interpolator,
  type MessagesOf,
  type NoMessages,
  type Player,
  Predictor,
  type Replicated,
  type Room,
  type Server,
  type Shape,
  type StateChange,
  type StateOf,
  serve,
  type Visibility,
} from "zstar";
import { createTestServer, type TestClient, type TestServer } from "zstar/testing";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** `typeOf(value).is<T>(true)` compiles only if the value has exactly the type `T`. So `any` does not pass. */
declare function typeOf<A>(value: A): { is<B>(verdict: Same<A, B>): boolean };

export class Ship {
  x = 0;
  fuel = 1;
  sail(distance: number): void {
    this.x += distance;
  }
}
export class Vault {
  private code = 7;
  opens(code: number): boolean {
    return code === this.code;
  }
}
type Json = string | number | null | Json[] | { [key: string]: Json };
type Id = string & { readonly brand: "id" };
type Tree = { label: string; secret: number; parent?: Tree; children: Tree[] };
type Hand = { owner: number; cards: number[]; bid?: number };
type Piece = { kind: "pawn"; steps: number } | { kind: "spy"; side: string };
interface State {
  round: number;
  title: string;
  seed: bigint;
  winner: number | null;
  timer: (() => void) | undefined;
  hands: Hand[];
  byId: Map<number, Hand>;
  branded: Map<Id, Hand>;
  byName: Record<string, Hand>;
  pool: Set<Hand>;
  tags: Set<string>;
  sides: { red: Hand; blue: Hand };
  deep: { inner: { count: number; hand: Hand } | null };
  pair: [number, string];
  pieces: Piece[];
  ships: Ship[];
  vault: Vault;
  tree: Tree;
  json: Json;
  loose: unknown;
}
declare const state: () => State;
const playerData = () => ({ team: "red" });
const messages = { "t.bid": "i" } as const;
type Messages = typeof messages;
type Data = { team: string };
const name = "typed";

// Shapes.
defineGame({ name, state, shape: { round: "i", title: "s", seed: "l", winner: "any", loose: { a: "i" } } });
defineGame({ name, state, shape: { deep: { inner: { count: "f", hand: { bid: "i" } } }, tags: field.each("s") } });
defineGame({ name, state, shape: { pieces: field.each({ steps: "i", side: "s" }), vault: { code: field.hidden() } } });
defineGame({ name, state, shape: { hands: field.each(field.record({ owner: "i", cards: field.each("i") })) } });
defineGame({ name, state, shape: { ships: field.each(field.record({ x: "f", fuel: "f" }), { near: 5 }) } });
defineGame({ name, state: () => new Map<string, number>(), shape: field.each("i") });
defineGame({
  name,
  state: () => ({ list: [], table: {} }),
  shape: { list: field.each({ x: "i" }), table: { x: "i" } },
});
// @ts-expect-error a misspelt field
defineGame({ name, state, shape: { round: "i", titel: field.hidden() } });
// @ts-expect-error in a nested object that can be null
defineGame({ name, state, shape: { deep: { inner: { count: "i", hand: { ownr: "i" } } } } });
// @ts-expect-error in an array
defineGame({ name, state, shape: { hands: field.each({ owner: "i", crads: field.hidden() }) } });
// @ts-expect-error in a Map
defineGame({ name, state, shape: { byId: field.each({ crads: field.hidden() }) } });
// @ts-expect-error in a Set
defineGame({ name, state, shape: { pool: field.each({ crads: field.hidden() }) } });
// @ts-expect-error in an object that is used as a collection
defineGame({ name, state, shape: { byName: field.each({ crads: field.hidden() }) } });
// @ts-expect-error in no member of a union
defineGame({ name, state, shape: { pieces: field.each({ sdie: "s" }) } });
// @ts-expect-error in a recursive type
defineGame({ name, state, shape: { tree: { children: field.each({ parent: { lable: "s" } }) } } });
// @ts-expect-error in a class
defineGame({ name, state, shape: { ships: field.each({ feul: "f" }) } });
// @ts-expect-error inside other shapes
defineGame({ name, state, shape: { sides: field.hidden(field.transient({ red: { ownr: "i" } })) } });
// @ts-expect-error a string is not a number
defineGame({ name, state, shape: { title: field.precision(0.1) } });
// @ts-expect-error a number is not a string
defineGame({ name, state, shape: { hands: field.each({ cards: field.each("s") }) } });
// @ts-expect-error a number is not a bigint
defineGame({ name, state, shape: { round: "l" } });
// @ts-expect-error an i cannot be null
defineGame({ name, state, shape: { winner: "i" } });
// @ts-expect-error a number is not a collection
defineGame({ name, state, shape: { round: field.each("i") } });
// @ts-expect-error a number is not an object
defineGame({ name, state, shape: { round: { x: "i" } } });
// @ts-expect-error an array needs each
defineGame({ name, state, shape: { hands: { owner: "i" } } });
// @ts-expect-error a record names every field
defineGame({ name, state, shape: { hands: field.each(field.record({ owner: "i" })) } });
// @ts-expect-error a hand has no place
defineGame({ name, state, shape: { hands: field.each("any", { near: 5 }) } });
// @ts-expect-error a misspelt option
defineGame({ name, state, shape: { ships: field.each("any", { naer: 5 }) } });
// @ts-expect-error there is no state
defineGame({ name, shape: { round: "i" } });
// @ts-expect-error a misspelt member of the game
defineGame({ name, state, onJion: () => {} });

// Rules get their types wherever they are, and whatever the order of the game's members.
const isHand = { owner: 1, cards: [] } as Hand;
export const game = defineGame({
  name,
  messages,
  shape: {
    seed: field.hidden("l"),
    timer: field.local(),
    title: field.transient(field.hidden()),
    round: field.visibleTo((player, all) => typeOf([player.data, all] as const).is<readonly [Data, State]>(true), "i"),
    hands: field.each({ cards: field.visibleTo((_, hand) => typeOf(hand).is<Hand>(true), field.each("i")) }),
    byId: field.each({ cards: field.hidden() }, { visibleTo: (_, hand) => typeOf(hand).is<Hand>(true) }),
    byName: field.each(field.record({ owner: "i", cards: field.visibleTo((_, hand) => typeOf(hand).is<Hand>(true)) })),
    pool: field.each({ cards: field.hidden() }, { visibleTo: (player) => typeOf(player.data).is<Data>(true) }),
    sides: field.each("any", { visibleTo: (_, hand) => typeOf(hand).is<Hand>(true) }),
    deep: field.transient({ inner: { hand: { bid: field.visibleTo((_, hand) => typeOf(hand).is<Hand>(true)) } } }),
    pieces: field.each({ side: field.visibleTo((_, spy) => typeOf(spy.kind).is<"spy">(true)) }),
    ships: field.each({ fuel: field.visibleTo((_, ship) => typeOf(ship).is<Ship>(true)) }),
    tree: { children: field.each({ secret: field.hidden() }) },
  },
  state,
  playerData,
  controls: { "generic.fire": { description: "fire" }, "generic.turn": { description: "turn" } },
  tasks: {
    deal(room, count: number, _note?: string) {
      typeOf(room.state).is<State>(true);
      room.schedule("rest", { afterMs: count });
      // @ts-expect-error a task knows the names of the others
      room.schedule("rset", { afterMs: count });
    },
    rest: () => {},
  },
  onJoin(room, player) {
    room.schedule("deal", {}, 1);
    room.schedule("deal", {}, 1, "again");
    room.schedule("rest", {});
    room.schedule(player.name, {}, "a name from run time");
    // @ts-expect-error no such task
    room.schedule("dael", {}, 1);
    // @ts-expect-error a value of the wrong type
    room.schedule("deal", {}, "1");
    // @ts-expect-error a value is missing
    room.schedule("deal", {});
    // @ts-expect-error a value too many
    room.schedule("rest", {}, 1);
    player.control("generic.turn");
    player.control(player.name);
    player.control(`slot.${player.id}`);
    // @ts-expect-error no such control
    player.control("generic.trun");
    // @ts-expect-error nor for another player
    for (const other of room.channel("red").players) other.control("generic.trun");
    olderHelper(room, player);
    looseHelper(room, player);
    strictHelper(room);
  },
  onControl: (_room, _player, control) => typeOf(control).is<"generic.fire" | "generic.turn">(true),
  onLeave: olderHelper,
  onDrop: looseHelper,
  onTick: strictHelper,
  on: {
    // @ts-expect-error a handler's room knows the tasks too
    "t.bid": (room, _player, bid) => room.schedule("deal", {}, String(bid)),
  },
});
function olderHelper(room: Room<State, Messages, Data>, player: Player<Messages, Data>): void {
  room.schedule(player.name, {}, player.control("anything"));
}
function looseHelper(_room: Room, _player: Player): void {}
function strictHelper(room: Room<State, Messages, Data, { tasks: { deal: [count: number] } }>): void {
  // @ts-expect-error a helper can name the tasks that it uses
  room.schedule("deal", {}, "1");
}
// @ts-expect-error the subject has no such field
defineGame({ name, state, shape: { hands: field.each({ cards: field.visibleTo((_, hand) => hand.ownr === 1) }) } });
// @ts-expect-error the player's data has no such field
defineGame({ name, state, playerData, shape: { round: field.visibleTo((player) => player.data.taem === "") } });
// @ts-expect-error the players have no data
defineGame({ name, state, shape: { round: field.visibleTo((player) => player.data.team === "") } });
// @ts-expect-error the game has no tasks
defineGame({ name, onJoin: (room) => room.schedule("deal", {}) });

// Tasks that come after the hooks.
defineGame({
  name,
  onJoin(room) {
    room.schedule("late", {}, 1);
    // @ts-expect-error their names are known
    room.schedule("ltae", {}, 1);
    // @ts-expect-error and so are the values of a task whose parameters all have types
    room.schedule("typed", {}, "1");
  },
  tasks: { late: (_room, count: number) => count, typed: (_room: Room, count: number) => count },
});

defineGame({
  name,
  tasks: { say: (room, text) => room.chat(text), all: (_room, ...values) => values },
  onJoin: (room) => [room.schedule("say", {}, "a value with no type"), room.schedule("all", {}, 1, 2)],
});

// Controls that are defined at run time.
defineGame({ name, onJoin: (_room, player) => player.control("extra"), onControl: (_r, _p, used) => used === "extra" });
defineGame({ name, controls: { a: { description: "" } }, onControl: (_r, _p, used: string) => used === "extra" });
declare const someControls: Record<string, ControlDeclaration>;
defineGame({ name, controls: someControls, onJoin: (_room, player) => player.control("extra") });

// Shapes outside `defineGame`.
const hidden = field.hidden();
const ownHand = field.visibleTo((player, hand) => hand.owner === player.data.anything);
const SHAPE = { seed: hidden, round: "i", hands: field.each({ owner: "i", cards: ownHand }) } as const;
export const withConstant = defineGame({ name, state, shape: SHAPE });
const MISSPELT = { hands: field.each({ owner: "i", crads: ownHand }) };
// @ts-expect-error a constant is checked too
defineGame({ name, state, shape: MISSPELT });
const forHands = field.visibleTo((player: Player<Messages, Data>, hand: Hand) => hand.owner === player.id);
defineGame({ name, messages, state, playerData, shape: { hands: field.each({ cards: forHands }) } });
// @ts-expect-error the rule takes a hand, and would get a ship
defineGame({ name, messages, state, playerData, shape: { ships: field.each({ fuel: forHands }) } });
// @ts-expect-error the rule takes other data
defineGame({ name, messages, state, playerData: () => 1, shape: { hands: field.each({ cards: forHands }) } });
const isOwner = (player: Player, hand: { owner: number }): boolean => hand.owner === player.id;
defineGame({ name, state, shape: { hands: field.each({ cards: field.visibleTo(isOwner) }, { visibleTo: isOwner }) } });
// @ts-expect-error a ship has no owner
defineGame({ name, state, shape: { ships: field.each("any", { visibleTo: isOwner }) } });
declare const wide: { shape: Shape; made: FieldShape; all: Record<string, Shape>; rule: Visibility; some: EntryFilter };
defineGame({ name, state, shape: { round: wide.shape, seed: wide.made, ships: field.each(wide.shape, wide.some) } });
defineGame({ name, state, shape: { round: field.visibleTo(wide.rule), sides: field.record(wide.all) } });
defineGame({ name, state, shape: wide.all });
defineGame({ name, state, shape: wide.made });
defineGame({ name, state: (room) => ({ room, isHand }), shape: { isHand: field.visibleTo((_, all) => !!all.room) } });

// Annotations that name only the state, the messages and the data.
export const annotated: [Game<State, Messages, Data>, AnyGame] = [game, game];
export function createGame(): Game<State, NoMessages, Data> {
  return defineGame({
    name,
    state,
    playerData,
    controls: { a: { description: "" } },
    shape: { hands: field.each({ cards: field.visibleTo((_, hand) => typeOf(hand).is<Hand>(true)) }) },
    tasks: { deal: (_room, count: number) => count },
    // @ts-expect-error the hooks are still checked
    onJoin: (room) => room.schedule("deal", {}, "1"),
  });
}
defineGame<State, Messages, Data>({
  name,
  state,
  shape: { round: "i", hands: field.each({ cards: field.visibleTo((player) => player.data.team === "") }) },
  controls: { a: { description: "" } },
  tasks: { deal: (_room, count: number) => count },
  onJoin: (room, player) => room.schedule("deal", {}, player.control("a")),
});
export const extended = defineGame({ ...game, name: "extended", games: { game } });
defineGame(createGame());
export function withState<S extends object>(make: () => S): Game<S> {
  return defineGame({ name, state: make, onJoin: (room) => room.state });
}
export function withScore<S extends { score: number }>(make: () => S) {
  return defineGame({ name, state: make, shape: { score: "i" }, onJoin: (room) => room.state.score++ });
}
export const served: Server<State, Messages, Data> = await serve(game);
// @ts-expect-error a server's rooms know the tasks
(await serve(game)).room().schedule("dael", {}, 1);
export const testServer: TestServer<State, Messages, Data> = createTestServer(game);

// A client's state.
const client = await connect<typeof game>("zstar://localhost/", { messages });
const tester = await createTestServer(game).join();
export const clients: Client<State, Messages>[] = [client, tester];
export const others: [Client, Client<StateOf<typeof game>, MessagesOf<typeof game>>] = [client, client];
export const testers: [TestClient<State, Messages>, TestClient, ClientOf<typeof game>] = [tester, tester, tester];
const seen = client.state;
typeOf(tester.state).is<typeof seen>(true);
typeOf<Extract<keyof typeof seen, "seed" | "timer" | "title" | "round">>("round").is<"round">(true);
typeOf(seen.round).is<number | undefined>(true);
typeOf(seen.hands[0]).is<{ readonly owner: number; readonly bid?: number; readonly cards?: readonly number[] }>(true);
typeOf(seen.byId).is<ReadonlyMap<number, { readonly owner: number; readonly bid?: number }>>(true);
typeOf(seen.pool).is<ReadonlySet<{ readonly owner: number; readonly bid?: number }>>(true);
typeOf(seen.byName.ada.cards).is<readonly number[] | undefined>(true);
typeOf(seen.sides.red).is<Replicated<Hand> | undefined>(true);
typeOf(seen.pair).is<readonly [number, string]>(true);
typeOf(seen.ships[0]).is<{ readonly x: number; readonly fuel?: number }>(true);
typeOf(seen.tree.parent?.children[0].secret).is<number | undefined>(true);
typeOf(seen.loose).is<unknown>(true);
for (const piece of seen.pieces) if (piece.kind === "spy") typeOf(piece.side).is<string | undefined>(true);
export const json: Replicated<Json> = seen.json;
// @ts-expect-error hidden at some depth
seen.tree.children[0].secret;
// @ts-expect-error a client gets no methods
seen.vault.opens(7);
// @ts-expect-error hidden by a constant
(await connect<typeof withConstant>("zstar://localhost/")).state.seed;
// @ts-expect-error hidden in the game that this one extends
(await createTestServer(extended).join()).state.seed;
typeOf((await createTestServer(createGame()).join()).state.seed).is<bigint>(true);
typeOf((await connect<ReturnType<typeof createGame>>("zstar://localhost/")).state.seed).is<bigint>(true);

// Paths and the values of their changes.
client.onChange("round", (change) => change.kind !== "delete" && typeOf(change.value).is<number>(true));
client.onChange("hands.*.bid", (change) => change.kind === "add" && typeOf(change.value).is<number | undefined>(true));
client.onChange("hands.*.cards", (change) => change.kind === "splice" && typeOf(change.added[0]).is<number>(true));
client.onChange("byId.*.owner", ({ path }) => typeOf(path).is<readonly ["byId", number, "owner"]>(true));
client.onChange("byId.7.owner", ({ previous }) => typeOf(previous).is<number | undefined>(true));
client.onChange(`byId.${seen.hands.length}.owner`, ({ value }) => typeOf(value).is<number | undefined>(true));
client.onChange(`byName.${String(name)}.owner`, ({ value }) => typeOf(value).is<number | undefined>(true));
client.onChange('state.byName["a.b"].cards[0]', ({ value }) => typeOf(value).is<number | undefined>(true));
client.onChange("branded.abc.owner", ({ value }) => typeOf(value).is<number | undefined>(true));
client.onChange("tags.*", (change) => change.kind === "add" && typeOf(change.value).is<string>(true));
client.onChange("pair.1", (change) => change.kind === "add" && typeOf(change.value).is<string>(true));
client.onChange("pieces.*.steps", (change) => change.kind !== "splice" && change.value?.toFixed());
client.onChange("deep.inner.count", (change: StateChange) => change);
client.onChange("tree.parent.parent.children.*.label", ({ value }) => typeOf(value).is<string | undefined>(true));
client.onChange("json.a.0.b", () => {});
client.onChange("loose.a.b", (change) => change.kind === "add" && typeOf(change.value).is<unknown>(true));
client.onChange("hands.**", (change) => change.kind === "add" && typeOf(change.value).is<unknown>(true));
client.onChange("**", () => {});
client.onChange("*.*.owner", () => {});
client.onChange(String(name), (change) => typeOf(change).is<StateChange>(true));
for (const pattern of ["round", "winner"] as const) client.onChange(pattern, () => {});
// @ts-expect-error one of the patterns is wrong
for (const pattern of ["round", "winer"] as const) client.onChange(pattern, () => {});
// @ts-expect-error misspelt
client.onChange("hnads.*", () => {});
// @ts-expect-error misspelt below a wildcard
client.onChange("byId.*.ownr", () => {});
// @ts-expect-error misspelt before a double wildcard
tester.onChange("hnads.**", () => {});
// @ts-expect-error hidden
client.onChange("byId.*.cards", () => {});
// @ts-expect-error the wildcard is missing
client.onChange("hands.owner", () => {});
// @ts-expect-error the keys of this Map are numbers
client.onChange("byId.ada", () => {});
// @ts-expect-error a number has no parts
client.onChange("round.*", () => {});
// @ts-expect-error a method is not data
client.onChange("ships.*.sail", () => {});
// @ts-expect-error an array's length is not an entry
client.onChange("hands.length", () => {});

// A client's controls.
client.control("generic.fire", 1);
for (const control of client.scene.controls()) client.control(control.name, 0);
// @ts-expect-error no such control
tester.control("generic.fier", 1);
const untyped = await connect("zstar://localhost/");
untyped.control("anything", 1);
untyped.onChange("any.*.path", (change) => change.kind === "add" && typeOf(change.value).is<unknown>(true));

// A predictor of a class takes the plain data that a client has.
const predictor = new Predictor(new Ship(), (ship, distance: number) => ship.sail(distance));
predictor.reconcile({ x: 1, fuel: 1 } as Replicated<Ship>, 0);
new Interpolator<typeof seen.ships>().add(0, seen.ships);
