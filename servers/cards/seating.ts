// Who sits at a table. A player pays the stake when it sits down, and gets it back if it leaves before the deal.
import { Refusal } from "zstar";
import { addCoins, limitNewAccounts } from "./accounts.ts";
import { canDeal, deal } from "./dealer.ts";
import { type Seat, seatOf, type Table, type TableListing, type TableRoom, type Visitor } from "./table-state.ts";

export function sit(room: TableRoom, { account, name, data }: Visitor): void {
  const table = room.state;
  if (account === undefined) throw new Refusal("no-account", "Without a token you can only watch.");
  if (seatOf(table, account) !== undefined) return;
  if (!isOpen(table)) throw new Refusal("no-seat", "This table has no free seat.");
  if (table.stakes > 0) limitNewAccounts(room, account, data.addressGroup);
  addCoins(room, { account, name }, -table.stakes);
  table.pot += table.stakes;
  table.seats.push({ account, name, hand: [], cardCount: 0, isAway: false, misses: 0 });
  table.news = `${name} sits down.`;
}

/** The deal can overtake this request. It is then refused, so that the player does not lose its stake by accident. */
export function stand(room: TableRoom, seat: Seat): void {
  const table = room.state;
  if (table.round !== undefined) throw new Refusal("in-round", "The cards have been dealt, and you are in the round.");
  payOut(room, seat, table.stakes);
  table.news = `${seat.name} stands up.`;
}

/**
 * Brings the seats and the listing into step with the room's players, and deals when the table is full. During a round
 * a player who has left keeps its seat, and can come back until it has missed too many turns.
 */
export function updateSeats(room: TableRoom): void {
  const table = room.state;
  const playerOf = (seat: Seat) => [...room.players].find(({ account }) => account === seat.account);
  for (const seat of table.seats) seat.isAway = playerOf(seat)?.away ?? true;

  const deserted = table.seats.filter((seat) => playerOf(seat) === undefined);
  if (table.round === undefined) for (const seat of deserted) stand(room, seat);
  else if (deserted.length === table.seats.length) callOff(room);

  if (table.seats.length === table.seatCount && canDeal(table)) deal(room);
  room.listing = room.players.size === 0 ? undefined : listingOf(table);
}

/** Ends a round that all its players have left. They share the pot, since it may be the server that has failed them. */
function callOff(room: TableRoom): void {
  const table = room.state;
  // Each share is a part of what is left, so the last seat gets any odd coins.
  for (const seat of [...table.seats]) payOut(room, seat, Math.floor(table.pot / table.seats.length));
  table.round = undefined;
  table.news = "The round is called off, because its players have left.";
}

/** Removes a seat, and gives it coins from the pot. */
function payOut(room: TableRoom, seat: Seat, coins: number): void {
  const table = room.state;
  addCoins(room, seat, coins);
  table.pot -= coins;
  table.seats.splice(table.seats.indexOf(seat), 1);
}

function isOpen({ round, seats, seatCount }: Table): boolean {
  return round === undefined && seats.length < seatCount;
}

function listingOf(table: Table): TableListing {
  const { stakes, seatCount, seats } = table;
  return { stakes, seatCount, names: seats.map(({ name }) => name), isOpen: isOpen(table) };
}
