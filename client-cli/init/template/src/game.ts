import { createHash, randomInt } from "node:crypto";
import { z } from "zod";
import { defineGame, field, type Player, Refusal } from "zstar";
import { SQUARES, stepsBetween } from "./rules.ts";

const PRIZE = 10;

/** Each account's purse is a named object, so it stays when its player leaves. */
type Purse = { coins: number };
const purseName = (player: Player) => `purse:${player.account}`;

export default defineGame({
  name: "treasure",

  // The page makes up a secret token, and its hash is the account. Check a password or a cookie here instead if your
  // players have real accounts.
  login: ({ token }) => {
    if (!token) return { refuse: "A token is required." };
    return { account: createHash("sha256").update(token).digest("hex"), room: "main" };
  },

  // Every player gets the state and its changes, except for the parts that the shape hides.
  state: () => ({
    treasure: 0,
    /** For each square that has been dug, the steps to the treasure. */
    holes: new Map<number, number>(),
    players: new Map<number, { name: string; coins: number }>(),
  }),
  shape: { treasure: field.hidden() },

  onCreate(room) {
    if (!room.wasLoaded) room.state.treasure = randomInt(SQUARES);
  },
  onJoin(room, player) {
    const coins = room.named<Purse>(purseName(player))?.coins ?? 0;
    room.state.players.set(player.id, { name: player.name, coins });
  },
  onLeave(room, player) {
    room.state.players.delete(player.id);
  },

  calls: {
    "treasure.dig": {
      input: z.object({ square: z.int().min(0).lt(SQUARES) }),
      run(room, player, { square }) {
        const { state } = room;
        if (state.holes.has(square)) throw new Refusal("already-dug", "Somebody has already dug there.");
        const steps = stepsBetween(square, state.treasure);
        if (steps > 0) {
          state.holes.set(square, steps);
          return { steps };
        }
        const purse = room.named<Purse>(purseName(player), () => ({ coins: 0 }));
        purse.coins += PRIZE;
        state.players.set(player.id, { name: player.name, coins: purse.coins });
        state.holes.clear();
        state.treasure = randomInt(SQUARES);
        room.chat(`${player.name} found the treasure!`);
        return { steps };
      },
    },
  },
});
