// Cards: 100 tables of four players, who each play a card and draw a new one. A hand is private, the deck is hidden, and
// there is no tick. The rules cost next to nothing, so this game measures the fixed cost of a message and a patch.
import { createRandom } from "../random.js";

/**
 * @typedef {{ owner: string, score: number, hand: number[] }} Seat
 * @typedef {{ seats: Map<string, Seat>, deck: number[], pile: number[], moves: number }} State
 */

const CARDS = 52;
const RANKS = 13;
const HAND = 5;

/**
 * @param {number[]} cards
 * @param {() => number} random
 */
function shuffle(cards, random) {
  for (let last = cards.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    const card = /** @type {number} */ (cards[last]);
    cards[last] = /** @type {number} */ (cards[other]);
    cards[other] = card;
  }
  return cards;
}

/** @type {import("../game.js").Game} */
export const cards = {
  rooms: 100,
  playersPerRoom: 4,
  messagesPerSecond: 2,
  hasTick: false,
  patchBytes: 30,

  createState(make) {
    const deck = shuffle([...Array(CARDS).keys()], createRandom(1));
    return make("Cards", { seats: new Map(), deck, pile: [], moves: 0 });
  },

  /** @param {State} state */
  createRules(state, make) {
    const random = createRandom(2);
    return {
      join(player) {
        const seat = make("Seat", { owner: player, score: 0, hand: state.deck.splice(0, HAND) });
        state.seats.set(player, seat);
        return seat;
      },

      act(player, index, stake) {
        const seat = /** @type {Seat} */ (state.seats.get(player));
        const card = /** @type {number} */ (seat.hand.splice(index, 1)[0]);
        state.pile.push(card);
        seat.score += stake * (1 + (card % RANKS));
        state.moves++;
        if (state.deck.length === 0) state.deck.push(...shuffle(state.pile.splice(0, state.pile.length), random));
        seat.hand.push(/** @type {number} */ (state.deck.pop()));
      },
    };
  },

  chooseMessage: (random) => [Math.floor(HAND * random()), 1 + Math.floor(3 * random())],

  /** @param {State} state */
  describe(state, player) {
    // A replica is described whole, so that a hand or a deck which has leaked into it shows as a difference.
    const isReplica = player === undefined;
    return {
      seats: Array.from(state.seats.values(), ({ owner, score, hand }) => ({
        owner,
        score,
        hand: isReplica || owner === player ? [...(hand ?? [])] : [],
      })),
      deck: isReplica ? [...(state.deck ?? [])] : [],
      pile: [...state.pile],
      moves: state.moves,
    };
  },
};
