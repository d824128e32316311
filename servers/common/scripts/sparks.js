// A client script that shows a burst of sparks for each message `sparks.at [3f[3ff` from the server. The message's
// values are a position, a colour, and a size in metres.
import { emit, on, onFrame } from "zstar/script";

/** @typedef {[number, number, number]} Triple */

const SPARK = 1;
const BALL = 2;
const SPARKS = 36;
const LIFE_SECONDS = 0.8;
/** The most bursts that start in one frame. Many messages can pile up while the page is hidden. */
const MAX_BURSTS = 6;

/** @type {{ first: number, color: Triple, size: number, age: number }[]} */
let bursts = [];
/** @type {[place: Triple, color: Triple, size: number][]} */
let waiting = [];
let nextId = 0;

/** @param {Triple} place @param {Triple} color @param {number} size */
function burst(place, color, size) {
  const first = nextId;
  nextId = (nextId + SPARKS + 1) % 1_000_000;
  for (let id = first; id <= first + SPARKS; id++) {
    const velocity = /** @type {Triple} */ (
      [0, 0.6, 0].map((lift) => 5 * size * (Math.random() - Math.random() + lift / 2))
    );
    if (id === first) emit("object", id, BALL, place);
    else emit("objectLaunch", id, SPARK, place, velocity, [0, -9, 0], LIFE_SECONDS);
    emit("objectMaterial", id, -1, 1);
    emit("objectColor", id, id % 3 === 0 ? [1, 0.95, 0.7, 0.95] : [...color, 0.95]);
  }
  bursts.push({ first, color, size, age: 0 });
}

emit("meshShape", SPARK, "box", [0.11, 0.11, 0.11]);
emit("meshShape", BALL, "sphere", [0.5, 0.5, 0.5]);

on("sparks.at", (/** @type {Triple} */ place, /** @type {Triple} */ color, /** @type {number} */ size) => {
  waiting = [...waiting.slice(1 - MAX_BURSTS), [place, color, size]];
});

onFrame((seconds) => {
  for (const one of bursts) {
    const { first, color, size } = one;
    // The animation starts one frame after the burst. An object that has not been drawn yet would jump to the new
    // values.
    if (one.age === 0) {
      emit("objectScale", first, [3 * size, 3 * size, 3 * size], 0.25, 1);
      emit("objectColor", first, [...color, 0], 0.3, 1);
      for (let id = first + 1; id <= first + SPARKS; id++) emit("objectScale", id, [0, 0, 0], LIFE_SECONDS);
    }
    one.age += Math.max(seconds, 0.001);
    if (one.age > LIFE_SECONDS) for (let id = first; id <= first + SPARKS; id++) emit("objectRemove", id);
  }
  bursts = bursts.filter(({ age }) => age <= LIFE_SECONDS);
  for (const values of waiting.splice(0).slice(0, Math.max(0, 2 * MAX_BURSTS - bursts.length))) burst(...values);
});
