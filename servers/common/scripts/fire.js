// A client script that animates a fire for as long as the player stays. It costs the server one message:
// loadScript "scripts/fire.js?x=0&y=0&z=-3&width=1"
import { emit, onFrame, parameters } from "zstar/script";

const FLAME = 1;
const FLAMES = 48;
const LIFE_SECONDS = 0.9;
const [x = 0, y = 0, z = -3, width = 1] = ["x", "y", "z", "width"].map((name) =>
  parameters[name] === undefined ? undefined : Number(parameters[name]),
);

/** Returns a random number from -1 to 1, which is mostly near 0. */
const scatter = () => Math.random() - Math.random();

/**
 * Starts a flame. The viewer moves, shrinks and fades it, so the script handles each flame only here and in `fade`.
 * @param {number} id
 */
function kindle(id) {
  const across = scatter();
  const along = scatter();
  const size = width * (0.16 + 0.14 * Math.random());
  emit("objectRemove", id);
  emit("objectMaterial", id, -1, 1);
  emit("objectRotation", id, [0, 90 * Math.random(), 0]);
  emit("objectScale", id, [size, 1.8 * size, size]);
  emit("objectColor", id, [1, 0.65 + 0.3 * Math.random(), 0.2, 0.85]);
  const place = /** @type {const} */ ([x + (across * width) / 2, y, z + (along * width) / 2]);
  emit("objectLaunch", id, FLAME, place, [-0.3 * across, 0.5 * width, -0.3 * along], [0, width, 0], LIFE_SECONDS);
}

/** @param {number} id */
function fade(id) {
  emit("objectScale", id, [0, 0, 0], 0.8 * LIFE_SECONDS, 1);
  emit("objectColor", id, [1, 0.15, 0, 0.5], 0.6 * LIFE_SECONDS, 1);
}

emit("meshShape", FLAME, "cone");
let due = 0;
let next = 0;
/** @type {number[]} */
let young = [];
onFrame((seconds) => {
  for (const id of young) fade(id);
  due += (seconds * FLAMES) / LIFE_SECONDS;
  young = Array.from({ length: Math.floor(due) }, () => next++ % FLAMES);
  due -= young.length;
  for (const id of young) kindle(id);
});
