// Lays out one player's HUD as a list of elements. `PlayerView` sends them.
import { rivalOf } from "../rules/field.ts";
import { CAPTURES_TO_WIN } from "../rules/game.ts";
import { isCarrier } from "../rules/orders.ts";
import { outcomeOf, type Snowman, TICK, ticksIn, type World } from "../rules/world.ts";
import { GOLD, INKS, NIGHT, type Rgb, WHITE } from "./palette.ts";

/** A line of text, or a dark stripe across the view. Later ones are drawn on top. */
export type Element =
  | { readonly text: string; readonly at: readonly [x: number, y: number]; readonly size: number; readonly color: Rgb }
  | { readonly top: number; readonly height: number; readonly color: Rgb };

const LINE = 0.042;
const NAME_LENGTH = 7;
const NEWS_SECONDS = 2.5;

/** The whole HUD that one player should see now. `me` is undefined for a watcher. */
export function hudOf(world: World, me: Snowman | undefined, wins: number): Element[] {
  const roster = (team: Snowman["team"]): string =>
    world.snowmen
      .filter((snowman) => snowman.team === team)
      .map((snowman) => (snowman === me ? "YOU" : shortName(snowman.name)))
      .join(" & ");
  const seconds = world.phase === "playing" ? secondsTo(world, world.phaseEndsAt) : undefined;
  const clock = seconds === undefined ? "vs" : `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
  return [
    { top: 0, height: 0.1, color: NIGHT },
    text(roster("red"), 0.01, 0.054, INKS.red),
    text(roster("blue"), 0.99, 0.054, INKS.blue),
    text(`RED ${world.captures.red}`, 0.39, 0.006, INKS.red),
    text(clock, 0.5, 0.006, WHITE),
    text(`${world.captures.blue} BLUE`, 0.615, 0.006, INKS.blue),
    text(advice(world, me), 0.5, 0.054, GOLD),
    text(`Your wins: ${wins}`, 0.01, 0.006, WHITE),
    ...banner(world, me),
  ];
}

function advice(world: World, me: Snowman | undefined): string {
  if (me === undefined) return "Watching until a place is free";
  const rival = rivalOf(me.team);
  if (world.phase !== "playing") return `Bring the ${rival} flag home ${CAPTURES_TO_WIN} times`;
  if (me.health === 0) return `Flattened! Back in ${secondsTo(world, me.respawnAt)}`;
  if (isCarrier(world, me)) return `Run home to the ${me.team} circle!`;
  if (world.flags[me.team].holder !== null) return "Pelt the thief of your flag!";
  return world.flags[rival].holder === null ? `Take the ${rival} flag` : "Cover your teammate";
}

/** The large announcement, if there is one. It lies over the woods, where it hides little of the field. */
function banner(world: World, me: Snowman | undefined): Element[] {
  const announce = (title: string, color: Rgb, detail: string): Element[] => [
    { top: 0.1, height: 0.2, color: NIGHT },
    text(title, 0.5, 0.125, color, 3.2 * LINE),
    text(detail, 0.5, 0.25, GOLD),
  ];
  const { phase, phaseEndsAt, lastCapture, captures } = world;
  if (phase === "waiting") {
    const title = phaseEndsAt === null ? "SNOWMAN" : `${secondsTo(world, phaseEndsAt)}`;
    const detail = me?.isReady === false ? "Press Space when you are ready" : "Arrows walk, and Space throws";
    return announce(title, WHITE, detail);
  }
  if (phase === "over") {
    const outcome = outcomeOf(world);
    const score = `${captures.red} to ${captures.blue}`;
    if (outcome === "draw") return announce("DRAW", WHITE, score);
    return announce(outcome === me?.team ? "YOU WIN" : `${outcome.toUpperCase()} WINS`, INKS[outcome], score);
  }
  if (lastCapture === null || world.tick >= lastCapture.madeAt + ticksIn(NEWS_SECONDS)) return [];
  return [
    { top: 0.1, height: 0.1, color: NIGHT },
    text(`${shortName(lastCapture.name)} scores!`, 0.5, 0.115, INKS[lastCapture.team], 2 * LINE),
  ];
}

/** Players choose their own names, so a name is cut to a length at which it cannot cover other text. */
function shortName(name: string): string {
  return [...name].slice(0, NAME_LENGTH).join("");
}

function secondsTo({ tick }: World, then: number | null): number {
  return Math.ceil(((then ?? tick) - tick) * TICK);
}

function text(words: string, x: number, y: number, color: Rgb, size = LINE): Element {
  return { text: words, at: [x, y], size, color };
}
