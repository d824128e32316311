// The arena's weather, which limits how far players and bots can see.
import { type Dice, roll } from "../../common/random.ts";

export type Weather = "clear" | "fog" | "blackout";

export interface Forecast {
  readonly weather: Weather;
  readonly endsAt: number;
}

/** How many metres a fighter can see in each weather. */
export const SIGHT: Readonly<Record<Weather, number>> = { clear: 90, fog: 15, blackout: 5 };

/**
 * Chooses the next weather. Clear spells last 25 to 50 seconds, with 12 to 20 seconds of fog or darkness between them.
 */
export function nextWeather(last: Weather | undefined, now: number, dice: Dice): Forecast {
  if (last !== "clear") return { weather: "clear", endsAt: now + roll(dice, 25_000, 50_000) };
  return { weather: roll(dice) < 0.5 ? "fog" : "blackout", endsAt: now + roll(dice, 12_000, 20_000) };
}
