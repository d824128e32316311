// The sky, fog and light that one player sees. They depend on the weather, the player's glasses and any Pulse.

import type { Player } from "zstar";
import type { Rgb } from "../../common/faces.ts";
import type { Fighter } from "../rules/fighter.ts";
import type { Match } from "../rules/match.ts";
import { SIGHT } from "../rules/weather.ts";
import { figureIdOf } from "./shared-view.ts";

interface Look {
  readonly sky: Rgb;
  readonly ambient: Rgb;
  readonly sun: Rgb;
  /** How brightly the fighters shine. */
  readonly glow: number;
}

const LOOKS = {
  clear: { sky: [0.42, 0.56, 0.78], ambient: [0.72, 0.75, 0.82], sun: [1, 0.93, 0.8], glow: 0.15 },
  fog: { sky: [0.66, 0.69, 0.72], ambient: [0.75, 0.76, 0.78], sun: [0.55, 0.55, 0.55], glow: 0 },
  blackout: { sky: [0.01, 0.01, 0.025], ambient: [0.085, 0.085, 0.13], sun: [0.03, 0.03, 0.06], glow: 0 },
  infrared: { sky: [0, 0.1, 0.03], ambient: [0.1, 0.55, 0.2], sun: [0.15, 0.6, 0.2], glow: 1 },
  pulsing: { sky: [0.02, 0.16, 0.3], ambient: [0.15, 0.6, 0.85], sun: [0.5, 1, 1], glow: 1 },
  slowed: { sky: [0.22, 0.02, 0.3], ambient: [0.55, 0.2, 0.75], sun: [1, 0.35, 0.6], glow: 0.15 },
} satisfies Record<string, Look>;

function lookOf({ pulse, forecast }: Match, viewer: Fighter): Look {
  if (pulse !== undefined) return pulse.user === viewer ? LOOKS.pulsing : LOOKS.slowed;
  return viewer.kit.glasses === "on" ? LOOKS.infrared : LOOKS[forecast.weather];
}

export function showSight(player: Player, match: Match, viewer: Fighter): void {
  const { sky, ambient, sun, glow } = lookOf(match, viewer);
  const isFoggy = match.forecast.weather === "fog";
  player.sendIfChanged("sky", sky);
  player.sendIfChanged("fog", sky, isFoggy ? 0 : 20, isFoggy ? SIGHT.fog : SIGHT.clear);
  player.sendIfChanged("light", 0, "ambient", ambient);
  player.sendIfChanged("light", 1, "directional", sun, 0.85, [0.5, 0.8, 0.3]);
  player.sendIfChanged("camera", [0, 0, 0], [0, 0, 0], match.pulse?.user === viewer ? 82 : 70, 0.4);
  for (const fighter of match.fighters)
    for (const part of [0, 1])
      player.sendIfChanged("objectMaterial", figureIdOf(fighter) + part, -1, fighter.isAlive ? glow : 0);
}
