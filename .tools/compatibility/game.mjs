// The game that the fixtures were recorded with. Do not change its code: it also checks that a program written against
// the first release still compiles and runs.
import { defineGame, field } from "zstar";

export const messages = /** @type {const} */ ({ "keep.all": "ilfdsb[2f[*s", "keep.kept": "i" });

/** @type {import("zstar").Inputs<"ilfdsb[2f[*s">} */
export const VALUES = [-7, 2n ** 53n + 1n, 1.5, 5e-324, 'é你🙂\n"', Uint8Array.of(0, 255), [0.25, -30], ["", " a"]];

/** @typedef {typeof messages} Messages */

export const game = defineGame({
  name: "keep",
  version: 1,
  messages,
  controls: { "generic.thrust": { description: "go", min: -100, max: 100, continuous: true } },
  state: () => ({
    boats: /** @type {Map<number, { x: number, heading: number, name: string }>} */ (new Map()),
    values: /** @type {unknown[]} */ ([]),
    seen: /** @type {Set<string>} */ (new Set()),
    loop: /** @type {{ self?: unknown }} */ ({}),
    secret: "",
    harvested: "",
  }),
  shape: {
    boats: field.each(field.record({ x: field.precision(0.01), heading: "f", name: "s" })),
    secret: field.hidden(),
  },
  playerData: () => ({ gold: 0n }),
  onCreate(room) {
    room.send("meshShape", 1, "box");
  },
  onJoin(room, player) {
    room.state.boats.set(player.id, { x: 0, heading: 0.5, name: player.name });
    room.channel("crew").add(player);
  },
  onControl(room, player, _name, value) {
    Object.assign(room.state.boats.get(player.id) ?? {}, { x: value / 4 });
    room.send("object", player.id, 1, [value, 0, -30]);
  },
  on: {
    "keep.all"(room, player, ...values) {
      const { state } = room;
      const [, gold, , , text] = values;
      state.values.push(...values.map((value) => (value instanceof Uint8Array ? [...value] : value)), null, true);
      state.seen.add(text);
      state.loop.self = state.loop;
      state.secret = "hush";
      player.data.gold = gold;
      room.schedule("harvest", { afterMs: 3_600_000, id: "first" }, "wheat");
      player.send("keep.all", ...values);
      player.send("keep.kept", ++room.named("totals", () => ({ kept: 0 })).kept);
    },
  },
  tasks: {
    harvest(room, /** @type {string} */ crop) {
      room.state.harvested = crop;
    },
  },
});

/**
 * Performs the actions of the player in the recordings.
 * @param {import("zstar").Client<unknown, Messages>} client
 */
export async function play(client) {
  await client.ping();
  client.send("keep.all", ...VALUES);
  client.control("generic.thrust", 50);
  client.chat("hi");
  await client.ping();
}
