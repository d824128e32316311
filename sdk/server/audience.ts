import { direct, type Message, PORTABLE_MESSAGE_BYTES } from "../../protocol/message.ts";
import type { Outgoing } from "../link/packer.ts";
import { compose } from "../messages.ts";
import type { Key } from "../scene/key.ts";
import { type Entry, KeyedQueue } from "../scene/keyed-queue.ts";
import { SceneModel } from "../scene/scene-model.ts";
import type { ServerContext } from "./context.ts";
import type { Audience } from "./room.ts";

/** Text of this many code units fits in any encoding, at six bytes each. */
const SAFE_CHAT_LENGTH = 10_000;

/** What rooms, channels and players have in common: they are sent to, and keep the keyed messages. */
export abstract class LiveAudience implements Audience {
  protected readonly context: ServerContext;
  /** Made on first use, since most players have no scene of their own. */
  private ownScene: SceneModel | undefined;
  /** What wider audiences hold, and a removal has taken from this one. */
  private hidden: KeyedQueue<Entry> | undefined;

  constructor(context: ServerContext) {
    this.context = context;
  }

  /** Hands a message to each member. */
  abstract deliver(outgoing: Outgoing): void;

  /** The audiences that every member of this one is in too. */
  protected abstract wider(): LiveAudience[];

  /** The number that marks this audience's chat. */
  protected get chatChannel(): number {
    return 0;
  }

  get scene(): SceneModel {
    this.ownScene ??= new SceneModel(this.context.vocabulary);
    return this.ownScene;
  }

  send(name: string, ...values: readonly unknown[]): void {
    this.sendMessage(compose(this.context.vocabulary, name, values));
  }

  sendMessage(message: Message): void {
    const outgoing = this.context.packer.pack(message);
    const { keyed } = outgoing;
    if (keyed !== undefined) this.scene.keep(keyed);
    if (keyed?.key.aspect === null) this.hide(keyed.key);
    this.deliver(outgoing);
  }

  chat(text: string): void {
    if (typeof text !== "string") throw new TypeError(`chat needs a string, but got ${typeof text}`);
    this.chatAs("", text);
  }

  /** Every piece of a split line has the prefix, so that none can pass for someone else's (CONN-39). */
  chatAs(prefix: string, text: string): void {
    // Cutting a string can leave half a character, which should not cost the line.
    const message = direct("chatMSG", "si", [(prefix + text).toWellFormed(), this.chatChannel]);
    if (
      text.length <= SAFE_CHAT_LENGTH ||
      this.context.packer.encode("text", message).length <= PORTABLE_MESSAGE_BYTES
    ) {
      this.sendMessage(message);
      return;
    }
    for (const piece of text.match(new RegExp(`.{1,${SAFE_CHAT_LENGTH}}`, "gsu")) ?? []) {
      this.sendMessage(direct("chatMSG", "si", [(prefix + piece).toWellFormed(), this.chatChannel]));
    }
  }

  /** Drops what a message to a wider audience has replaced. */
  forget(key: Key): void {
    this.ownScene?.stored.erase(key);
    this.hidden?.erase(key);
  }

  hides({ family, id, aspect }: Key): boolean {
    return this.hidden?.aspects(family, id).some(({ key }) => key?.aspect === aspect) ?? false;
  }

  /** One key for each thing that this audience hides, and with `andHolds` for each that it has messages about. */
  protected things(andHolds: boolean): Iterable<Key> {
    const entries = [...(this.hidden?.entries ?? []), ...(andHolds ? this.scene.stored.entries : [])];
    return new Map(entries.map(({ key }) => [`${key?.family} ${key?.id}`, key as Key])).values();
  }

  /** The stored messages, oldest first: all of them, or those about the thing that a key names. */
  replay(thing?: Key): Outgoing[] {
    const stored = this.ownScene?.stored;
    if (stored === undefined) return [];
    const entries = thing === undefined ? stored.entries : stored.aspects(thing.family, thing.id);
    return Array.from(entries, (keyed) => this.context.packer.wrap(keyed.message, keyed));
  }

  private hide({ family, id }: Key): void {
    for (const audience of this.wider()) {
      for (const { key } of audience.ownScene?.stored.aspects(family, id) ?? []) {
        this.hidden ??= new KeyedQueue();
        this.hidden.add({ key, size: 0 });
      }
    }
  }
}
