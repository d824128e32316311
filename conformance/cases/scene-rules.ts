// What the profile `scene` asks of the messages that a player has received (spec/profiles.md).
import { entries } from "../standard/catalogue.ts";
import { fitsEntry } from "../standard/fits.ts";
import { describe, quote } from "../wire/describe.ts";
import type { Message, Value } from "../wire/message.ts";

const NONE = -1;

const RANGES: Readonly<Record<string, readonly [number, number]>> = {
  color: [0, 1],
  colors: [0, 1],
  glow: [0, 1],
  volume: [0, 1],
  fieldOfView: [1, 179],
};

const WORDS: Readonly<Record<string, readonly string[]>> = {
  shape: ["box", "sphere", "cylinder", "cone", "plane"],
  kind: ["ambient", "directional", "point"],
  wave: ["sine", "square", "sawtooth", "triangle", "noise"],
};

/** These are the names both of a family and of the fields that refer to it. */
const ASSETS = ["mesh", "texture"];

/** Returns a catalogue message's values by the names of their fields. Any other message has none. */
function fieldsOf(message: Message): Record<string, Value | undefined> {
  const entry = entries.get(message.name);
  if (entry === undefined || !fitsEntry(message, entry)) return {};
  return Object.fromEntries(entry.fields.map(({ name }, at) => [name, message.values[at]]));
}

/** Returns the newest message for each aspect of each thing, such as `object 7`, that has not been removed. */
function sceneOf(messages: readonly Message[]): Map<string, Map<string, Message>> {
  const scene = new Map<string, Map<string, Message>>();
  for (const message of messages) {
    const key = entries.get(message.name)?.key;
    if (!key) continue;
    const thing = `${key.family} ${typeof key.id === "number" ? key.id : fieldsOf(message)[key.id]}`;
    if (key.aspect === null) scene.delete(thing);
    else scene.set(thing, (scene.get(thing) ?? new Map()).set(key.aspect, message));
  }
  return scene;
}

export function hasSomethingToDraw(messages: readonly Message[]): boolean {
  return [...sceneOf(messages)].some(([thing, aspects]) => {
    const position = aspects.get("position");
    const hasMesh = position !== undefined && fieldsOf(position).mesh !== NONE;
    return hasMesh || thing === `mesh ${NONE}` || thing.startsWith("hud ");
  });
}

/** Describes the first reference to something that the scene lacks (PROFILE-2). */
export function findUndefined(messages: readonly Message[]): string | undefined {
  const scene = sceneOf(messages);
  for (const message of [...scene.values()].flatMap((aspects) => [...aspects.values()])) {
    for (const family of ASSETS) {
      const id = fieldsOf(message)[family] ?? NONE;
      if (id !== NONE && !scene.has(`${family} ${id}`))
        return `it does not define the ${family} of ${describe(message)}`;
    }
  }
  return undefined;
}

/** Describes the first value of a message that makes no sense (PROFILE-3). */
export function findNonsense(message: Message): string | undefined {
  const fields = fieldsOf(message);
  const wrong = (why: string): string => `it sends ${describe(message)}, ${why}`;
  for (const [field, [low, high]] of Object.entries(RANGES)) {
    const numbers = [fields[field] ?? []].flat() as number[];
    if (numbers.some((number) => number < low || number > high)) {
      return wrong(`whose ${field} is not from ${low} to ${high}`);
    }
  }
  for (const [field, words] of Object.entries(WORDS)) {
    const word = fields[field];
    if (typeof word === "string" && !words.includes(word)) return wrong(`but there is no ${field} ${quote(word)}`);
  }
  const { vertices = [], triangles = [] } = fields as Record<string, number[] | undefined>;
  if (vertices.length % 3 !== 0 || triangles.length % 3 !== 0) return wrong("whose numbers do not come in threes");
  const stray = triangles.find((vertex) => vertex < 0 || vertex >= vertices.length / 3);
  return stray === undefined ? undefined : wrong(`which has no vertex ${stray}`);
}
