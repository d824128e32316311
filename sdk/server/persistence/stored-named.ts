// How a named object is laid out in a store: a head record, and the records of its containers (stored-nodes.ts).
import type { StateNode } from "../../state/tracking/node.ts";
import { type Changes, NAMED_HEAD, type Records, type RecordsWrite } from "../../store/store.ts";
import { migrateValue, type VersionedGame } from "../../store/versions.ts";
import { type ClassNames, ClassResolver } from "./class-table.ts";
import { decodeWhole, type ResolveClass } from "./graph.ts";
import { type LoadedNodes, loadNodes, StoredNodes } from "./stored-nodes.ts";

/** The record that loading starts from: the game's version, and the id of the object's root container. */
interface Head {
  readonly version: number;
  readonly root: number;
}

/** A named object's records, decoded. */
export interface LoadedNamed {
  readonly version: number;
  readonly value: unknown;
  /** Undefined for an object that was stored in format 1. */
  readonly nodes: LoadedNodes | undefined;
}

/**
 * Decodes a named object. If `migrates` is set, it also brings the value up to the game's version. Throws if that fails,
 * or if the result has an instance of a class that the game no longer has.
 */
export function loadNamed(
  game: VersionedGame & { readonly classes: ClassNames },
  name: string,
  records: Records,
  migrates: boolean,
): LoadedNamed {
  const resolver = new ClassResolver(game.classes);
  const loaded = decodeNamed(records, resolver.resolve);
  const value = migrates ? migrateValue(game, loaded.version, loaded.value, name) : loaded.value;
  resolver.requireNoneMissing(value, `named(${JSON.stringify(name)})`, migrates);
  return { ...loaded, value };
}

function decodeNamed(records: Records, resolveClass: ResolveClass): LoadedNamed {
  const text = records.get(NAMED_HEAD) as string;
  // Format 1 has the version and the whole object in this one record. The object's first change rewrites it in the
  // current format.
  if (text.startsWith("[")) {
    const [version, value] = decodeWhole(text, resolveClass) as [number, object];
    return { version, value, nodes: undefined };
  }
  const { version, root } = JSON.parse(text) as Head;
  const nodes = loadNodes(records, [root], resolveClass);
  return { version, value: nodes.containers.get(root)?.value, nodes };
}

/** Keeps the store's copy of one named object up to date. */
export class StoredNamed {
  private readonly classes: ClassNames;
  private nodes: StoredNodes | undefined;
  private root: StateNode | undefined;
  /** The changes that the next `write` returns. */
  private pending: Changes = new Map();

  constructor(classes: ClassNames) {
    this.classes = classes;
  }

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
    this.nodes = new StoredNodes(new Map(), this.classes, () => {});
    if (loaded !== undefined) this.nodes.adopt(loaded, root.tracker, this.pending);
    const head = JSON.stringify({ version, root: this.nodes.addRoot(root) } satisfies Head);
    if (head !== loaded?.records.get(NAMED_HEAD)) this.pending.set(NAMED_HEAD, head);
    // Each container is compared with its record now, so that its next change can be written as a delta.
    this.nodes.write(this.pending);
  }
}
