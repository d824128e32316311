// The arcade: a lobby that shows a cabinet for each game, and sends a player to the game that it chooses. The bundled
// games run on the arcade's own port, and other servers can be listed in a configuration file.
import { defineGame, type Game, type NoMessages, type Player, type Room } from "zstar";
import arena from "../arena/arena.ts";
import clock from "../clock/clock.ts";
import snowman from "../snowman/snowman.ts";
import tank from "../tank/tank.ts";
import tetris from "../tetris/tetris.ts";
import walk from "../walk/walk.ts";
import type { ArcadeConfig } from "./config.ts";
import { ARENA, CLOCK, ELSEWHERE, SNOWMAN, TANK, TETRIS, WALK } from "./emblems.ts";
import { buildHall, lookAt, playCoin, playStep, showCount } from "./hall.ts";
import { type Count, describeCount, remotePlayerCounter, withPlayerCounter } from "./player-count.ts";

export { readConfig } from "./config.ts";

/** A game that runs inside the arcade, and what its cabinet shows. */
interface Bundled {
  readonly game: NonNullable<Game["games"]>[string];
  readonly emblem: readonly string[];
  readonly description: string;
}

export const BUNDLED: readonly Bundled[] = [
  { game: tetris, emblem: TETRIS, description: "Falling blocks, alone or against a friend" },
  { game: tank, emblem: TANK, description: "Shells and mortars, against bots and players" },
  { game: snowman, emblem: SNOWMAN, description: "Capture the flag with snowballs, two against two" },
  { game: arena, emblem: ARENA, description: "A first-person deathmatch, against bots and players" },
  { game: walk, emblem: WALK, description: "Meet at the inn" },
  { game: clock, emblem: CLOCK, description: "The time, anywhere in the world" },
];

interface State {
  games: { readonly name: string; readonly url: string; players: Count }[];
}

type ArcadePlayer = Player<NoMessages, { chosen: number }>;

/** Makes the arcade, with a cabinet for each bundled game and then one for each server in the configuration. */
export function createArcade({ servers = [] }: ArcadeConfig = {}, bundled = BUNDLED) {
  const own = bundled.map(({ game: given, ...rest }) => {
    const [game, countPlayers] = withPlayerCounter(given);
    return { ...rest, game, countPlayers, name: game.name, url: `?room=${game.name}` };
  });
  const cabinets = [
    ...own,
    ...servers.map((server) => ({
      description: "",
      ...server,
      emblem: ELSEWHERE,
      countPlayers: remotePlayerCounter(server.url),
    })),
  ];

  const listing = (): State["games"] => cabinets.map(({ name, url }) => ({ name, url, players: "unknown" }));

  function choose(player: ArcadePlayer, index: number): void {
    player.data.chosen = index;
    lookAt(player, index, cabinets);
  }

  /** Asks the player's client to connect to a cabinet's game. An index with no cabinet does nothing. */
  function sendOn(player: ArcadePlayer, index: number): void {
    const cabinet = cabinets[index];
    if (cabinet === undefined) return;
    playCoin(player);
    player.send("primary", cabinet.url);
  }

  function recount(room: Room<State>): void {
    for (const [index, entry] of room.state.games.entries()) {
      const players = cabinets[index]?.countPlayers(room.now()) ?? "unknown";
      if (players !== entry.players) showCount(room, index, describeCount(players));
      entry.players = players;
    }
  }

  return defineGame({
    name: "arcade",
    expireAfterMs: 30_000,
    games: Object.fromEntries(own.map(({ name, game }) => [name, game])),
    controls: {
      "generic.turn.x": { description: "choose", min: -1, max: 1 },
      "generic.fire": { description: "play" },
    },
    state: (): State => ({ games: listing() }),
    playerData: () => ({ chosen: 0 }),

    onCreate(room) {
      // The configuration may have changed since a room was stored.
      if (room.wasLoaded) room.state.games = listing();
      buildHall(room, cabinets);
      for (const player of room.players) choose(player, Math.min(player.data.chosen, cabinets.length - 1));
      for (const index of cabinets.keys()) showCount(room, index, describeCount("unknown"));
      room.every(1000, () => {
        if (room.players.size > 0) recount(room);
      });
    },
    onJoin(room, player) {
      recount(room);
      choose(player, 0);
    },
    onControl(_room, player, name, value) {
      const { chosen } = player.data;
      if (value === 0) return;
      if (name === "generic.fire") {
        sendOn(player, chosen);
        return;
      }
      choose(player, (chosen + value + cabinets.length) % cabinets.length);
      playStep(player);
    },
    on: {
      // A player who has only a console enters a game by saying "play NAME".
      chatMSG(_room, player, text, channel) {
        player.say(text, channel);
        const command = text.trim().toLowerCase();
        const index = cabinets.findIndex(({ name }) => `play ${name}`.toLowerCase() === command);
        sendOn(player, index);
      },
    },
  });
}

export default createArcade();
