import type { Message } from "../../../protocol/message.ts";
import type { Scene } from "../../core/api/scene.ts";
import { messageOf } from "../../core/printable.ts";
import { nameOf } from "../assets/asset-downloader.ts";

export interface AssetFactory<Item> {
  make(definition: Message): Item | Promise<Item>;
  /** Tells the user, and gives what is to stand in. */
  fail(definition: Message, id: number, error: unknown): Item | undefined;
  free(item: Item): void;
  /** Its part of all that a shelf may hold, which is 1. */
  budgetShareOf?(item: Item): number;
  /** An item has come or gone. */
  changed(): void;
}

interface CacheSlot<Item> {
  readonly definition: Message;
  item?: Item | undefined;
  share?: number;
}

const SLICE_MS = 30;

export function explainFailure(family: string, id: number, { values }: Message, error: unknown): string {
  const source = values.find((value) => typeof value === "string");
  const named = source === undefined ? "" : ` (${nameOf(source)})`;
  return `${family} ${id}${named} cannot be loaded: ${messageOf(error).slice(0, 300)}`;
}

/** What has been made from one family's definitions. An item is freed when its id is removed or defined anew. */
export class AssetCache<Item> {
  private readonly family: string;
  private readonly factory: AssetFactory<Item>;
  private readonly slots = new Map<number, CacheSlot<Item>>();
  private usedShare = 0;

  constructor(family: string, factory: AssetFactory<Item>) {
    this.family = family;
    this.factory = factory;
  }

  /** Undefined while it loads. */
  get(id: number): Item | undefined {
    return this.slots.get(id)?.item;
  }

  /** False if it has stopped to let a frame be drawn, and has to be called again. */
  sync(scene: Scene): boolean {
    const end = performance.now() + SLICE_MS;
    return [...new Set([...this.slots.keys(), ...scene.ids(this.family)])].every(
      (id) => !this.syncOne(scene, id as number) || performance.now() < end,
    );
  }

  /** Tells whether anything had changed. */
  syncOne(scene: Scene, id: number): boolean {
    const definition = scene.get(this.family, id, "source");
    if (definition === this.slots.get(id)?.definition) return false;
    this.remove(id);
    if (definition !== undefined) this.add(id, definition);
    return true;
  }

  clear(): void {
    for (const id of this.slots.keys()) this.remove(id);
  }

  private remove(id: number): void {
    const { item, share = 0 } = this.slots.get(id) ?? {};
    this.slots.delete(id);
    this.usedShare -= share;
    if (item !== undefined) this.factory.free(item);
    this.factory.changed();
  }

  private add(id: number, definition: Message): void {
    const { factory } = this;
    const slot: CacheSlot<Item> = { definition };
    const isWanted = (): boolean => this.slots.get(id) === slot;
    const keep = (item: Item | undefined): void => {
      if (isWanted()) slot.item = item;
      else if (item !== undefined) factory.free(item);
      factory.changed();
    };
    const fail = (error: unknown): void => keep(isWanted() ? factory.fail(definition, id, error) : undefined);
    const admit = (item: Item): void => {
      const share = isWanted() ? (factory.budgetShareOf?.(item) ?? 0) : 0;
      if (this.usedShare + share > 1) {
        factory.free(item);
        fail(new Error("the scene has no room for more"));
        return;
      }
      [slot.share, this.usedShare] = [share, this.usedShare + share];
      keep(item);
    };
    this.slots.set(id, slot);
    try {
      // What needs no file is there in the same frame, so that a mesh that is defined anew does not flicker.
      const made = factory.make(definition);
      if (made instanceof Promise) made.then(admit, fail);
      else admit(made);
    } catch (error) {
      fail(error);
    }
  }
}
