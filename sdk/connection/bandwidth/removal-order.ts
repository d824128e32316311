import type { Key } from "../../scene/key.ts";
import type { Outgoing } from "../outgoing.ts";
import type { UpdateQueue } from "./update-queue.ts";

/**
 * Names the scene element that a key is about, such as `object 7`. In this file, a "thing" is any such element: an
 * object, a mesh, a sound and so on.
 */
function thingOf({ family, id }: Key): string {
  return `${family} ${id}`;
}

/**
 * Keeps the updates and the removal of one thing in the right order. A `Pacer` sends removals in order among the
 * reliable messages, but updates by priority, so either could overtake the other.
 */
export class RemovalOrder {
  private readonly updates: UpdateQueue;
  /**
   * For each thing whose removal is still queued, the updates that came after the removal: the newest of each aspect.
   */
  private readonly behind = new Map<string, Map<Key["aspect"], Outgoing>>();
  /** The new things about which the player has been sent nothing yet. Removing one of those needs no message. */
  private readonly unseen = new Set<string>();

  constructor(updates: UpdateQueue) {
    this.updates = updates;
  }

  /** Adds a keyed message. Returns false for a removal that the caller has to queue among the reliable messages. */
  add(outgoing: Outgoing, key: Key): boolean {
    const thing = thingOf(key);
    const behind = this.behind.get(thing);
    if (key.aspect !== null) {
      if (outgoing.isNewObject) this.unseen.add(thing);
      // An update behind a removal is made reliable, because over UDP an unreliable one could still arrive first.
      if (behind !== undefined) behind.set(key.aspect, outgoing.reliably());
      else this.updates.add(outgoing, key);
      return true;
    }
    this.updates.erase(key);
    behind?.clear();
    if (this.unseen.delete(thing) || behind !== undefined) return true;
    this.behind.set(thing, new Map());
    return false;
  }

  /** Notes that a keyed message has been sent. The updates that waited behind a removal can then be queued. */
  sent(key: Key): void {
    if (this.unseen.size + this.behind.size === 0) return;
    const thing = thingOf(key);
    if (key.aspect !== null) this.unseen.delete(thing);
    else {
      for (const outgoing of this.behind.get(thing)?.values() ?? []) this.updates.add(outgoing, outgoing.key as Key);
      this.behind.delete(thing);
    }
  }
}
