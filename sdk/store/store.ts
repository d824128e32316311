// The interface between a server and the place where it keeps rooms and named objects.
//
// A store holds text records, and knows nothing of what they mean; sdk/server/persistence/ encodes them. A process
// first takes a room or a named object, which gives it the records and the sole right to change them. `GroupCommit`
// then collects all changes into one `Batch` at a time, and `OutputGate` holds back what the server sends until those
// changes are durable. `LocalStore` implements the interface for one process, on LMDB or in memory. `RedisStore`
// implements it for a cluster.
import type { NodeAddress } from "../core/node-address.ts";

/** The version of the stored format. A release that changes the format must raise this number and add a migration. */
export const FORMAT_VERSION = 2;

/** How many tombstones a store keeps. Each one more replaces the oldest. */
export const MAX_TOMBSTONES = 32_768;

/** The records of a room or of a named object, by their keys. */
export type Records = Map<string, string>;

/** Changes to records, by their keys. The value undefined deletes a record. */
export type Changes = Map<string, string | undefined>;

/** The key of a named object's head record, from which its other records are found. */
export const NAMED_HEAD = "";

/** A part of the named objects, in the order of their keys' code points. */
export interface KeyRange {
  /** What all keys in the range start with. */
  readonly prefix: string;
  /** The lowest key that may be in the range. It starts with `prefix`. */
  readonly from: string;
  /** The most objects to read. */
  readonly limit: number;
}

/** The first objects of a range. There can be fewer than its `limit` even if the range has more. */
export interface RangeResult<Value> {
  readonly objects: [key: string, value: Value][];
  /** The `from` with which to go on. Undefined if the range is known to have no more objects. */
  readonly next: string | undefined;
}

/** The lowest key that comes after this one. No name has a control character, so none has one lower than a space. */
export function keyAfter(key: string): string {
  return `${key} `;
}

/** What a commit does to the records of one room or named object. */
export interface RecordsWrite {
  readonly records: Changes;
  /** If true, all existing records are deleted before `records` is applied. */
  isErased?: boolean;
}

/** What a commit does to one room. */
export interface RoomWrite extends RecordsWrite {
  /**
   * Set if this process gives the room up. `wakeAt` is when the room must be loaded again, in milliseconds since 1970.
   * If it is undefined, the room is loaded only when it is asked for.
   */
  release?: { readonly wakeAt: number | undefined };
  /**
   * The room's new entry in a shared store's directory, which every node can read without taking the room. Null deletes
   * the entry. If it is undefined the entry stays as it is, unless the room is erased. A release always deletes it.
   */
  entry?: string | null;
}

/** Everything that one commit writes. A store applies all of it or none of it. */
export interface Batch {
  readonly rooms: Map<string, RoomWrite>;
  readonly named: Map<string, RecordsWrite>;
  /** The keys of the named objects that this process gives up, so that other nodes can take them. */
  readonly releasedNamed: string[];
  /** Channel messages for the other nodes, which are published together with the commit. */
  broadcasts: [channel: string, message: string][];
  /** Short texts by new keys, which belong to no room, and which any node can read with `readTombstone`. */
  tombstones?: ReadonlyMap<string, string>;
  /** Resolves when the batch is durable, or has been abandoned. */
  readonly written: Promise<void>;
}

/** The calls that a store makes to its server. */
export interface StoreEvents {
  /**
   * A room should be loaded, as when one of its tasks is due, when it expires, or when the process that had it has
   * died.
   */
  onRoomDue(room: string): void;
  /** Another node is waiting for a named object that this node holds. */
  onNamedWanted(key: string): void;
  /** Another node has sent a message to a channel that this node subscribes to. */
  onBroadcast(channel: string, message: string): void;
  /**
   * A commit of any node, this one included, has changed a room's entry in the directory. Undefined means that the
   * entry was deleted. The calls come in the order of the commits.
   */
  onDirectoryChange?(room: string, entry: string | undefined): void;
  /** Calls of `onDirectoryChange` may have been missed, so a copy of the directory must be read again. */
  onDirectoryStale?(): void;
  /** This node has lost its lease. Other nodes may have its rooms, so it must discard all that it holds in memory. */
  onLeaseLost(): void;
  /** Returns how busy this node is. A new room goes to the node with the lowest load. */
  load(): number;
}

/**
 * Identifies a job that would run again after a crash. The id is the same on every node, and its first number is never
 * 0.
 */
export type JobId = readonly [number, number];

/**
 * The jobs that are held responsible if some code blocks the process: the job that started the code, and for a task
 * also the job that scheduled the task.
 */
export type Blame = readonly [job: JobId, origin?: JobId | undefined];

/**
 * Knows which job is running. A job that blocks its node can then be skipped, and does not block one node after
 * another.
 */
export interface JobMonitor {
  /**
   * The jobs responsible for the code that is running. A promise's callbacks run with the blame that was set when they
   * were added.
   */
  blame: Blame | undefined;
  /** Throws if the job is known to have blocked a node, and so must not run again. */
  check(job: JobId): void;
}

/** Keeps rooms and named objects. A process may write only those that it has taken. */
export interface Store {
  /** Whether other nodes use the same store. */
  readonly isShared: boolean;
  /** False while this node's lease may have expired, so that another node could have taken its rooms unnoticed. */
  readonly isLeased: boolean;
  /** Where players can reach the nodes, as `host:port`. */
  readonly addresses?: readonly string[];
  /** A random text that all nodes share, and that no client knows. */
  readonly secret?: string;
  readonly jobMonitor?: JobMonitor;
  start(events: StoreEvents): void;
  /** Stops giving rooms to this node. Resolves to whether another node is there to take over its rooms. */
  retire?(): Promise<boolean>;
  /**
   * Takes a room and resolves to its records, or to the address of the node that owns it. A new room has no records,
   * and is not taken if `mustExist` is true.
   *
   * This method and the next two wait while the store is unreachable, and reject if the lease is lost meanwhile.
   */
  takeRoom(name: string, mustExist: boolean): Promise<Records | NodeAddress>;
  /**
   * Takes a named object and returns its records. If another node holds the object, waits until that node releases it.
   */
  takeNamed(key: string): Records | Promise<Records>;
  /**
   * Reads the committed records of named objects without taking the objects. Waits while the store is unreachable, and
   * rejects if the lease is lost meanwhile.
   */
  readNamed(range: KeyRange): Promise<RangeResult<Records>>;
  nextPlayerId(): Promise<number>;
  readTombstone(key: string): Promise<string | undefined>;
  /**
   * Resolves to the entries of the rooms on all nodes. An entry that changes meanwhile may have any of its values,
   * which `DirectoryCopy` allows for. Waits while the store is unreachable, and rejects only if it is closed. Only a
   * shared store has a directory.
   */
  readDirectory?(): Promise<Map<string, string>>;
  /** Writes a batch. Rejects unless the batch is known to be durable, and is then called again with the same batch. */
  commit(batch: Batch): Promise<void>;
  /** Starts or stops receiving a channel's messages from other nodes. */
  setSubscribed?(channel: string, isSubscribed: boolean): void;
  close(): Promise<void>;
}
