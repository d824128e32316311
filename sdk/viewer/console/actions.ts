// Turns a server's controls into actions, such as "turn left", and gives each action default keys. The player's own
// bindings override the defaults.
import type { Control } from "../../core/api/scene.ts";
import { clampToControl } from "../../scene/scene-model.ts";

/** The effect of a key: it sets a control to a value. */
export interface Binding {
  readonly control: string;
  readonly value: number;
  /** If true, each press moves the control one step towards the value, and the control stays there on release. */
  readonly isStep?: boolean | undefined;
}

/** One thing that the player can do with a control, and the keys that do it. */
export interface Action extends Binding {
  /** Distinguishes this action from the control's other actions: `-`, `+`, a number, or the empty string. */
  readonly sign: string;
  readonly keys: string[];
}

/** For each standard control name (CONN-32), the keys for its lowest value and the keys for its highest value. */
const GENERIC_KEYS: Readonly<Record<string, string[][]>> = {
  "generic.turn.x": [
    ["left", "a"],
    ["right", "d"],
  ],
  "generic.thrust": [
    ["down", "s"],
    ["up", "w"],
  ],
  "generic.turn.y": [
    ["pagedown", "f"],
    ["pageup", "r"],
  ],
  "generic.fire": [[], ["space"]],
  "generic.strafe": [["a"], ["d"]],
  "generic.jump": [[], ["space"]],
};
/** The keys that a control gets in place of `GENERIC_KEYS` if the server also defines the `other` control. */
const ALTERNATE_KEYS: Readonly<Record<string, [other: string, keys: string[][]]>> = {
  "generic.thrust": [
    "generic.strafe",
    [
      ["s", "down"],
      ["w", "up"],
    ],
  ],
  "generic.turn.x": ["generic.strafe", [["left"], ["right"]]],
  "generic.turn.y": ["generic.strafe", [["pagedown"], ["pageup"]]],
  "generic.fire": ["generic.jump", [[], ["f"]]],
};
const KEY_PAIRS = ["qe", "zx", "jl", "ki", ",.", "[]", "uo", "cv", "bn", "-="];
const SPARE_KEYS = "abcdefghijklmnopqrstuvwxyz1234567890";
const MAX_CHOICES = 9;
/** The most controls that get actions. A keyboard has no keys for more. */
const MAX_CONTROLS = 100;

/** Gamepad buttons are bound like keys, under names such as `pad A`. One action can have both keys and buttons. */
export const isPadKey = (key: string): boolean => key.startsWith("pad ");

export const restValueOf = (control: Control): number => clampToControl(0, control);

export const isSameAction = (one: Binding, other: Binding): boolean =>
  one.control === other.control && one.value === other.value && !one.isStep === !other.isStep;

/**
 * Lists the actions of a server's controls. `chosen` holds the player's own bindings. A chosen key replaces its
 * action's default keys, and is not given to any other action.
 */
export function actionsOf(all: readonly Control[], chosen: ReadonlyMap<string, Binding>): Action[] {
  const isGeneric = ({ name }: Control): boolean => Object.hasOwn(GENERIC_KEYS, name);
  const controls = [...all.filter(isGeneric), ...all.filter((control) => !isGeneric(control))].slice(0, MAX_CONTROLS);
  const custom = [...chosen].filter(([, binding]) => controls.some(({ name }) => name === binding.control));
  const taken = new Set(custom.map(([key]) => key));
  const names = new Set(controls.map(({ name }) => name));
  return controls.flatMap((control) => {
    const actions = defaultActions(control, taken, names);
    for (const { keys } of actions) for (const key of keys) taken.add(key);
    for (const [, binding] of custom) {
      const isExtra = binding.control === control.name && !actions.some((action) => isSameAction(action, binding));
      if (isExtra) actions.push({ ...binding, sign: String(binding.value), keys: [] });
    }
    return actions.map((action) => {
      const keys = custom.filter(([, binding]) => isSameAction(action, binding)).map(([key]) => key);
      const defaults = keys.every(isPadKey) ? action.keys : [];
      return {
        ...action,
        keys: [...defaults, ...keys],
      };
    });
  });
}

function defaultActions(control: Control, taken: ReadonlySet<string>, names: ReadonlySet<string>): Action[] {
  const { name, min, max, continuous } = control;
  const action = (value: number, sign: string, keys: readonly (string | undefined)[], isStep?: boolean): Action => ({
    control: name,
    value,
    sign,
    isStep,
    keys: keys.filter((key) => key !== undefined && !taken.has(key)) as string[],
  });
  const isAxis = min < 0 && max > 0;
  if (Object.hasOwn(GENERIC_KEYS, name)) {
    const [other = "", alternate] = ALTERNATE_KEYS[name] ?? [];
    const defaults = GENERIC_KEYS[name === "generic.turn.y" && !names.has("generic.thrust") ? "generic.thrust" : name];
    const [low = [], high = []] = (names.has(other) ? alternate : defaults) ?? [];
    return min < 0 ? [action(min, "-", low), action(max, "+", high)] : [action(max, "", high)];
  }
  const isDial = continuous && !isAxis && max - min > 1;
  if (isAxis || isDial) {
    const [low, high] = KEY_PAIRS.find((pair) => [...pair].every((key) => !taken.has(key))) ?? "";
    return [action(min, "-", [low], isDial), action(max, "+", [high], isDial)];
  }
  if (min >= 0 && max > 1 && max <= MAX_CHOICES && max > min) {
    return Array.from({ length: max - min + 1 }, (_, at) => action(min + at, `${min + at}`, [`${min + at}`]));
  }
  const letters = [
    ...name
      .slice(name.lastIndexOf(".") + 1)
      .toLowerCase()
      .slice(0, 32),
    ...SPARE_KEYS,
  ];
  const key = letters.find((letter) => SPARE_KEYS.includes(letter) && !taken.has(letter));
  return [action(clampToControl(max > 0 ? 1 : -1, control), "", [key])];
}
