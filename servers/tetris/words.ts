// The texts that tell each player what is happening and what to do next.
import { beatsLeft, isShowingResult, pauseSecondsLeft } from "./rules/round.ts";
import type { Clear } from "./rules/scoring.ts";
import { boardOf, isFullTable, isMatch, isUnderWay, personOf, type Table } from "./rules/table.ts";

const NAME_LENGTH = 12;

/**
 * What one person is told. A prompt with a title is a banner over the game, and one without is a line above the game.
 */
export interface Prompt {
  readonly title?: string;
  readonly detail?: string;
  /** What to do next. */
  readonly advice: string;
}

export function promptFor(table: Table, id: number): Prompt {
  return { ...headline(table, id), advice: isShowingResult(table) ? "" : advice(table, id) };
}

export function shortName(name: string): string {
  const letters = [...name];
  return letters.length > NAME_LENGTH ? `${letters.slice(0, NAME_LENGTH - 1).join("")}…` : name;
}

/** The lines that praise a clear. A plain single gets none. */
export function praise({ lines, isSpin, isBackToBack, combo }: Clear): string[] {
  const size = ["", "SINGLE", "DOUBLE", "TRIPLE", "TETRIS"][lines] ?? "";
  const plainSize = lines > 1 ? size : "";
  return [
    isBackToBack ? "BACK TO BACK" : "",
    isSpin ? `T-SPIN ${size}` : plainSize,
    combo > 0 ? `COMBO ${combo}` : "",
  ].filter((line) => line !== "");
}

function headline(table: Table, id: number): Omit<Prompt, "advice"> {
  const names = table.boards.map(({ name }) => shortName(name));
  switch (table.phase) {
    case "ready":
      return { title: "TETRIS", detail: isMatch(table) ? names.join(" vs ") : "Fill rows to clear them" };
    case "countdown":
      return { title: `${beatsLeft(table)}`, detail: isMatch(table) ? "Clear 2 or more rows to attack" : "Get ready" };
    case "playing":
      return {};
    case "paused":
      return { title: "PAUSED", detail: pauseDetail(table) };
    case "over":
      return result(table, id);
  }
}

function pauseDetail(table: Table): string {
  const person = table.people.get(table.pausedBy ?? 0);
  const cause = `${nameOf(table, table.pausedBy)} ${person?.away ? "lost the connection" : "is taking a break"}`;
  return isFullTable(table) ? `${cause} (${pauseSecondsLeft(table)})` : cause;
}

function result(table: Table, id: number): Omit<Prompt, "advice"> {
  if (!isMatch(table)) return { title: "GAME OVER", detail: `${table.boards[0]?.score} points` };
  const loser = table.boards.find(({ player }) => player !== table.winner);
  if (table.winner === null || loser === undefined) return { title: "DRAW" };
  let title = `${nameOf(table, table.winner)} WINS`;
  if (table.winner === id) title = "YOU WIN";
  else if (loser.player === id) title = "YOU LOSE";
  return {
    title,
    detail: `${shortName(loser.name)} ${table.people.has(loser.player) ? "reached the top" : "has left"}`,
  };
}

function advice(table: Table, id: number): string {
  if (!table.seats.includes(id)) return watcherAdvice(table, id);
  const other = table.seats.find((seated) => seated !== id);
  const rival = other === undefined ? undefined : shortName(personOf(table, other).name);
  if (!isUnderWay(table)) {
    if (rival !== undefined) return `Press Space to play ${rival}`;
    return table.phase === "ready" ? "Press Space to start" : "Press Space to play again";
  }
  if (boardOf(table, id) === undefined) return `You play ${rival} after this game`;
  if (table.pausedBy === id) return "Press P to go on";
  return rival !== undefined && !isMatch(table) ? `${rival} is waiting: R starts a match` : "";
}

function watcherAdvice(table: Table, id: number): string {
  const place = table.queue.indexOf(id) + 1;
  if (place > 0) return place === 1 ? "You play next" : `You are number ${place} in line`;
  return isFullTable(table) ? "Press Space to join the line" : "Press Space to take a seat";
}

/** A player's name. It is read from the boards, which still have the name of a player who has left. */
function nameOf(table: Table, id: number | null): string {
  return shortName(boardOf(table, id ?? 0)?.name ?? "");
}
