import { invalidArgument } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Audience, Sender } from "../../core/api/room.ts";
import type { Thing, ThingOptions } from "../../core/api/thing.ts";
import { compose } from "../../core/messages.ts";
import { type Key, type Keyed, toKeyed } from "../../scene/key.ts";
import { type Entry, KeyedQueue } from "../../scene/keyed-queue.ts";
import { SceneModel } from "../../scene/scene-model.ts";
import type { ServerContext } from "../context.ts";
import { isSameMessage } from "./same-message.ts";
import { LiveSender } from "./sender.ts";

/** Each stored message is encoded once for all who join, and so is shared by all who keep it for a resume. */
const REPLAYS = new WeakMap<Keyed, Outgoing>();

/** The room of an audience, which holds the things that any of its audiences has spawned. */
export interface ThingHost {
  openThings(): {
    spawn(audience: LiveAudience, options: ThingOptions): Thing;
    despawn(thing: Thing): void;
  };
}

/**
 * The stored messages that `sendIfChanged` has sent. Other stored messages may have missed a member, through `except`.
 * The mark is on the stored message itself, so undoing a transaction brings back the old message with its mark.
 */
const SENT_TO_ALL = new WeakSet<Message>();

/** What rooms, channels and players have in common: they are sent to, and keep the keyed messages. */
export abstract class LiveAudience extends LiveSender implements Audience {
  /** Made on first use, since most players have no scene of their own. */
  private ownScene: SceneModel | undefined;
  /** What wider audiences hold, and a removal has taken from this one. */
  private hidden: KeyedQueue<Entry> | undefined;

  hasSpawned = false;

  protected abstract readonly home: ThingHost;

  /** Hands a message to each member. */
  abstract sendOutgoing(outgoing: Outgoing, except?: ReadonlySet<unknown>): void;

  /** The audiences that every member of this one is in too. */
  protected abstract wider(): LiveAudience[];

  /** The other audiences whose messages can replace this one's for a member, while this one still stores its own. */
  protected overlapping(): Iterable<LiveAudience> {
    return [];
  }

  /** Whether it is a player that has left, or a channel that has closed. */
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
    const message = compose(vocabulary, name, values);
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

  /** Undefined for the key of a removal, since removals are not stored. */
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

  sendTo(message: Message, except: ReadonlySet<unknown> | undefined): void {
    this.publish(this.context.encoder.pack(message), except);
  }

  publish(outgoing: Outgoing, except?: ReadonlySet<unknown>): void {
    const { keyed } = outgoing;
    if (keyed !== undefined && outgoing.isUnreliable) {
      // The first of a key must arrive, and must not overtake the removal that came before it.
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

  /** Drops what a message to a wider audience has replaced. */
  forget(key: Key): void {
    if (this.ownScene === undefined && this.hidden === undefined) return;
    for (const queue of [this.ownScene?.stored, this.hidden]) {
      if (queue === undefined || queue.aspects(key.family, key.id).length === 0) continue;
      this.logUndo<Entry>(queue, key);
      queue.erase(key);
    }
  }

  hides({ family, id, aspect }: Key): boolean {
    return this.hidden?.aspects(family, id).some(({ key }) => key?.aspect === aspect) ?? false;
  }

  /** One key for each thing that this audience hides, and with `andHolds` for each that it has messages about. */
  protected thingKeys(andHolds: boolean): Iterable<Key> {
    const entries = [...(this.hidden?.entries ?? []), ...(andHolds ? this.scene.stored.entries : [])];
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

  /** Comes before a change to what a queue has of one thing. */
  private logUndo<Own extends Entry>(queue: KeyedQueue<Own>, { family, id }: Key): void {
    const { undo } = this.context.transactions;
    if (!undo.isOpen) return;
    const before = queue.aspects(family, id).slice();
    undo.push(() => {
      queue.erase({ family, id, aspect: null });
      for (const entry of before) queue.add(entry);
    });
  }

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

/** An audience without some of its members. */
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
