import type { NodeAddress } from "../core/node-address.ts";

/** The layout of all that is stored. A release that changes it raises this, and brings a migration. */
export const FORMAT_VERSION = 2;

/** The records of a room or of a named object, by their keys. */
export type Records = Map<string, string>;

/** Changes to records, by their keys. Undefined deletes one. */
export type Changes = Map<string, string | undefined>;

/** The key of the record from which a named object's others are found. */
export const NAMED_HEAD = "";

/** What a commit does to the records of one room or named object. */
export interface RecordsWrite {
  readonly records: Changes;
  /** All its earlier records go first. */
  isErased?: boolean;
}

export interface RoomWrite extends RecordsWrite {
  /** It leaves this process, and is to be loaded again at this time since 1970, or else when a player comes. */
  release?: { readonly wakeAt: number | undefined };
}

/** What one commit writes: all of it, or nothing. */
export interface Batch {
  readonly rooms: Map<string, RoomWrite>;
  readonly named: Map<string, RecordsWrite>;
  /** The named objects that this process lets go of. */
  readonly releasedNamed: string[];
  broadcasts: [channel: string, message: string][];
  /** Resolves when it is durable, or has been given up. */
  readonly written: Promise<void>;
}

export interface StoreEvents {
  /** A room that is not loaded has a task to run, or was left by a process that has died. */
  onRoomDue(room: string): void;
  /** Another node asks for a named object. */
  onNamedWanted(key: string): void;
  onBroadcast(channel: string, message: string): void;
  /** Other nodes have taken this one for dead. Nothing that it holds in memory counts any more. */
  onLeaseLost(): void;
  /** How busy this node is. */
  load(): number;
}

/** Names a job that a crash would make run again, in the same way on every node. The first number is not 0. */
export type JobId = readonly [number, number];

/** The jobs that answer for some code: the one that has started it, and for a task also the one that has scheduled that. */
export type Blame = readonly [job: JobId, origin?: JobId | undefined];

/** Is told which job runs, so that one which blocks its process is not run on one node after another. */
export interface JobMonitor {
  /** Who answers for the code that runs now. The callbacks of a promise get the blame under which they were added. */
  blame: Blame | undefined;
  /** Throws if the job has blocked another node. */
  check(job: JobId): void;
}

/** Where rooms and named objects are kept. A process writes only those that it has taken. */
export interface Store {
  /** Whether other nodes use it too. */
  readonly isShared: boolean;
  /** False while another node could have taken this one's rooms unnoticed. */
  readonly isLeased: boolean;
  /** Where players can reach the nodes, as `host:port`. */
  readonly addresses?: readonly string[];
  readonly jobMonitor?: JobMonitor;
  start(events: StoreEvents): void;
  /** It is given no more rooms. Tells whether there is another node to take those that it has. */
  retire?(): Promise<boolean>;
  /**
   * A new room has no records. With `mustExist`, it is then not taken. These three wait for a store that is away,
   * and reject if the lease is lost meanwhile.
   */
  takeRoom(name: string, mustExist: boolean): Promise<Records | NodeAddress>;
  takeNamed(key: string): Records | Promise<Records>;
  nextPlayerId(): Promise<number>;
  /** Rejects if it cannot tell that the batch is durable. It is then called again, with the same batch. */
  commit(batch: Batch): Promise<void>;
  setSubscribed?(channel: string, isWanted: boolean): void;
  close(): Promise<void>;
}
