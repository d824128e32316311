// Compiled against the built package by types.test.ts, and never run. It covers the types of calls, of messages that
// have a schema or a direction, and of room options.
import { z } from "zod";
import {
  type AnyGame,
  type CallDeclaration,
  type Client,
  type ClientOf,
  connect,
  defineGame,
  type GameTypes,
  type NoMessages,
  Refusal,
  serve,
  type TypesOf,
} from "zstar";
import { createTestServer } from "zstar/testing";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** `typeOf(value).is<T>(true)` compiles only if the value has exactly the type `T`. So `any` does not pass. */
declare function typeOf<A>(value: A): { is<B>(verdict: Same<A, B>): boolean };

export class Card {
  rank = 7;
  beats(other: Card): boolean {
    return this.rank > other.rank;
  }
}

export const cards = defineGame({
  name: "cards",
  login: ({ token, headers }) => {
    const account = token ?? headers.cookie;
    return account === undefined ? false : { account };
  },
  roomOptions: z.object({ stakes: z.number().default(1) }),
  state: () => ({ pile: [] as number[] }),
  playerData: () => ({ coins: 0 }),
  onCreate(room) {
    typeOf(room.state.pile).is<number[]>(true);
    typeOf(room.options).is<{ stakes: number } | undefined>(true);
  },
  admit: (_room, { data }) => typeOf(data).is<{ coins: number }>(true),
  calls: {
    "cards.play": {
      input: z.object({ card: z.number().int() }),
      run(room, player, { card }) {
        typeOf(card).is<number>(true);
        typeOf(player.data).is<{ coins: number }>(true);
        room.state.pile.push(card);
        if (card > 51) throw new Refusal("no-such-card", "A deck has 52 cards");
        return { pile: room.state.pile.length };
      },
    },
    "cards.pass": {
      run(room, _player, input) {
        typeOf(input).is<unknown>(true);
        room.state.pile.pop();
      },
    },
    "cards.measure": {
      input: z.string().transform((text) => text.length),
      run: async (_room, _player, length) => (typeOf(length).is<number>(true) ? new Card() : undefined),
    },
    "cards.deal": { input: z.number().optional(), run: () => [1, 2] },
  },
});

export const bare = defineGame({ name: "bare", calls: { "bare.name": { run: (room) => room.name } } });
export const unsendable = defineGame({
  name: "unsendable",
  calls: {
    // @ts-expect-error: JSON has no Map
    "bad.map": { run: () => ({ scores: new Map<string, number>() }) },
    // @ts-expect-error: JSON has no bigint
    "bad.bigint": { run: () => 1n },
    "good.any": { run: () => JSON.parse("1") },
    "good.tree": { run: (): Tree => ({ children: [] }) },
  },
});
export const dated = defineGame({
  name: "dated",
  // @ts-expect-error: JSON has no Date
  calls: { "bad.date": { run: async (room) => [{ at: new Date(room.now()) }] } },
});
export type Tree = { parent?: Tree; children: Tree[] };
const draw = {
  input: z.number(),
  run: (room, _player, count) => room.state.pile.slice(0, count),
} satisfies CallDeclaration<{ pile: number[] }, NoMessages, unknown, GameTypes, number>;
export const split = defineGame({ name: "split", state: () => ({ pile: [1] }), calls: { "pile.draw": draw } });
export const renamed = defineGame({ ...cards, name: "renamed" });
export const plain = defineGame({ name: "plain" });
export const games: AnyGame[] = [cards, bare, plain];

export async function callers(): Promise<void> {
  await serve(cards);
  const ada = await connect<typeof cards>("");
  typeOf(await ada.call("cards.play", { card: 7 })).is<{ pile: number }>(true);
  typeOf(await ada.call("cards.pass")).is<null>(true);
  typeOf(await ada.call("cards.measure", "four", { timeoutMs: 1 })).is<{ rank: number } | null>(true);
  typeOf(await ada.call("cards.deal")).is<number[]>(true);
  typeOf((await ada.call("describe")).name).is<string>(true);
  // @ts-expect-error: the input has the wrong type
  await ada.call("cards.play", { card: "7" });
  // @ts-expect-error: the input is missing
  await ada.call("cards.play");
  // @ts-expect-error: there is no such call
  await ada.call("cards.cheat");

  const tested = await createTestServer(cards).join();
  typeOf(await tested.call("cards.play", { card: 7 })).is<{ pile: number }>(true);
  typeOf(await (await createTestServer(bare).join()).call("bare.name")).is<string>(true);
  // @ts-expect-error: this game has no calls
  await (await connect<typeof plain>("")).call("cards.play");

  typeOf(await (await connect<typeof split>("")).call("pile.draw", 1)).is<number[]>(true);

  typeOf(await (await connect<typeof renamed>("")).call("cards.play", { card: 7 })).is<{ pile: number }>(true);

  const untyped: Client<unknown> = await connect("");
  typeOf(await untyped.call("any.name", 1)).is<unknown>(true);
  typeOf((await untyped.call("describe")).name).is<string>(true);
}

const messages = {
  "chat.emote": { schema: z.object({ face: z.string().transform((face) => face.length) }), direction: "client" },
  "game.over": { schema: z.object({ winner: z.number() }), direction: "server" },
  "game.nudge": { signature: "i", direction: "server" },
  "game.echo": "s",
} as const;

export const chatty = defineGame({
  name: "chatty",
  messages,
  on: {
    "chat.emote"(room, _player, emote) {
      typeOf(emote).is<{ face: number }>(true);
      room.send("game.over", { winner: 1 });
      room.send("game.nudge", 1);
      // @ts-expect-error: only a client sends this
      room.send("chat.emote", { face: ":)" });
      // @ts-expect-error: the value has the wrong type
      room.send("game.over", { winner: "ada" });
    },
    // @ts-expect-error: only the server sends this
    "game.nudge"() {},
  },
});

export async function chatters(): Promise<void> {
  const ada = await connect<typeof chatty>("", { messages });
  ada.send("chat.emote", { face: ":)" });
  ada.send("game.echo", "hi");
  ada.on("game.over", (over) => typeOf(over).is<{ winner: number }>(true));
  for await (const message of ada) if (ada.is(message, "game.over")) JSON.parse(message.values[0]);
  // @ts-expect-error: only the server sends this
  ada.send("game.nudge", 1);
  // @ts-expect-error: only a client sends this
  ada.on("chat.emote", () => {});
}

export const poker = defineGame({
  name: "poker",
  messages: { call: "i", result: "s" },
  on: { call: (room, _player, chips) => room.send("result", chips.toFixed()) },
});

export const widen = (client: ClientOf<typeof cards>): Client<{ pile: number[] }> => client;

declare const types: TypesOf<typeof cards>;
typeOf(types.roomOptions).is<{ stakes: number }>(true);
typeOf(types.roomOptionsInput).is<{ stakes?: number | undefined }>(true);
