import { invalidArgument } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Audience, Sender } from "../../core/api/room.ts";
import type { Thing, ThingOptions } from "../../core/api/thing.ts";
import { type Key, type Keyed, toKeyed } from "../../scene/key.ts";
import { type Entry, KeyedQueue } from "../../scene/keyed-queue.ts";
import { SceneModel } from "../../scene/scene-model.ts";
import { refuseClass } from "../../state/classes.ts";
import { composeChecked } from "../calls/schema-messages.ts";
import type { ServerContext } from "../context.ts";
import { isSameMessage } from "./same-message.ts";
import { LiveSender } from "./sender.ts";

/**
 * Caches the encoded form of each stored message. All players who join share it, and so do their journals for resuming.
 */
const REPLAYS = new WeakMap<Keyed, Outgoing>();

/**
 * The stored messages that `sendIfChanged` has sent, and that therefore went to every member. Any other stored message
 * may have been sent with `except`, and so have left out a member. The mark is on the stored message itself, so undoing
 * a transaction brings back the old message with its mark.
 */
const SENT_TO_ALL = new WeakSet<Message>();

/** What an audience uses of its room, which holds all the things that the room, its channels and its players spawn. */
export interface ThingHost {
  readonly data: { commitOutside(): void };
  openThings(): {
    spawn(audience: LiveAudience, options: ThingOptions): Thing;
    despawn(thing: Thing): void;
  };
}

/**
 * The base class of rooms, channels and players, which are the three kinds of audience that a game can send to.
 *
 * Each audience stores the keyed messages that it is sent, only the newest for each key, so that a player who joins
 * later gets the same scene. Audiences nest: a room is wider than its channels, and those are wider than their players.
 * A message to a wider audience replaces what a narrower one stores under the same key. A removal that is sent to a
 * narrower audience cannot erase what a wider one stores, so the narrower one remembers that it hides those messages.
 */
export abstract class LiveAudience extends LiveSender implements Audience {
  /** The stored messages. This is made on first use, since most players have no scene of their own. */
  private ownScene: SceneModel | undefined;
  /** The keys of the messages that a wider audience still stores, but that were removed for this audience only. */
  private hidden: KeyedQueue<Entry> | undefined;
  /** Whether this audience has ever spawned a thing. If not, `Things` need not search for its things when it ends. */
  hasSpawned = false;

  /** The room that this audience is, or is in. */
  protected abstract readonly home: ThingHost;

  /** Sends a message to each member, without storing it. */
  abstract sendOutgoing(outgoing: Outgoing, except?: ReadonlySet<unknown>): void;

  /** The wider audiences, each of which contains all the members of this one. */
  protected abstract wider(): LiveAudience[];

  /**
   * The other audiences that can override this one. A message to one of them can replace what a member has from this
   * audience, without changing what this audience stores.
   */
  protected overlapping(): Iterable<LiveAudience> {
    return [];
  }

  /** Whether this audience is a player that has left, or a channel that has closed. */
  protected get isGone(): boolean {
    return false;
  }

  get chatChannel(): number {
    return 0;
  }

  get scene(): SceneModel {
    this.ownScene ??= new SceneModel(this.context.vocabulary);
    return this.ownScene;
  }

  sendMessage(message: Message): void {
    this.sendTo(message, undefined);
  }

  sendIfChanged(name: string, ...values: readonly unknown[]): void {
    const { vocabulary } = this.context;
    const message = composeChecked(this.context, name, values, this.soleRecipient);
    if (!vocabulary.get(name)?.key)
      throw invalidArgument(`sendIfChanged needs a keyed message, but ${name} has no key`);
    const keyed = toKeyed(message, vocabulary);
    if (keyed !== undefined && this.allMembersHave(keyed)) return;
    this.sendMessage(message);
    const stored = keyed && this.storedMessage(keyed.key);
    if (stored !== undefined) SENT_TO_ALL.add(stored);
  }

  /** Whether sending this message would change nothing for any member. In doubt, the answer is false. */
  protected allMembersHave({ key, message }: Keyed): boolean {
    const stored = this.storedMessage(key);
    if (stored === undefined || !SENT_TO_ALL.has(stored) || !isSameMessage(stored, message)) return false;
    for (const other of this.overlapping()) {
      if (other.storedMessage(key) !== undefined || other.hides(key)) return false;
    }
    return true;
  }

  /** Makes `sendIfChanged` send its messages about one thing again, because some members may have lost them. */
  protected markIncomplete({ family, id }: Key): void {
    for (const { message } of this.ownScene?.stored.aspects(family, id) ?? []) SENT_TO_ALL.delete(message);
  }

  /** The message that is stored under a key. Undefined for the key of a removal, since removals are not stored. */
  private storedMessage({ family, id, aspect }: Key): Message | undefined {
    return aspect === null ? undefined : this.ownScene?.get(family, id, aspect);
  }

  spawn(options: ThingOptions = {}): Thing {
    this.hasSpawned = true;
    const things = this.home.openThings();
    const thing = things.spawn(this, options);
    if (this.isGone) things.despawn(thing);
    return thing;
  }

  /** Encodes a message and publishes it to every member who is not in `except`. */
  sendTo(message: Message, except: ReadonlySet<unknown> | undefined): void {
    const { transactions, encoder } = this.context;
    if (transactions.serial === 0) {
      // The message must follow the changes that its sender has made, and those are noticed only by looking for them.
      this.home.data.commitOutside();
      transactions.checkAsyncCall();
    }
    this.publish(encoder.pack(message), except);
  }

  /** Stores a message if it is keyed, and sends it to the members. A transaction that fails undoes both. */
  publish(outgoing: Outgoing, except?: ReadonlySet<unknown>): void {
    const { keyed } = outgoing;
    if (keyed !== undefined && outgoing.isUnreliable) {
      // The first message of a key is sent reliably, because it must arrive, and must not overtake an earlier removal.
      const { family, id, aspect } = keyed.key;
      outgoing.isUnreliable = this.scene.get(family, id, aspect as string) !== undefined;
    }
    if (keyed !== undefined) {
      this.logUndo(this.scene.stored, keyed.key);
      this.scene.applyKeyed(keyed);
    }
    if (keyed?.key.aspect === null) this.hide(keyed.key);
    this.sendOutgoing(outgoing, except);
  }

  except(...players: readonly unknown[]): Sender {
    return new FilteredAudience(this.context, this, new Set(players));
  }

  /** Drops what this audience stores or hides under a key, because a message to a wider audience has replaced it. */
  forget(key: Key): void {
    if (this.ownScene === undefined && this.hidden === undefined) return;
    for (const queue of [this.ownScene?.stored, this.hidden]) {
      if (queue === undefined || queue.aspects(key.family, key.id).length === 0) continue;
      this.logUndo<Entry>(queue, key);
      queue.erase(key);
    }
  }

  /** Whether a removal has taken a wider audience's message with this key away from this audience. */
  hides({ family, id, aspect }: Key): boolean {
    return this.hidden?.aspects(family, id).some(({ key }) => key?.aspect === aspect) ?? false;
  }

  /**
   * One key for each thing that this audience hides. With `includeStored`, also one for each thing that it stores
   * messages about.
   */
  protected thingKeys(includeStored: boolean): Iterable<Key> {
    const entries = [...(this.hidden?.entries ?? []), ...(includeStored ? this.scene.stored.entries : [])];
    return new Map(entries.map(({ key }) => [`${key?.family} ${key?.id}`, key as Key])).values();
  }

  /** The stored messages, oldest first: all of them, or those about the thing that a key names. */
  replay(thing?: Key): Outgoing[] {
    const stored = this.ownScene?.stored;
    if (stored === undefined) return [];
    const entries = thing === undefined ? stored.entries : stored.aspects(thing.family, thing.id);
    return Array.from(entries, (keyed) => {
      const outgoing = REPLAYS.get(keyed) ?? this.context.encoder.wrap(keyed.message, keyed);
      REPLAYS.set(keyed, outgoing);
      return outgoing;
    });
  }

  /** Logs how to restore a queue's entries about one thing. This must be called before those entries change. */
  private logUndo<Own extends Entry>(queue: KeyedQueue<Own>, { family, id }: Key): void {
    const { undo } = this.context.transactions;
    if (!undo.isOpen) return;
    const before = queue.aspects(family, id).slice();
    undo.push(() => {
      queue.erase({ family, id, aspect: null });
      for (const entry of before) queue.add(entry);
    });
  }

  /**
   * Handles a removal: hides from this audience every message that the wider audiences store about the removed thing.
   */
  private hide({ family, id }: Key): void {
    for (const audience of this.wider()) {
      for (const { key } of audience.ownScene?.stored.aspects(family, id) ?? []) {
        this.hidden ??= new KeyedQueue();
        this.logUndo(this.hidden, key);
        this.hidden.add({ key, size: 0 });
      }
    }
  }
}

/** What `except` returns: a sender to an audience without some of its members. */
class FilteredAudience extends LiveSender {
  readonly chatChannel: number;
  private readonly audience: LiveAudience;
  private readonly without: ReadonlySet<unknown>;

  constructor(context: ServerContext, audience: LiveAudience, without: ReadonlySet<unknown>) {
    super(context);
    this.chatChannel = audience.chatChannel;
    this.audience = audience;
    this.without = without;
  }

  sendMessage(message: Message): void {
    this.audience.sendTo(message, this.without);
  }
}

refuseClass(LiveAudience.prototype, "a player, a room or a channel", "id or name");
