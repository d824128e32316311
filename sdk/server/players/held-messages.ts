import type { Outgoing } from "../../connection/outgoing.ts";
import type { Key } from "../../scene/key.ts";

/**
 * The messages for one player that wait for the room's next flush. See `MessageBarrier`.
 *
 * The flush sends the changes of the spawned things first. A held message can be about one of those things, and be
 * older than the change, as when a player who joins a channel is sent what the channel has stored. Such a message would
 * undo the change on the client, so the change is repeated after it.
 */
export class HeldMessages {
  readonly messages: Outgoing[] = [];
  /** For each object that a held message is about, the changes of that object which have gone ahead. */
  private changesAhead: Map<Key["id"], Outgoing[]> | undefined;

  add(outgoing: Outgoing): void {
    const { key } = outgoing;
    outgoing.detach();
    this.messages.push(outgoing);
    if (key?.family !== "object") return;
    this.changesAhead ??= new Map();
    if (!this.changesAhead.has(key.id)) this.changesAhead.set(key.id, []);
  }

  /** Notes that a change of a thing has been sent ahead of the held messages. */
  noteChange(change: Outgoing): void {
    this.changesAhead?.get((change.key as Key).id)?.push(change);
  }

  /** Lists what has to be sent, in order. */
  toSend(): readonly Outgoing[] {
    const { messages, changesAhead } = this;
    if (changesAhead === undefined) return messages;
    return messages.flatMap((outgoing) => {
      const { key } = outgoing;
      if (key?.family !== "object") return outgoing;
      const undone = (changesAhead.get(key.id) ?? []).filter((change) => overlap(key, change.key as Key));
      return [outgoing, ...undone.map((change) => change.reliably())];
    });
  }
}

/** Whether two messages about one object affect the same aspect of it. A removal affects all aspects. */
function overlap(one: Key, other: Key): boolean {
  return one.aspect === null || other.aspect === null || one.aspect === other.aspect;
}
