import type { Message, Value } from "../../protocol/message.ts";
import { coreVocabulary, type Vocabulary } from "../../protocol/vocabulary.ts";
import type { Control, Scene, SceneObject, Vector } from "../core/api/scene.ts";
import { weigh } from "../core/messages.ts";
import { type Keyed, toKeyed } from "./key.ts";
import { KeyedQueue } from "./keyed-queue.ts";
import { poseOf } from "./pose.ts";

/** A message in a scene, with an estimate of its size in bytes. */
export interface Stored extends Keyed {
  readonly size: number;
}

/**
 * Builds a scene from scene messages, by keeping the newest message for each key (spec/scene.md). It has no clock and
 * does no I/O, so servers, clients and tests all use it.
 */
export class SceneModel implements Scene {
  stored = new KeyedQueue<Stored>();
  private readonly vocabulary: Vocabulary;

  constructor(vocabulary: Vocabulary = coreVocabulary) {
    this.vocabulary = vocabulary;
  }

  /** Updates the scene. Returns false, and changes nothing, if the message is not a scene message. */
  apply(message: Message): boolean {
    const keyed = toKeyed(message, this.vocabulary);
    if (keyed !== undefined) this.applyKeyed(keyed);
    return keyed !== undefined;
  }

  /** Updates the scene with a message whose key is already known. */
  applyKeyed({ key, message }: Keyed): void {
    if (key.aspect === null) this.stored.erase(key);
    else this.stored.add({ key, message, size: weigh(message) });
  }

  clear(): void {
    this.stored = new KeyedQueue();
  }

  messages(): Message[] {
    return Array.from(this.stored.entries, ({ message }) => message);
  }

  get(family: string, id: number | string, aspect: string): Message | undefined {
    return this.stored.aspects(family, id).find(({ key }) => key.aspect === aspect)?.message;
  }

  ids(family: string): (number | string)[] {
    return [...this.stored.ids(family)];
  }

  object(id: number): SceneObject | undefined {
    const valuesOf = (aspect: string): readonly Value[] => this.get("object", id, aspect)?.values ?? [];
    const positionMessage = this.get("object", id, "position");
    if (positionMessage === undefined) return undefined;
    const [, mesh, position] = positionMessage.values as [number, number, Vector];
    const pose = positionMessage.name === "objectTrack" ? poseOf(positionMessage.values) : { position, heading: 0 };
    const [pitch, yaw, roll] = (valuesOf("rotation")[1] ?? [0, 0, 0]) as Vector;
    const [, texture = -1, glow = 0] = valuesOf("material") as readonly number[];
    return {
      id,
      mesh,
      position: pose.position,
      rotation: [pitch, yaw + pose.heading, roll],
      scale: (valuesOf("scale")[1] ?? [1, 1, 1]) as Vector,
      color: (valuesOf("color")[1] ?? [1, 1, 1, 1]) as SceneObject["color"],
      texture,
      glow,
      parent: (valuesOf("parent")[1] ?? -1) as number,
    };
  }

  objects(): SceneObject[] {
    return this.ids("object").flatMap((id) => this.object(id as number) ?? []);
  }

  controls(): Control[] {
    return this.ids("control").flatMap((id) => {
      const definition = this.get("control", id, "definition");
      return definition === undefined ? [] : readControl(definition);
    });
  }
}

/** Reads the definition of a control from a `controlDef` message, which must have its full signature. */
export function readControl({ values }: Message): Control {
  const [name, description, id, min, max, continuous] = values as [string, string, number, number, number, number];
  return { id, name, description, min, max: Math.max(min, max), continuous: continuous !== 0 };
}

export function clampToControl(value: number, { min, max }: Control): number {
  return Math.min(max, Math.max(min, value));
}
