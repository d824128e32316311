// The motions of spec/scene.md. Points in time are in milliseconds, and durations are in seconds.

/** A list of numbers, such as a position or a colour, as a function of time. */
export interface Motion {
  /** The time at which the motion stops. */
  readonly end: number;
  at(now: number): readonly number[];
}

const LINEAR = 1;

export function constant(numbers: readonly number[]): Motion {
  return { end: Number.NEGATIVE_INFINITY, at: () => numbers };
}

/** Moves from the value that `before` has at `start` to a new value, linearly or with smooth easing (SCENE-14). */
export function tween(before: Motion, to: readonly number[], start: number, seconds: number, easing: number): Motion {
  const from = before.at(start);
  const end = start + 1000 * seconds;
  return {
    end,
    at(now) {
      if (now >= end) return to;
      const t = Math.max(0, now - start) / (end - start);
      const fraction = easing === LINEAR ? t : t * t * (3 - 2 * t);
      return from.map((number, at) => number + ((to[at] as number) - number) * fraction);
    },
  };
}

/** Moves with constant acceleration for some seconds, as `objectLaunch` asks (SCENE-16). */
export function flight([from, velocity, acceleration]: readonly number[][], start: number, seconds: number): Motion {
  return {
    end: start + 1000 * seconds,
    at(now) {
      const s = Math.max(0, Math.min(seconds, (now - start) / 1000));
      return (from as number[]).map(
        (x, at) => x + s * ((velocity?.[at] as number) + (s * (acceleration?.[at] as number)) / 2),
      );
    },
  };
}
