// The entities of the replication benchmark and their moves, which are the same for both libraries.

/** The number of entities that move in each tick. */
export const MOVED = 100;
/**
 * The number of ticks in the recording. The second half undoes the first, so the moves and patches can be played in a
 * loop.
 */
export const TICKS = 200;

/** @typedef {{ x: number, y: number, z: number, heading: number, hp: number, name: string }} Entity */
/** @typedef {{ which: Int32Array, dx: Float64Array, dz: Float64Array }} Tick */

/** @param {number} count @returns {{ entities: Entity[], ticks: Tick[] }} */
export function makeWorld(count) {
  let seed = 2002;
  const random = () => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed / 0x7fffffff;
  };
  const coordinate = () => Math.fround(200 * random() - 100);
  const entities = Array.from({ length: count }, (_, index) => ({
    x: coordinate(),
    y: coordinate(),
    z: coordinate(),
    heading: Math.fround(360 * random()),
    hp: 100,
    name: `entity ${index}`,
  }));
  const there = Array.from({ length: TICKS / 2 }, () => {
    const which = new Set();
    while (which.size < MOVED) which.add(Math.floor(random() * count));
    const steps = () => Float64Array.from({ length: MOVED }, () => random() - 0.5);
    return { which: Int32Array.from(which), dx: steps(), dz: steps() };
  });
  const back = there.toReversed().map(({ which, dx, dz }) => ({ which, dx: dx.map((d) => -d), dz: dz.map((d) => -d) }));
  return { entities, ticks: [...there, ...back] };
}

/**
 * Compiles a fresh copy of `move`. Each library gets its own copy, so that the objects of one library do not make the
 * property accesses polymorphic, and thus slower, for the other.
 *
 * @returns {(entities: Entity[], tick: Tick) => void}
 */
export function makeMover() {
  // The counter makes each copy's source text unique, so that V8 cannot reuse the compiled code.
  return /** @type {any} */ (new Function(`return ${move} // ${movers++}`))();
}

let movers = 0;

/** @param {Entity[]} entities @param {Tick} tick */
function move(entities, { which, dx, dz }) {
  for (let at = 0; at < which.length; at++) {
    const entity = /** @type {Entity} */ (entities[/** @type {number} */ (which[at])]);
    entity.x += /** @type {number} */ (dx[at]);
    entity.z += /** @type {number} */ (dz[at]);
  }
}
