// How a named object is laid out in a store: a head record, and the records of its containers (stored-nodes.ts).
import type { StateNode } from "../../state/tracking/node.ts";
import { type Changes, NAMED_HEAD, type Records, type RecordsWrite } from "../../store/store.ts";
import { decodeWhole } from "./graph.ts";
import { type LoadedNodes, loadNodes, StoredNodes } from "./stored-nodes.ts";

/** The record that loading starts from: the game's version, and the id of the object's root container. */
interface Head {
  readonly version: number;
  readonly root: number;
}

/** A named object's records, decoded. */
export interface LoadedNamed {
  readonly version: number;
  readonly value: object;
  /** Undefined for an object that was stored in format 1. */
  readonly nodes: LoadedNodes | undefined;
}

export function loadNamed(records: Records): LoadedNamed {
  const text = records.get(NAMED_HEAD) as string;
  // Format 1 has the version and the whole object in this one record. The object's first change rewrites it in the
  // current format.
  if (text.startsWith("[")) {
    const [version, value] = decodeWhole(text) as [number, object];
    return { version, value, nodes: undefined };
  }
  const { version, root } = JSON.parse(text) as Head;
  const nodes = loadNodes(records, [root]);
  return { version, value: nodes.containers.get(root)?.value as object, nodes };
}

/** Keeps the store's copy of one named object up to date. */
export class StoredNamed {
  private nodes: StoredNodes | undefined;
  private root: StateNode | undefined;
  /** The changes that the next `write` returns. */
  private pending: Changes = new Map();

  /**
   * Starts from the records that were loaded. `root` is the tracked object that was made from them, at the game's
   * `version`.
   */
  adopt({ nodes }: LoadedNamed, root: StateNode, version: number): this {
    if (nodes !== undefined) this.setRoot(root, version, nodes);
    return this;
  }

  /**
   * Returns the changes to the records. `root` is undefined for a deleted object. A different root replaces all the
   * records.
   */
  write(root: StateNode | undefined, version: number): RecordsWrite {
    const isErased = root === undefined || root !== this.root;
    if (isErased) this.setRoot(root, version, undefined);
    const records = this.pending;
    this.nodes?.write(records);
    this.pending = new Map();
    return { records, isErased };
  }

  private setRoot(root: StateNode | undefined, version: number, loaded: LoadedNodes | undefined): void {
    this.root = root;
    this.pending = new Map();
    this.nodes = undefined;
    if (root === undefined) return;
    // The callback is empty because `NamedObjects` learns of changes from the object's tracker.
    this.nodes = new StoredNodes(new Map(), () => {});
    if (loaded !== undefined) this.nodes.adopt(loaded, root.tracker, this.pending);
    const head = JSON.stringify({ version, root: this.nodes.addRoot(root) } satisfies Head);
    if (head !== loaded?.records.get(NAMED_HEAD)) this.pending.set(NAMED_HEAD, head);
    // Each container is compared with its record now, so that its next change can be written as a delta.
    this.nodes.write(this.pending);
  }
}
