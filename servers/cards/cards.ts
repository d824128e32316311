// Crazy Eights for coins. This outer game logs everybody in and answers the lobby's calls. The rooms `table/...` run the
// inner game of table.ts.
import { defineGame } from "zstar";
import { coinsOf, leadersFor, logIn } from "./accounts.ts";
import { table } from "./table.ts";

export default defineGame({
  name: "cards",
  games: { table },
  login: logIn,
  // Each of a player's tabs has a connection to the lobby, and they must not take it from each other.
  playersPerAccount: Number.POSITIVE_INFINITY,
  expireAfterMs: 30_000,
  onJoin: (_room, player) => player.chat("This is Crazy Eights. To play, open this server's front page in a browser."),
  calls: {
    "cards.coins": {
      description: "Returns the caller's coins, without those that are in a pot.",
      run: (room, { account }) => (account === undefined ? 0 : coinsOf(room, account)),
    },
    "cards.leaders": {
      description: "Returns the ten richest players.",
      run: async (room, { account }) => leadersFor(room, account),
    },
  },
});
