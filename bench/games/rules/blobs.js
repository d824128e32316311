// Blobs: 50 players steer across a field and eat. Each tick tests every player against every piece of food, so this game
// mostly reads its state.
import { createRandom } from "../random.js";

/**
 * @typedef {{ x: number, y: number }} Food
 * @typedef {{ x: number, y: number, dx: number, dy: number, score: number }} Blob
 * @typedef {{ blobs: Map<string, Blob>, food: Food[] }} State
 */

const SIZE = 2000;
const FOOD = 1000;
const RADIUS = 15;
/** How far a blob moves in a tick, at most, along each axis. */
const SPEED = 10;
/** A player steers with two integers of at most this size. */
const FULL_STEER = 100;

const clamp = (/** @type {number} */ coordinate) => Math.max(0, Math.min(SIZE, coordinate));

/** @type {import("../game.js").Game} */
export const blobs = {
  rooms: 1,
  playersPerRoom: 50,
  messagesPerSecond: 20,
  hasTick: true,
  patchBytes: 1000,

  createState(make) {
    const random = createRandom(1);
    const food = Array.from({ length: FOOD }, () => make("Food", { x: SIZE * random(), y: SIZE * random() }));
    return make("Blobs", { blobs: new Map(), food });
  },

  /** @param {State} state */
  createRules(state, make) {
    const random = createRandom(2);
    return {
      join(player) {
        const blob = make("Blob", { x: SIZE * random(), y: SIZE * random(), dx: 0, dy: 0, score: 0 });
        state.blobs.set(player, blob);
        return blob;
      },

      act(player, right, down) {
        const blob = /** @type {Blob} */ (state.blobs.get(player));
        blob.dx = (SPEED * right) / FULL_STEER;
        blob.dy = (SPEED * down) / FULL_STEER;
      },

      tick() {
        for (const blob of state.blobs.values()) {
          blob.x = clamp(blob.x + blob.dx);
          blob.y = clamp(blob.y + blob.dy);
          for (const food of state.food) {
            const dx = food.x - blob.x;
            const dy = food.y - blob.y;
            if (dx * dx + dy * dy > RADIUS * RADIUS) continue;
            blob.score++;
            food.x = SIZE * random();
            food.y = SIZE * random();
          }
        }
      },
    };
  },

  chooseMessage: (random) => [Math.round(FULL_STEER * (2 * random() - 1)), Math.round(FULL_STEER * (2 * random() - 1))],

  /** @param {State} state */
  describe: (state) => ({
    blobs: Array.from(state.blobs, ([name, { x, y, dx, dy, score }]) => [name, x, y, dx, dy, score]),
    food: Array.from(state.food, ({ x, y }) => [x, y]),
  }),
};
