import type { StateNode } from "../../state/tracking/node.ts";
import { type Changes, NAMED_HEAD, type Records, type RecordsWrite } from "../../store/store.ts";
import { decodeWhole } from "./graph.ts";
import { type LoadedNodes, loadNodes, StoredNodes } from "./stored-nodes.ts";

/** The record from which a named object's others are found. */
interface Head {
  readonly version: number;
  readonly root: number;
}

/** A named object as the store has given it. */
export interface LoadedNamed {
  readonly version: number;
  readonly value: object;
  readonly nodes: LoadedNodes | undefined;
}

export function loadNamed(records: Records): LoadedNamed {
  const text = records.get(NAMED_HEAD) as string;
  // Format 1 has the version and the whole object in this one record. Its first change writes it in today's form.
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
  /** For the next write. */
  private pending: Changes = new Map();

  /** Takes an object that has just been loaded, and the root that has been made of it at this version. */
  adopt({ nodes }: LoadedNamed, root: StateNode, version: number): this {
    if (nodes !== undefined) this.follow(root, version, nodes);
    return this;
  }

  /** `root` is undefined for an object that has been deleted. Any root but the last replaces all that the store has. */
  write(root: StateNode | undefined, version: number): RecordsWrite {
    const isErased = root === undefined || root !== this.root;
    if (isErased) this.follow(root, version, undefined);
    const records = this.pending;
    this.nodes?.write(records);
    this.pending = new Map();
    return { records, isErased };
  }

  private follow(root: StateNode | undefined, version: number, loaded: LoadedNodes | undefined): void {
    this.root = root;
    this.pending = new Map();
    this.nodes = undefined;
    if (root === undefined) return;
    // The object's entry reports its changes.
    this.nodes = new StoredNodes(new Map(), () => {});
    if (loaded !== undefined) this.nodes.adopt(loaded, this.pending);
    const head = JSON.stringify({ version, root: this.nodes.addRoot(root) } satisfies Head);
    if (head !== loaded?.records.get(NAMED_HEAD)) this.pending.set(NAMED_HEAD, head);
    // Each container is compared with its record now, so that its next change can be a delta.
    this.nodes.write(this.pending);
  }
}
