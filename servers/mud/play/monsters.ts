/** Each kind of monster, with its numbers for a fight and the gold for killing it. */
export const MONSTERS = {
  rat: { health: 10, damage: 3, armour: 0, agility: 9, bounty: 3 },
  wolf: { health: 22, damage: 6, armour: 0, agility: 12, bounty: 8 },
  goblin: { health: 35, damage: 9, armour: 1, agility: 11, bounty: 18 },
  troll: { health: 90, damage: 16, armour: 3, agility: 8, bounty: 50 },
} as const;

export type MonsterKind = keyof typeof MONSTERS;

export const MONSTER_KINDS = Object.keys(MONSTERS) as MonsterKind[];
