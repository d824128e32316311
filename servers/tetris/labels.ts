// Decides which texts the HUD shows, and where. hud.ts sends them.
import type { Band, Label } from "./hud.ts";
import { type Layout, layoutOf, type Spot } from "./layout.ts";
import { GOLD, PALE, sideColor, WHITE } from "./palette.ts";
import type { Board } from "./rules/board.ts";
import { isMatch, isUnderWay, type Table } from "./rules/table.ts";
import { promptFor, shortName } from "./words.ts";

/** The captions and numbers beside a board, which are the same for everyone. */
export function boardLabels(table: Table, board: Board, { captions }: Layout): Label[] {
  const caption = (text: string, at: Spot): Label => ({ text, at, size: 0.75, color: PALE });
  const figure = (name: string, value: number, [x, line]: Spot): Label[] => [
    caption(name, [x, line]),
    { text: `${value}`, at: [x, line + 1], size: isMatch(table) ? 1.1 : 1.35, color: WHITE },
  ];
  return [
    caption("NEXT", captions.next),
    caption("HOLD", captions.hold),
    ...figure("SCORE", board.score, captions.score),
    ...figure("LEVEL", board.level, captions.level),
    ...figure("LINES", board.lines, captions.lines),
    ...(isMatch(table)
      ? figure("WINS", table.people.get(board.player)?.wins ?? 0, captions.record)
      : figure("BEST", table.best, captions.record)),
  ];
}

export function praiseLabels(lines: readonly string[], { x }: Layout): Label[] {
  return lines.map((text, index) => ({ text, at: [x, 5.5 + 2 * index], size: 1.4, color: GOLD }));
}

/** What one person sees over the game: whose board is whose, and what to do next. */
export function personalLabels(table: Table, id: number): (Label | Band)[] {
  const { title, detail = "", advice } = promptFor(table, id);
  const names = table.boards.map(({ player, name }, index): Label => {
    const at: Spot = [layoutOf(index, table.boards.length).x, 0.5];
    return { text: player === id ? "YOU" : shortName(name), at, size: 0.9, color: sideColor(index) };
  });
  const shownNames = isMatch(table) ? names : [];
  if (title === undefined) return [...shownNames, { text: advice, at: [0, 0.5], size: 0.75, color: GOLD }];
  return [
    ...shownNames,
    { top: 7, lines: 7 },
    { text: title, at: [0, 8.7], size: 2.4, color: WHITE },
    { text: detail, at: [0, 10.7], size: 0.9, color: PALE },
    { text: advice, at: [0, 12.5], size: 1.1, color: GOLD },
    ...highScoreLabels(table),
  ];
}

/** The table of high scores, which is shown below the banner between solo games. */
function highScoreLabels(table: Table): (Label | Band)[] {
  const { highScores } = table;
  if (isUnderWay(table) || isMatch(table) || highScores.length === 0) return [];
  const rows = highScores.map(({ name, score }, index): Label => {
    const text = `${index + 1} ${shortName(name).padEnd(12)} ${`${score}`.padStart(7)}`;
    return { text, at: [0, 15.5 + index], size: 0.9, color: WHITE };
  });
  return [{ top: 14, lines: rows.length + 2 }, { text: "HIGH SCORES", at: [0, 14.5], size: 0.9, color: PALE }, ...rows];
}
