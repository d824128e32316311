// Decides who has a seat at the table, and who waits for one.
import { forfeit } from "./board.ts";
import { boardOf, deal, isFullTable, isUnderWay, personOf, type Table } from "./table.ts";

export function arrive(table: Table, id: number, name: string): void {
  table.people.set(id, { name, away: false, wins: 0, pausesLeft: 0 });
  if (!isFullTable(table)) askForSeat(table, id);
}

export function depart(table: Table, id: number): void {
  const board = boardOf(table, id);
  // The next tick ends the round, as it would for any other loss.
  if (board !== undefined && isUnderWay(table)) forfeit(board);
  table.people.delete(id);
  if (table.queue.includes(id)) table.queue = table.queue.filter((other) => other !== id);
  if (table.seats.includes(id)) unseat(table, id);
}

export function setAway(table: Table, id: number, away: boolean): void {
  personOf(table, id).away = away;
}

export function askForSeat(table: Table, id: number): void {
  if (table.queue.includes(id)) return;
  table.queue.push(id);
  if (!isFullTable(table)) fillSeats(table);
}

export function unseat(table: Table, id: number): void {
  table.seats = table.seats.filter((other) => other !== id);
  fillSeats(table);
}

function fillSeats(table: Table): void {
  while (!isFullTable(table) && table.queue.length > 0) table.seats.push(table.queue.shift() as number);
  // A game or its result stays on show for as long as one of its players is seated.
  const isAbandoned = table.boards.every(({ player }) => !table.seats.includes(player));
  if (table.phase === "ready" || isAbandoned) deal(table);
}
