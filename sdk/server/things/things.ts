// A thing is a scene object that a game makes with `spawn` and then changes like plain data. This module watches the
// things, and at each flush sends the scene messages that bring the clients up to date. thing-messages.ts builds those
// messages.
import { direct, type Message } from "../../../protocol/message.ts";
import type { Thing, ThingOptions } from "../../core/api/thing.ts";
import type { Key } from "../../scene/key.ts";
import { field } from "../../state/shape.ts";
import type { StateNode, Watcher } from "../../state/tracking/node.ts";
import type { Tracker } from "../../state/tracking/tracker.ts";
import type { ServerContext } from "../context.ts";
import type { LiveAudience } from "../messaging/audience.ts";
import type { RoomData } from "../transactions/room-data.ts";
import { RangeIndex, type Viewer } from "./range-index.ts";
import { changesOf, checkThing, type SentValues, THING_SHAPE, thingFrom } from "./thing-messages.ts";

const THINGS_SHAPE = field.each(THING_SHAPE);
const MIN_PRIORITY = 0.001;

/**
 * Remembers what the clients have been sent of one thing, and adds itself to the set `dirty` when the thing changes.
 */
class ShownThing implements Watcher {
  readonly id: number;
  readonly thing: Thing;
  /** The room, channel or player that has spawned the thing. */
  readonly audience: LiveAudience;
  /** Empty until the thing's first messages have been sent. */
  sent: SentValues = [];
  /**
   * Set only for a thing with a `range`: the players who have it now. Its messages go to each of them, and are not
   * stored.
   */
  viewers: Set<Viewer> | undefined;
  private watchedNodes: StateNode[] = [];
  private mustWatchAgain = true;
  private readonly dirty: Set<ShownThing>;

  constructor(id: number, thing: Thing, audience: LiveAudience, dirty: Set<ShownThing>) {
    this.id = id;
    this.thing = thing;
    this.audience = audience;
    this.dirty = dirty;
    dirty.add(this);
  }

  onChange(_key: unknown, isStructural: boolean): void {
    this.mustWatchAgain ||= isStructural;
    this.dirty.add(this);
  }

  onMove(): void {
    this.dirty.add(this);
  }

  onSplice(): void {
    this.dirty.add(this);
  }

  /**
   * Watches the thing and its vectors. This has to be repeated when the game replaces a vector, as in
   * `thing.position = other`.
   */
  watch(tracker: Tracker): void {
    if (!this.mustWatchAgain) return;
    const { thing } = this;
    this.unwatch();
    this.mustWatchAgain = false;
    this.watchedNodes = [thing, thing.position, thing.rotation, thing.scale, thing.color].flatMap(
      (part) => tracker.find(part) ?? [],
    );
    for (const node of this.watchedNodes) node.watch(this);
  }

  unwatch(): void {
    for (const node of this.watchedNodes.splice(0)) node.unwatch(this);
  }
}

/**
 * All the things of one room, whichever of its audiences has spawned them. They are tracked like the room's state, so a
 * transaction that fails takes back a change, a spawn or a removal. Nothing is sent until `flush`.
 */
export class Things {
  private readonly context: ServerContext;
  private readonly data: RoomData;
  /** The things that exist for the game, by id. This Map is tracked. */
  private readonly living = new Map<number, Thing>();
  private readonly owners = new WeakMap<Thing, { readonly id: number; readonly audience: LiveAudience }>();
  /** The things that exist for the clients, by id. Each flush makes this agree with `living`. */
  private readonly shown = new Map<number, ShownThing>();
  /** Knows which players are in the `range` of which things. */
  private readonly ranges = new RangeIndex<ShownThing>();
  /** The ids that have been added to `living` or deleted from it since the last flush. */
  private readonly changedIds = new Set<number>();
  /** The things whose fields have changed since the last flush. */
  private readonly dirty = new Set<ShownThing>();
  private lastId = -1;

  constructor(context: ServerContext, data: RoomData) {
    this.context = context;
    this.data = data;
    const markChanged = (id: unknown): void => {
      this.changedIds.add(id as number);
    };
    const node = data.tracker.addRoot(this.living, THINGS_SHAPE, "things");
    data.tracker.scanner.intercept(node);
    node.watch({ onChange: markChanged, onMove: markChanged, onSplice: markChanged });
  }

  spawn(audience: LiveAudience, options: ThingOptions): Thing {
    // Ids count down from -2, because -1 means "no object". That leaves the positive ids to the game.
    const id = this.lastId > -(2 ** 31) ? this.lastId - 1 : -2;
    const thing = thingFrom(id, options);
    checkThing(thing);
    this.data.willChange();
    this.lastId = id;
    this.owners.set(thing, { id, audience });
    this.living.set(id, thing);
    return thing;
  }

  despawn(thing: Thing): void {
    const id = this.owners.get(thing)?.id as number;
    this.data.willChange();
    if (this.living.get(id) === thing) this.living.delete(id);
  }

  /**
   * Whether the stored messages with this key are about a thing that the next flush will remove, or limit to its range.
   */
  isLeaving({ family, id }: Key): boolean {
    const shown = family === "object" ? this.shown.get(id as number) : undefined;
    return shown !== undefined && (this.living.get(shown.id) !== shown.thing || shown.thing.range > 0);
  }

  /** Forgets a player that has left or a channel that has closed, and despawns the things that it has spawned. */
  forget(audience: LiveAudience): void {
    this.forgetViewer(audience as Viewer);
    if (!audience.hasSpawned) return;
    this.context.transactions.nest(() => {
      for (const [id, thing] of this.living) if (this.owners.get(thing)?.audience === audience) this.living.delete(id);
    }, this.data);
  }

  /** Forgets which things with a `range` a player has been sent. The next flush sends those that are in range. */
  forgetViewer(viewer: Viewer): void {
    for (const shown of this.ranges.forget(viewer)) shown.viewers?.delete(viewer);
  }

  get hasChanges(): boolean {
    return this.changedIds.size + this.dirty.size > 0;
  }

  /** Whether some thing has a `range`, so that a player's move can change what that player has. */
  get hasRanges(): boolean {
    return !this.ranges.isEmpty;
  }

  /** Sends what has changed, and returns whether any thing had changed. */
  flush(players: Iterable<Viewer>): boolean {
    const hasChanged = this.hasChanges;
    if (!hasChanged && this.ranges.isEmpty) return false;
    for (const id of this.changedIds) this.reconcile(id);
    this.changedIds.clear();
    for (const shown of this.dirty) shown.watch(this.data.tracker);
    for (const shown of this.dirty) {
      const hasRange = shown.thing.range > 0;
      const hadRange = shown.viewers !== undefined;
      if (hasRange !== hadRange) this.switchRangeMode(shown);
      this.ranges.update(shown);
    }
    // The ranges are updated before the changes are sent, so that no change reaches a player whose range the thing has
    // just left.
    const arrivals = this.updateRanges(players);
    for (const shown of this.dirty) {
      const { id, thing, sent } = shown;
      const isFirst = sent.length === 0;
      for (const message of changesOf(id, thing, sent, isFirst ? 0 : Math.max(0, thing.smooth)))
        this.send(shown, message, shown.viewers, isFirst);
    }
    this.dirty.clear();
    for (const [shown, player] of arrivals) {
      shown.viewers?.add(player);
      for (const message of changesOf(shown.id, shown.thing, [], 0)) this.send(shown, message, [player], true);
    }
    return hasChanged;
  }

  /** Makes `shown` agree with `living` for one id. */
  private reconcile(id: number): void {
    const thing = this.living.get(id);
    const shown = this.shown.get(id);
    if (thing === shown?.thing) return;
    if (shown !== undefined) {
      this.removeFromClients(shown);
      this.ranges.remove(shown);
      shown.unwatch();
      this.dirty.delete(shown);
      this.shown.delete(id);
    }
    const audience = thing && this.owners.get(thing)?.audience;
    if (thing !== undefined && audience !== undefined)
      this.shown.set(id, new ShownThing(id, thing, audience, this.dirty));
  }

  /**
   * A thing that gains or loses its `range` is removed from every client, and then sent again: to the players in range
   * if it has a range, and otherwise to its whole audience.
   */
  private switchRangeMode(shown: ShownThing): void {
    this.removeFromClients(shown);
    if (shown.thing.range > 0) shown.viewers = new Set();
  }

  private removeFromClients(shown: ShownThing): void {
    if (shown.sent.length > 0) this.send(shown, direct("objectRemove", "i", [shown.id]), shown.viewers);
    shown.sent = [];
    shown.viewers = undefined;
  }

  /**
   * Sends a removal for each thing that has gone out of a player's range, and returns the things that have come into
   * one.
   */
  private updateRanges(players: Iterable<Viewer>): [ShownThing, Viewer][] {
    const arrivals: [ShownThing, Viewer][] = [];
    this.ranges.refresh();
    for (const player of players) {
      const change = this.ranges.look(player);
      if (change === undefined) continue;
      for (const shown of change.left)
        if (shown.viewers?.delete(player)) this.send(shown, direct("objectRemove", "i", [shown.id]), [player]);
      for (const shown of change.entered) arrivals.push([shown, player]);
    }
    return arrivals;
  }

  /**
   * Sends to `players`, or if that is undefined to the thing's whole audience. `isFirst` means that the recipients do
   * not have the thing yet.
   */
  private send(
    { audience, thing }: ShownThing,
    message: Message,
    players: Iterable<Viewer> | undefined,
    isFirst = false,
  ): void {
    const outgoing = this.context.encoder.pack(message);
    outgoing.priority = Math.max(MIN_PRIORITY, thing.priority);
    outgoing.isNewObject = isFirst;
    outgoing.isChange = true;
    if (players === undefined) audience.publish(outgoing);
    else for (const player of players) player.sendOutgoing(isFirst ? outgoing.reliably() : outgoing);
  }
}
