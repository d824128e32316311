import type { Message, Value } from "../../protocol/message.ts";
import { coreVocabulary, type Vocabulary } from "../../protocol/vocabulary.ts";
import type { Control, Scene, SceneObject, Vector } from "../core/api/scene.ts";
import { weigh } from "../core/messages.ts";
import { type Keyed, toKeyed } from "./key.ts";
import { KeyedQueue } from "./keyed-queue.ts";
import { poseOf } from "./pose.ts";

export interface Stored extends Keyed {
  readonly size: number;
}

/** Turns messages into a scene. It has no clock and does no I/O, so servers, clients and tests share it. */
export class SceneModel implements Scene {
  stored = new KeyedQueue<Stored>();
  private readonly vocabulary: Vocabulary;

  constructor(vocabulary: Vocabulary = coreVocabulary) {
    this.vocabulary = vocabulary;
  }

  /** Returns false for a message that is no part of a scene. */
  apply(message: Message): boolean {
    const keyed = toKeyed(message, this.vocabulary);
    if (keyed !== undefined) this.applyKeyed(keyed);
    return keyed !== undefined;
  }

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
    const placing = this.get("object", id, "position");
    if (placing === undefined) return undefined;
    const [, mesh, position] = placing.values as [number, number, Vector];
    const pose = placing.name === "objectTrack" ? poseOf(placing.values) : { position, heading: 0 };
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

/** Reads a `controlDef` that has its full signature. */
export function readControl({ values }: Message): Control {
  const [name, description, id, min, max, continuous] = values as [string, string, number, number, number, number];
  return { id, name, description, min, max: Math.max(min, max), continuous: continuous !== 0 };
}

export function clampToControl(value: number, { min, max }: Control): number {
  return Math.min(max, Math.max(min, value));
}
