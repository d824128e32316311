// Lays out one player's HUD as a map of elements. `PlayerView` sends them.
import { GOLD, GREY, paintOf, type Rgb, shade, WHITE } from "./palette.ts";
import { KILLS_TO_WIN } from "./rules.ts";
import { canBuy, FULL_HEALTH, priceOf, WARES } from "./shop.ts";
import { type Tank, TICK, type World } from "./world.ts";

type Pair = readonly [x: number, y: number];
type Color = readonly [red: number, green: number, blue: number, opacity: number];

/** The values of a `hudText` or a `hudBox`, after the id. */
export type Element =
  | { readonly text: readonly [text: string, position: Pair, size: number, color: Color] }
  | { readonly box: readonly [position: Pair, size: Pair, color: Color] };

/** The HUD's elements by their ids. Higher ids are drawn on top. */
export type Hud = Map<number, Element>;
type Entry = [id: number, element: Element];

const ID = { bar: 1, status: 10, scores: 20, shop: 30, banner: 40 };
/** The y of each row of text. Each row falls on a different line of a 24-line terminal, and none covers the arena. */
const ROW = { scores: 0.008, status: 0.056, shop: 0.975 };
const LINE = 0.04;
const NAME_LENGTH = 7;

/** The whole HUD that one player should see now. `news` is a short-lived line for that player, or empty. */
export function hudOf(world: World, id: number, news: string): Hud {
  const tank = world.tanks.get(id);
  const own: Entry[] =
    tank === undefined
      ? [[ID.status, text("The arena is full. You are watching until a tank is free.", [0.02, ROW.status], WHITE)]]
      : [...status(tank, news), ...shop(tank)];
  return new Map([...scores(world), ...own, ...banner(world, tank)]);
}

/** Players choose their own names, so a name is cut to a length at which it cannot cover other text. */
export function shortName({ name }: Tank): string {
  return [...name].slice(0, NAME_LENGTH).join("");
}

function scores({ tanks }: World): Entry[] {
  const ranked = [...tanks.values()].sort((a, b) => b.kills - a.kills || a.seat - b.seat);
  return ranked.map((tank, rank) => [
    ID.scores + rank,
    text(`${shortName(tank)} ${tank.kills}`, [0.02 + 0.15 * rank, ROW.scores], tank.away ? GREY : paintOf(tank).rgb),
  ]);
}

function status(tank: Tank, news: string): Entry[] {
  const { name, rgb } = paintOf(tank);
  const bar = (share: number, color: Rgb): Element => ({
    box: [
      [0.23, 0.054],
      [0.18 * share, 0.04],
      [...color, 1],
    ],
  });
  return [
    [ID.status, text(`You are ${name}`, [0.02, ROW.status], rgb)],
    [ID.bar, bar(1, shade(rgb, 0.25))],
    [ID.bar + 1, bar(tank.health / FULL_HEALTH, rgb)],
    [ID.status + 1, text(`$${tank.money}`, [0.45, ROW.status], GOLD)],
    [ID.status + 2, text(news || `First to ${KILLS_TO_WIN} wins`, [0.75, ROW.status], news ? WHITE : GREY)],
  ];
}

function shop(tank: Tank): Entry[] {
  return WARES.map((ware, index) => {
    const price = priceOf(tank, ware);
    const label = `${index + 1} ${ware} ${price === undefined ? "max" : `$${price}`}`;
    return [ID.shop + index, text(label, [0.11 + 0.26 * index, ROW.shop], canBuy(tank, ware) ? GOLD : GREY)];
  });
}

function banner(world: World, tank: Tank | undefined): Entry[] {
  const announce = (words: string, color: Rgb): Entry[] => [
    [
      ID.banner,
      {
        box: [
          [0, 0.44],
          [1, 0.12],
          [0, 0, 0, 0.6],
        ],
      },
    ],
    [ID.banner + 1, text(words, [0.5, 0.5], color, 2 * LINE)],
  ];
  const winner = world.winner === null ? undefined : world.tanks.get(world.winner);
  if (winner !== undefined) {
    return announce(winner.id === tank?.id ? "You win!" : `${shortName(winner)} wins`, paintOf(winner).rgb);
  }
  if (tank?.health !== 0) return [];
  return announce(`Back in ${Math.ceil((tank.inner.respawnAt - world.tick) * TICK)}`, WHITE);
}

function text(words: string, position: Pair, color: Rgb, size = LINE): Element {
  return { text: [words, position, size, [...color, 1]] };
}
