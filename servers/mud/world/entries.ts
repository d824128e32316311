// The keys that a sheet can have, and what each can hold. README.md says what they mean.
import { WARES } from "../play/items.ts";
import { MONSTER_KINDS } from "../play/monsters.ts";
import { isLine, isName } from "../words.ts";
import { CENTRE, isBorder, leavesWorld } from "./grid.ts";

export const ROSTER = "roster";
/** The highest rank. It is well below the limit of a 32-bit integer, so adding to a rank cannot overflow. */
export const MAX_RANK = 2 ** 30;

type Rule = readonly [key: RegExp, text: RegExp, fits?: (key: string[], text: (string | undefined)[]) => boolean];

const TILE = "([1-9]?\\d)";
const ID = "[0-9a-f]{16}";
const WARE = `(?:${WARES.join("|")})`;
const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`, "s");

const ROSTER_RULES: readonly Rule[] = [[whole(ID), whole("(?:in|purged) (.*)"), (_, [name = ""]) => isName(name)]];

const WORLD_RULES: readonly Rule[] = [
  [
    whole(`tile/${TILE}`),
    whole("grass|water|forest|(open|private) (.*)"),
    ([tile], [access, description = ""]) =>
      access === undefined ||
      (isLine(description) && (access === "open" || !(isBorder(Number(tile)) || Number(tile) === CENTRE))),
  ],
  [
    whole(`exit/${TILE}/(east|south)`),
    whole("open|closed"),
    ([tile, way]) => !leavesWorld(Number(tile), way as "east"),
  ],
  [whole("monster/\\d"), whole(`|(?:${MONSTER_KINDS.join("|")}) ${TILE}`)],
  [whole("life/\\d"), whole("")],
  [
    whole("kill/\\d/(?:0|[1-9]\\d{0,9})"),
    whole(`${ID} (.*) (?:${MONSTER_KINDS.join("|")})`),
    (_, [name = ""]) => isName(name),
  ],
  [whole(`supply/${WARE}`), whole("")],
  [whole(`sold/${WARE}/${ID}`), whole("")],
];

/** Whether an entry is allowed in a sheet. Every entry is checked, whether it comes from this device or from a peer. */
export function isValid(sheet: string, key: string, rank: number, text: string): boolean {
  const fits = ([keyPattern, textPattern, check]: Rule): boolean => {
    const keyParts = keyPattern.exec(key);
    const textParts = textPattern.exec(text);
    return keyParts !== null && textParts !== null && (check?.(keyParts.slice(1), textParts.slice(1)) ?? true);
  };
  return rank >= 0 && rank <= MAX_RANK && (sheet === ROSTER ? ROSTER_RULES : WORLD_RULES).some(fits);
}
