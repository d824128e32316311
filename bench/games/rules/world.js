// World: 20,000 entities, of which few change at a time. Each message attacks one of them. This game shows whether the
// cost of a message or a tick grows with the size of the state.
import { createRandom } from "../random.js";

/**
 * @typedef {{ x: number, y: number, hp: number, armour: number }} Entity
 * @typedef {{ damage: number, kills: number }} Hero
 * @typedef {{ entities: Map<string, Entity>, heroes: Map<string, Hero> }} State
 */

const SIZE = 10_000;
const ENTITIES = 20_000;
const MOVES_PER_TICK = 100;
const FULL_HP = 100;
const MAX_ARMOUR = 5;
const MAX_STRENGTH = 60;

/** @type {import("../game.js").Game} */
export const world = {
  rooms: 1,
  playersPerRoom: 20,
  messagesPerSecond: 50,
  hasTick: true,
  patchBytes: 1700,

  createState(make) {
    const random = createRandom(1);
    const entities = new Map();
    for (let id = 0; id < ENTITIES; id++) {
      const entity = { x: SIZE * random(), y: SIZE * random(), hp: FULL_HP, armour: id % MAX_ARMOUR };
      entities.set(String(id), make("Entity", entity));
    }
    return make("World", { entities, heroes: new Map() });
  },

  /** @param {State} state */
  createRules(state, make) {
    const random = createRandom(2);
    const findEntity = (/** @type {number} */ id) => /** @type {Entity} */ (state.entities.get(String(id)));
    return {
      join(player) {
        const hero = make("Hero", { damage: 0, kills: 0 });
        state.heroes.set(player, hero);
        return hero;
      },

      act(player, target, strength) {
        const hero = /** @type {Hero} */ (state.heroes.get(player));
        const entity = findEntity(target);
        const damage = strength - entity.armour;
        hero.damage += damage;
        entity.hp -= damage;
        if (entity.hp > 0) return;
        hero.kills++;
        entity.hp = FULL_HP;
      },

      tick() {
        for (let moved = 0; moved < MOVES_PER_TICK; moved++) {
          const entity = findEntity(Math.floor(ENTITIES * random()));
          entity.x += random() - 0.5;
          entity.y += random() - 0.5;
        }
      },
    };
  },

  chooseMessage: (random) => [Math.floor(ENTITIES * random()), MAX_ARMOUR + Math.floor(MAX_STRENGTH * random())],

  /** @param {State} state */
  describe: (state) => ({
    entities: Array.from(state.entities, ([id, { x, y, hp, armour }]) => [id, x, y, hp, armour]),
    heroes: Array.from(state.heroes, ([name, { damage, kills }]) => [name, damage, kills]),
  }),
};
