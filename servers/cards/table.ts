// The game that runs in each table's room. Whoever joins is a spectator until it sits down.
import { defineGame, field, Refusal } from "zstar";
import { addressGroupOf } from "./accounts.ts";
import { deal, draw, fold, pass, play, RESTART_GRACE_MS, startTimer, TURN_MS, timeOut } from "./dealer.ts";
import { playInput, tableOptions } from "./schemas.ts";
import { sit, stand, updateSeats } from "./seating.ts";
import { createTable, type Seat, seatOf, type TableRoom, type Visitor } from "./table-state.ts";

export const MAX_VISITORS = 50;

export const table = defineGame({
  name: "crazy-eights",
  sharesNamed: true,
  roomOptions: tableOptions,
  // An empty table holds no coins. It is kept for a while, so that an invitation to it still works.
  expireAfterMs: 10 * 60_000,
  state: createTable,
  playerData: () => ({ addressGroup: "" }),
  shape: {
    seats: field.each({
      account: field.hidden(),
      hand: field.visibleTo((player, seat) => player.account === seat.account),
    }),
    round: { stock: field.hidden(), discards: field.hidden() },
    winner: {
      account: field.hidden(),
      isYou: field.visibleTo((player, winner) => player.account === winner.account),
    },
  },
  tasks: {
    timeOut(room) {
      timeOut(room);
      updateSeats(room);
    },
  },

  login: ({ address }) => ({ data: { addressGroup: addressGroupOf(address) } }),
  // Unlike `maxPlayers`, this lets a player back to its seat however many are watching.
  admit(room, { account }) {
    const hasSeat = seatOf(room.state, account) !== undefined;
    return hasSeat || room.players.size < MAX_VISITORS || { refuse: "This table has too many spectators." };
  },
  onCreate(room) {
    Object.assign(room.state, room.options);
    // A room that starts in the middle of a round has been loaded from the store, and the downtime must not count.
    if (room.state.round !== undefined) startTimer(room, TURN_MS + RESTART_GRACE_MS);
    updateSeats(room);
  },
  onJoin: updateSeats,
  onDrop: updateSeats,
  onResume: updateSeats,
  onLeave: updateSeats,

  calls: {
    "cards.sit": {
      description: "Takes a seat, and puts the stake into the pot.",
      run(room, player) {
        sit(room, player);
        updateSeats(room);
      },
    },
    "cards.stand": {
      description: "Frees the seat before the deal, and takes the stake back.",
      run: (room, player) => fromSeat(room, player, (seat) => stand(room, seat)),
    },
    "cards.deal": {
      description: "Starts a round before the table is full.",
      run: (room, player) => fromSeat(room, player, () => deal(room)),
    },
    "cards.play": {
      description: "Plays a card. An eight needs a suit.",
      input: playInput,
      run: (room, player, { card, suit }) => fromSeat(room, player, (seat) => play(room, seat, card, suit)),
    },
    "cards.draw": {
      description: "Draws a card, once in a turn.",
      run: (room, player) => fromSeat(room, player, (seat) => draw(room, seat)),
    },
    "cards.pass": {
      description: "Ends the turn after drawing.",
      run: (room, player) => fromSeat(room, player, (seat) => pass(room, seat)),
    },
    "cards.fold": {
      description: "Gives up the round and the stake.",
      run: (room, player) => fromSeat(room, player, (seat) => fold(room, seat)),
    },
  },
});

/** Carries out an action that spectators cannot take. */
function fromSeat(room: TableRoom, player: Visitor, action: (seat: Seat) => void): void {
  const seat = seatOf(room.state, player.account);
  if (seat === undefined) throw new Refusal("not-seated", "You are only watching.");
  action(seat);
  updateSeats(room);
}
