// Compiled against the built package by types.test.ts, and never run.
import { connect, createMessage, defineGame, field, type Player, type Room, serve, type Values } from "zstar";
import { createTestServer } from "zstar/testing";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const same = <A, B>(verdict: Same<A, B>) => verdict;

same<Values<"ii[3f">, [number, number, [number, number, number]]>(true);
same<Values<"">, []>(true);
same<Values<"ldsb">, [bigint, number, string, Uint8Array]>(true);
same<Values<"s[*s[2l">, [string, string[], [bigint, bigint]]>(true);
same<Values<"[16f">[0]["length"], 16>(true);
same<Values<"[65535bi">, [Uint8Array[], number]>(true);
same<Values<"ix"> | Values<"[0f"> | Values<"[f"> | Values<"[2[3f">, never>(true);

createMessage("t", "i[2f", 1, [1, 2] as const);
// @ts-expect-error an array of the wrong length
createMessage("t", "i[2f", 1, [1]);

const announce = (room: Room<{ round: number }>, player: Player) => room.chat(`${player.name} ${room.state.round}`);

const game = defineGame({
  name: "typed",
  messages: { "dice.roll": "si", "tank.at": { signature: "i[2f", key: { idItem: 0 } } },
  state: () => ({ round: 0 }),
  playerData: () => ({ gold: 0, team: "red" }),
  login: async ({ token }) => (token === undefined ? { refuse: "no token" } : { data: { gold: 5 } }),
  onJoin: announce,
  on: {
    "dice.roll": (room, player, label, sides) => {
      same<
        [typeof label, typeof sides, typeof player.data.gold, typeof room.state.round],
        [string, number, number, number]
      >(true);
      room.except(player).chat(player.data.team);
      room.send("tank.at", 1, [2, 3]);
      room.channel("red").send("meshShape", 1, "box");
      // @ts-expect-error a string for an i
      room.send("dice.roll", label, label);
      // @ts-expect-error a required value is missing
      player.send("object", 1, 2);
      // @ts-expect-error only clients send it
      player.send("control", 1, 2);
      // @ts-expect-error no such message
      room.send("dice.rol", label, sides);
    },
    chatMSG: (_room, player, text, channel) => player.say(text.trim(), channel),
  },
});

// @ts-expect-error a handler that takes a string for an i
defineGame({ name: "g", messages: { "a.b": "i" }, on: { "a.b": (_room, _player, _value: string) => {} } });
// @ts-expect-error a handler with no message
defineGame({ name: "g", messages: { "a.b": "i" }, on: { "a.c": () => {} } });

// @ts-expect-error data that a player admitted by `true` would not have
defineGame({ name: "g", login: ({ token }) => (token ? { data: { id: 1 } } : true) });

same<Awaited<ReturnType<typeof started>>, number>(true);
async function started() {
  return (await serve(game)).room().state.round;
}

const client = await connect("zstar://localhost/", { messages: game.messages });
client.on("object", (_id, _mesh, position) => same<typeof position, [number, number, number]>(true));
client.send("dice.roll", "d6", 6);
// @ts-expect-error the values are swapped
client.send("dice.roll", 6, "d6");
// @ts-expect-error only servers send it
client.send("objectRemove", 1);
for await (const message of client) if (client.is(message, "dice.roll")) message.values[0].toUpperCase();

const tested = (await createTestServer(game).join()).valuesOf("tank.at");
same<typeof tested, [number, [number, number]][]>(true);

const marked = defineGame({
  name: "marked",
  messages: { objectMove: { unreliable: true }, "g.aim": { signature: "ff", unreliable: true } },
  onTick: (room) => room.send("objectMove", 1, 2, [0, 0, 0], 0.05),
  on: { "g.aim": (_room, _player, x) => same<typeof x, number>(true) },
});
// @ts-expect-error marking a server's message does not let a client send it
(await connect("zstar+udp://localhost/", { messages: marked.messages })).send("objectMove", 1, 2, [0, 0, 0], 0.05);

const harbour = defineGame({
  name: "harbour",
  messages: { "boat.load": "s" },
  state: () => ({ boats: new Map<number, { owner: number; cargo: string[] }>() }),
  shape: { boats: field.each({ cargo: field.visibleTo((player, boat) => boat.owner === player.id) }) },
});
const sailor = await connect<typeof harbour>("zstar://localhost/", { messages: { "boat.load": "s" } });
const cargo = sailor.state.boats.get(1)?.cargo;
same<typeof cargo, readonly string[] | undefined>(true);
sailor.send("boat.load", "tea");
// @ts-expect-error only the server changes the state
sailor.state.boats.clear();
// @ts-expect-error a client needs the signatures at run time too
await connect<typeof harbour>("zstar://localhost/");
// @ts-expect-error the state has no such field
defineGame({ name: "g", state: () => ({ hp: 1 }), shape: { hpp: "i" } });
// @ts-expect-error there is no such type
defineGame({ name: "g", state: () => ({ hp: 1 }), shape: { hp: "int" } });
