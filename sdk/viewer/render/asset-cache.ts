import type { Message } from "../../../protocol/message.ts";
import type { Scene } from "../../core/api/scene.ts";
import { messageOf } from "../../core/printable.ts";
import { nameOf } from "../assets/asset-downloader.ts";

/** Tells an {@link AssetCache} how to make and free one kind of asset. */
export interface AssetFactory<Item> {
  make(definition: Message): Item | Promise<Item>;
  /** Reports a failure to the user, and returns a placeholder if there is one. */
  fail(definition: Message, id: number, error: unknown): Item | undefined;
  free(item: Item): void;
  /** Returns the fraction of the cache's memory budget that an item uses. The whole budget is 1. */
  budgetShareOf?(item: Item): number;
  /** Called when an item has been added or removed. */
  changed(): void;
}

interface CacheSlot<Item> {
  readonly definition: Message;
  item?: Item | undefined;
  share?: number;
}

/** How long one call of `sync` may work before it yields to drawing. */
const SLICE_MS = 30;

export function explainFailure(family: string, id: number, { values }: Message, error: unknown): string {
  const source = values.find((value) => typeof value === "string");
  const named = source === undefined ? "" : ` (${nameOf(source)})`;
  return `${family} ${id}${named} cannot be loaded: ${messageOf(error).slice(0, 300)}`;
}

/**
 * Holds the loaded meshes, textures or sounds of one scene, by id. It makes an item for each definition in the scene,
 * and frees the item when its id is removed or defined again.
 */
export class AssetCache<Item> {
  private readonly family: string;
  private readonly factory: AssetFactory<Item>;
  private readonly slots = new Map<number, CacheSlot<Item>>();
  private usedShare = 0;

  constructor(family: string, factory: AssetFactory<Item>) {
    this.family = family;
    this.factory = factory;
  }

  /**
   * Returns an item. The result is undefined if the item is not defined, is still loading, or has failed and has no
   * placeholder.
   */
  get(id: number): Item | undefined {
    return this.slots.get(id)?.item;
  }

  /** Brings all items up to date with the scene. Returns false if it ran out of time, and must be called again. */
  sync(scene: Scene): boolean {
    const end = performance.now() + SLICE_MS;
    for (const id of new Set([...this.slots.keys(), ...scene.ids(this.family)])) {
      const hasChanged = this.syncOne(scene, id as number);
      if (hasChanged && performance.now() >= end) return false;
    }
    return true;
  }

  /** Brings one item up to date with the scene, and returns whether its definition had changed. */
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
      slot.share = share;
      this.usedShare = this.usedShare + share;
      keep(item);
    };
    this.slots.set(id, slot);
    try {
      // An item that needs no file is added synchronously, so that a mesh which is defined again does not flicker.
      const made = factory.make(definition);
      if (made instanceof Promise) made.then(admit, fail);
      else admit(made);
    } catch (error) {
      fail(error);
    }
  }
}
