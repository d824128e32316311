import type { Message } from "../../protocol/message.ts";
import { messageOf } from "../printable.ts";
import type { Scene } from "../scene/scene.ts";
import { nameOf } from "./assets.ts";

export interface Maker<Item> {
  make(definition: Message): Item | Promise<Item>;
  /** Tells the user, and gives what is to stand in. */
  fail(definition: Message, id: number, error: unknown): Item | undefined;
  free(item: Item): void;
  /** An item has come or gone. */
  changed(): void;
}

export function explainFailure(family: string, id: number, { values }: Message, error: unknown): string {
  const source = values.find((value) => typeof value === "string");
  const named = source === undefined ? "" : ` (${nameOf(source)})`;
  return `${family} ${id}${named} cannot be loaded: ${messageOf(error).slice(0, 300)}`;
}

/** What has been made from one family's definitions. An item is freed when its id is removed or defined anew. */
export class Shelf<Item> {
  private readonly family: string;
  private readonly maker: Maker<Item>;
  private readonly slots = new Map<number, { readonly definition: Message; item?: Item | undefined }>();

  constructor(family: string, maker: Maker<Item>) {
    this.family = family;
    this.maker = maker;
  }

  /** Undefined while it loads. */
  get(id: number): Item | undefined {
    return this.slots.get(id)?.item;
  }

  follow(scene: Scene): void {
    for (const id of new Set([...this.slots.keys(), ...scene.ids(this.family)])) this.followOne(scene, id as number);
  }

  followOne(scene: Scene, id: number): void {
    const definition = scene.get(this.family, id, "source");
    if (definition === this.slots.get(id)?.definition) return;
    this.remove(id);
    if (definition !== undefined) this.add(id, definition);
  }

  clear(): void {
    for (const id of this.slots.keys()) this.remove(id);
  }

  private remove(id: number): void {
    const item = this.get(id);
    this.slots.delete(id);
    if (item !== undefined) this.maker.free(item);
    this.maker.changed();
  }

  private add(id: number, definition: Message): void {
    const { maker } = this;
    const slot: { definition: Message; item?: Item | undefined } = { definition };
    const isWanted = (): boolean => this.slots.get(id) === slot;
    const keep = (item: Item | undefined): void => {
      if (isWanted()) slot.item = item;
      else if (item !== undefined) maker.free(item);
      maker.changed();
    };
    const fail = (error: unknown): void => keep(isWanted() ? maker.fail(definition, id, error) : undefined);
    this.slots.set(id, slot);
    try {
      // What needs no file is there in the same frame, so that a mesh that is defined anew does not flicker.
      const made = maker.make(definition);
      if (made instanceof Promise) made.then(keep, fail);
      else keep(made);
    } catch (error) {
      fail(error);
    }
  }
}
