// Colyseus in the `games` benchmark, with its default settings. Every field has its narrowest type, a message's type is
// a number and its payload an array, and a `StateView` shows each player its own hand.
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { TICK_MS } from "../game.js";

const ACT = 0;

const Food = schema({ x: t.float32(), y: t.float32() }, "Food");
const Blob = schema({ x: t.float32(), y: t.float32(), dx: t.float32(), dy: t.float32(), score: t.uint32() }, "Blob");
const Seat = schema({ owner: t.string(), score: t.uint32(), hand: t.array("uint8").view() }, "Seat");
const Entity = schema({ x: t.float32(), y: t.float32(), hp: t.int8(), armour: t.uint8() }, "Entity");
const Hero = schema({ damage: t.uint32(), kills: t.uint32() }, "Hero");

/** @type {Record<string, any>} */
const TYPES = {
  Food,
  Blob,
  Seat,
  Entity,
  Hero,
  Blobs: schema({ blobs: t.map(Blob), food: t.array(Food) }, "Blobs"),
  Cards: schema(
    { seats: t.map(Seat), deck: t.array("uint8").noSync(), pile: t.array("uint8"), moves: t.uint32() },
    "Cards",
  ),
  World: schema({ entities: t.map(Entity), heroes: t.map(Hero) }, "World"),
};

/** @type {import("../game.js").Make} */
const make = (type, fields) => new TYPES[type](fields);

/** @type {import("../side.js").Side} */
export const side = {
  async serve(name, game) {
    const [{ Room, Server }, { WebSocketTransport }] = await Promise.all([
      import("@colyseus/core"),
      import("@colyseus/ws-transport"),
    ]);
    // Colyseus asks for a buffer that holds the whole state.
    if (name === "world") Encoder.BUFFER_SIZE = 2 ** 20;
    if (name === "blobs") Encoder.BUFFER_SIZE = 2 ** 15;

    class GameRoom extends Room {
      /** @override */
      state = game.createState(make);
      rules = game.createRules(this.state, make);

      /** @override */
      onCreate() {
        this.onMessage(ACT, (client, [first, second]) => this.rules.act(client.userData, first, second));
        if (game.hasTick) this.setTimestep(() => this.rules.tick?.(), TICK_MS);
      }

      /**
       * @override
       * @param {import("@colyseus/core").Client} client
       * @param {{ player: string }} options
       */
      onJoin(client, { player }) {
        client.userData = player;
        const own = this.rules.join(player);
        if (own instanceof Seat) {
          client.view = new StateView();
          client.view.add(own);
        }
      }
    }

    const transport = new WebSocketTransport();
    const server = new Server({ transport, greet: false, gracefullyShutdown: false });
    server.define("game", GameRoom).filterBy(/** @type {any} */ (["room"]));
    await server.listen(0, "127.0.0.1");
    const address = /** @type {import("node:http").Server} */ (transport.server).address();
    return /** @type {import("node:net").AddressInfo} */ (address).port;
  },

  async join(port, room, player) {
    const { Client } = await import("@colyseus/sdk");
    const joined = await new Client(`ws://127.0.0.1:${port}`).joinOrCreate("game", { room, player });
    await new Promise((resolve) => joined.onStateChange.once(resolve));
    return { send: (first, second) => joined.send(ACT, [first, second]), state: () => joined.state };
  },
};
