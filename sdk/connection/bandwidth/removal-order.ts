import type { Key } from "../../scene/key.ts";
import type { Outgoing } from "../outgoing.ts";
import type { UpdateQueue } from "./update-queue.ts";

const thingOf = ({ family, id }: Key): string => `${family} ${id}`;

/** Keeps a player's removals, which wait in order, and its updates, which do not, from passing each other. */
export class RemovalOrder {
  private readonly updates: UpdateQueue;
  /** For each thing whose removal waits, the newest update of each aspect that has come since. */
  private readonly behind = new Map<string, Map<Key["aspect"], Outgoing>>();
  /** The things of which the player has been sent nothing. */
  private readonly unseen = new Set<string>();

  constructor(updates: UpdateQueue) {
    this.updates = updates;
  }

  /** False for a removal that has to wait among the reliable messages. */
  take(outgoing: Outgoing, key: Key): boolean {
    const thing = thingOf(key);
    const behind = this.behind.get(thing);
    if (key.aspect !== null) {
      if (outgoing.isNewObject) this.unseen.add(thing);
      // On a datagram carrier, an unreliable one could still arrive first.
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
