import { direct, type Message } from "../../../protocol/message.ts";
import type { Thing, ThingOptions } from "../../core/api/thing.ts";
import type { Key } from "../../scene/key.ts";
import { Grid, pointOf } from "../../state/encoding/spatial-grid.ts";
import { formatPath } from "../../state/path.ts";
import { ANY } from "../../state/shape.ts";
import { NODES, type StateNode, type Watcher } from "../../state/tracking/node.ts";
import type { Tracker } from "../../state/tracking/tracker.ts";
import type { ServerContext } from "../context.ts";
import type { LiveAudience } from "../messaging/audience.ts";
import type { LivePlayer } from "../players/live-player.ts";
import { changesOf, THING_SHAPE, thingFrom } from "./thing-messages.ts";

const MIN_PRIORITY = 0.001;
const MAX_ANCESTORS = 16;

/** One thing as its players have it. */
class Shown implements Watcher {
  readonly id: number;
  readonly thing: Thing;
  readonly audience: LiveAudience;
  held: (readonly number[])[] = [];
  /** Set for one with a range, which is sent to each of these and stored for nobody. */
  viewers: Set<LivePlayer> | undefined;
  private nodes: StateNode[] = [];
  private isRewired = true;
  private readonly dirty: Set<Shown>;

  constructor(id: number, thing: Thing, audience: LiveAudience, dirty: Set<Shown>) {
    this.id = id;
    this.thing = thing;
    this.audience = audience;
    this.dirty = dirty.add(this);
  }

  onChange(_key: unknown, isStructural: boolean): void {
    this.isRewired ||= isStructural;
    this.dirty.add(this);
  }

  onMove(): void {
    this.dirty.add(this);
  }

  onSplice(): void {
    this.dirty.add(this);
  }

  /** The game can put another vector in the place of one. */
  watch(): void {
    if (!this.isRewired) return;
    const { thing } = this;
    this.unwatch();
    this.isRewired = false;
    this.nodes = [thing, thing.position, thing.rotation, thing.scale, thing.color].flatMap(
      (part) => NODES.get(part) ?? [],
    );
    for (const node of this.nodes) node.watch(this);
  }

  unwatch(): void {
    for (const node of this.nodes.splice(0)) node.unwatch(this);
  }
}

/** A room's scene objects. They are tracked like its state, so an undo takes back a change, a spawn or a removal. */
export class Things {
  private readonly context: ServerContext;
  private readonly tracker: Tracker;
  private readonly living = new Map<number, Thing>();
  private readonly owners = new WeakMap<Thing, { readonly id: number; readonly audience: LiveAudience }>();
  private readonly shown = new Map<number, Shown>();
  private readonly ranged = new Set<Shown>();
  private readonly inRange = new Map<LivePlayer, Set<Shown>>();
  private readonly comings = new Set<number>();
  private readonly dirty = new Set<Shown>();
  private lastId = -1;

  constructor(context: ServerContext, tracker: Tracker) {
    this.context = context;
    this.tracker = tracker;
    const note = (id: unknown): void => void this.comings.add(id as number);
    tracker.track(this.living, ANY, formatPath).watch({ onChange: note, onMove: note, onSplice: note });
  }

  spawn(audience: LiveAudience, options: ThingOptions): Thing {
    const id = this.lastId > -(2 ** 31) ? this.lastId - 1 : -2;
    const name = (path: readonly unknown[]): string => formatPath(path).replace("state", "the new thing");
    const thing = this.tracker.track(thingFrom(id, options), THING_SHAPE, name).container as Thing;
    this.lastId = id;
    this.owners.set(thing, { id, audience });
    this.living.set(id, thing);
    return thing;
  }

  despawn(thing: Thing): void {
    const id = this.owners.get(thing)?.id as number;
    if (this.living.get(id) === thing) this.living.delete(id);
  }

  /** Whether the stored messages with this key are of a thing that the next flush takes away or hides. */
  isLeaving({ family, id }: Key): boolean {
    const shown = family === "object" ? this.shown.get(id as number) : undefined;
    return shown !== undefined && (this.living.get(shown.id) !== shown.thing || shown.thing.range > 0);
  }

  /** For a player that has left, or a channel that has closed. */
  forget(audience: LiveAudience): void {
    for (const shown of this.inRange.get(audience as LivePlayer) ?? []) shown.viewers?.delete(audience as LivePlayer);
    this.inRange.delete(audience as LivePlayer);
    if (!audience.hasSpawned) return;
    this.context.transactions.nest(() => {
      for (const [id, thing] of this.living) if (this.owners.get(thing)?.audience === audience) this.living.delete(id);
    });
  }

  /** Sends what has changed, and tells whether anything had. */
  flush(players: Iterable<LivePlayer>): boolean {
    const hasChanged = this.comings.size + this.dirty.size > 0;
    for (const id of this.comings) this.reconcile(id);
    this.comings.clear();
    for (const shown of this.dirty) shown.watch();
    for (const shown of this.dirty)
      if (shown.thing.range > 0 !== (shown.viewers !== undefined)) this.changeReach(shown);
    // Before the changes, so that none reaches a player whom its thing has just left.
    const entries = this.ranged.size === 0 ? [] : this.findEntries(players);
    for (const shown of this.dirty) {
      const { id, thing, held } = shown;
      const isFirst = held.length === 0;
      for (const message of changesOf(id, thing, held, isFirst ? 0 : Math.max(0, thing.smooth)))
        this.send(shown, message, shown.viewers, isFirst);
    }
    this.dirty.clear();
    for (const [shown, player] of entries) {
      shown.viewers?.add(player);
      for (const message of changesOf(shown.id, shown.thing, [], 0)) this.send(shown, message, [player], true);
    }
    return hasChanged;
  }

  private reconcile(id: number): void {
    const [thing, shown] = [this.living.get(id), this.shown.get(id)];
    if (thing === shown?.thing) return;
    if (shown !== undefined) {
      this.withdraw(shown);
      shown.unwatch();
      this.dirty.delete(shown);
      this.shown.delete(id);
    }
    const audience = thing && this.owners.get(thing)?.audience;
    if (thing !== undefined && audience !== undefined) this.shown.set(id, new Shown(id, thing, audience, this.dirty));
  }

  private changeReach(shown: Shown): void {
    this.withdraw(shown);
    if (!(shown.thing.range > 0)) return;
    shown.viewers = new Set();
    this.ranged.add(shown);
  }

  private withdraw(shown: Shown): void {
    if (shown.held.length > 0) this.send(shown, direct("objectRemove", "i", [shown.id]), shown.viewers);
    for (const player of shown.viewers ?? []) this.inRange.get(player)?.delete(shown);
    this.ranged.delete(shown);
    [shown.held, shown.viewers] = [[], undefined];
  }

  /** Removes what has gone out of each player's range, and returns what has come into it. */
  private findEntries(players: Iterable<LivePlayer>): [Shown, LivePlayer][] {
    // By powers of two, so that things with many different ranges need only a few grids.
    const grids = new Map<number, Grid<Shown>>();
    for (const shown of this.ranged) {
      const reach = 2 ** Math.ceil(Math.log2(shown.thing.range));
      const grid = grids.get(reach) ?? new Grid(reach);
      grids.set(reach, grid);
      grid.add(pointOf(this.anchorOf(shown.thing)), shown, shown.thing.range);
    }
    const entries: [Shown, LivePlayer][] = [];
    for (const player of players) {
      const near = [...grids.values()].flatMap((grid) => grid.near(pointOf(player.viewpoint)));
      const now = new Set(near.filter(({ audience }) => player.isIn(audience)));
      for (const shown of this.inRange.get(player) ?? []) {
        if (!now.has(shown) && shown.viewers?.delete(player))
          this.send(shown, direct("objectRemove", "i", [shown.id]), [player]);
      }
      for (const shown of now) if (!shown.viewers?.has(player)) entries.push([shown, player]);
      this.inRange.set(player, now);
    }
    return entries;
  }

  private anchorOf(thing: Thing): Thing {
    let anchor = thing;
    for (let depth = 0; depth < MAX_ANCESTORS && anchor.parent !== -1; depth++)
      anchor = this.living.get(anchor.parent) ?? anchor;
    return anchor;
  }

  private send(
    { audience, thing }: Shown,
    message: Message,
    to: Iterable<LivePlayer> | undefined,
    isFirst = false,
  ): void {
    const outgoing = this.context.encoder.pack(message);
    outgoing.priority = Math.max(MIN_PRIORITY, thing.priority);
    outgoing.isNewObject = isFirst;
    if (to === undefined) audience.publish(outgoing);
    else for (const player of to) player.sendOutgoing(isFirst ? outgoing.reliably() : outgoing);
  }
}
