import type { CompiledGame } from "../server/compile-game.ts";
import type { RoomOrigin } from "../server/lifetime.ts";
import type { LiveRoom } from "../server/live-room.ts";
import { NODES } from "../state/node.ts";
import type { FieldShape } from "../state/shape.ts";
import { type Flat, unflatten } from "./graph.ts";
import type { Ledger, Writer } from "./ledger.ts";
import type { Batch, Records, RoomWrite } from "./store.ts";
import { fillUnstored, keyOfNode, pathsOfShapes, StoredNodes } from "./stored-nodes.ts";
import { readPlayers, StoredPlayers } from "./stored-players.ts";
import { upToDate } from "./versions.ts";

const HEAD = "room";
/** Holds the reason, from `room.close()` until `onClose` has run. */
const CLOSING = "closing";

/** The record from which a room's others are found. */
interface Head {
  readonly version: number;
  readonly state: number | undefined;
  readonly tasks: number;
}

/** A room as the store has given it. */
export interface Loaded extends RoomOrigin {
  readonly records: Records;
  readonly closingFor: string | undefined;
  readonly containers: ReadonlyMap<number, { readonly value: object }>;
}

/** Throws if the game cannot take it. */
export function loadRoom(game: CompiledGame, name: string, records: Records): Loaded {
  const head = JSON.parse(records.get(HEAD) ?? "") as Head;
  const roots = [head.tasks, ...(head.state === undefined ? [] : [head.state])];
  const containers = unflatten(
    roots,
    (id) => (JSON.parse(records.get(keyOfNode(id)) ?? "null") as Flat | undefined) ?? undefined,
  );
  const fresh = game.hooks.state?.(name);
  const stored = containers.get(head.state as number)?.value;
  const state = stored === undefined || !game.shape.isStored ? fresh : upToDate(game, head.version, stored);
  // A container keeps its shape wherever it has been put, so that what was hidden stays hidden.
  const byPath = new Map(Array.from(pathsOfShapes(game.shape), ([shape, path]) => [path, shape]));
  const shapes = new Map<object, FieldShape>();
  for (const { value, flat } of head.version === game.version && state === stored ? containers.values() : []) {
    const shape = byPath.get(flat[1]);
    if (shape !== undefined) shapes.set(value, shape);
  }
  if (state !== fresh) fillUnstored(state, game.shape, fresh);
  for (const [value, shape] of shapes) if (!shape.isAllStored) fillUnstored(value, shape);
  return {
    records,
    closingFor: JSON.parse(records.get(CLOSING) ?? "null") ?? undefined,
    containers,
    state,
    shapes,
    tasks: containers.get(head.tasks)?.value,
    players: readPlayers(records),
  };
}

/** Keeps the store's copy of one room up to date. */
export class StoredRoom implements Writer {
  private readonly room: LiveRoom;
  private readonly ledger: Ledger;
  private readonly nodes: StoredNodes;
  private readonly players = new StoredPlayers();
  /** For the next batch. */
  private pending: RoomWrite = { records: new Map() };
  private hasEnded = false;

  constructor(room: LiveRoom, ledger: Ledger, loaded: Loaded | undefined) {
    const { shape, version } = room.context.game;
    const { records } = this.pending;
    this.room = room;
    this.ledger = ledger;
    this.nodes = new StoredNodes(pathsOfShapes(shape), this.touch);
    // Whatever is still in use is written over these.
    for (const key of loaded?.records.keys() ?? []) if (key !== CLOSING) records.set(key, undefined);
    for (const [id, { value }] of loaded?.containers ?? []) {
      const node = NODES.get(value);
      if (node === undefined) continue;
      records.delete(keyOfNode(id));
      this.nodes.adopt(id, node, loaded?.records.get(keyOfNode(id)) as string);
    }
    const state = room.root !== undefined && shape.isStored ? this.nodes.addRoot(room.root) : undefined;
    records.set(HEAD, JSON.stringify({ version, state, tasks: this.nodes.addRoot(room.tasks.node) } satisfies Head));
    this.touch();
  }

  readonly touch = (): void => {
    if (!this.hasEnded) this.ledger.mark(this);
  };

  /** The room leaves this process as it is now. */
  release(wakeAt: number | undefined): void {
    if (this.hasEnded) return;
    this.gather();
    this.nodes.collect(this.pending.records);
    this.end({ ...this.pending, release: { wakeAt } });
  }

  markClosing(reason: string): void {
    this.pending.records.set(CLOSING, JSON.stringify(reason));
    this.touch();
  }

  erase(): void {
    if (!this.hasEnded) this.end({ records: new Map(), isErased: true, release: { wakeAt: undefined } });
  }

  /** It no longer counts, and must not be written. */
  abandon(): void {
    this.hasEnded = true;
  }

  write(batch: Batch): void {
    if (!this.hasEnded) this.gather();
    if (this.pending.records.size > 0 || this.pending.release) batch.rooms.set(this.room.name, this.pending);
    this.pending = { records: new Map() };
  }

  private gather(): void {
    this.nodes.write(this.pending.records);
    this.players.write(this.room.members, this.pending.records);
  }

  private end(last: RoomWrite): void {
    this.touch();
    [this.pending, this.hasEnded] = [last, true];
  }
}
