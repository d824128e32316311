import { NODES, type StateNode, type Watcher } from "../state/node.ts";
import { entriesOf, isContainer } from "../state/path.ts";
import type { FieldShape } from "../state/shape.ts";
import { flatten, storedEntries } from "./graph.ts";

export const keyOfNode = (id: number): string => `n${id}`;

/** What the store has of one container. */
class Kept implements Watcher {
  readonly id: number;
  readonly node: StateNode;
  record: string | undefined;
  children: Kept[] = [];
  private readonly onChange: (kept: Kept) => void;

  constructor(id: number, node: StateNode, onChange: (kept: Kept) => void) {
    this.id = id;
    this.node = node;
    this.onChange = onChange;
    node.watch(this);
  }

  changed(key: unknown): void {
    if (key === undefined || this.node.shape.of(key).isStored) this.onChange(this);
  }

  moved(key: unknown): void {
    this.changed(key);
  }

  spliced(): void {
    this.onChange(this);
  }
}

/** Follows a room's containers, and writes a record for each that has changed. */
export class StoredNodes {
  private readonly shapePaths: ReadonlyMap<FieldShape, string>;
  private readonly all = new Map<StateNode, Kept>();
  private readonly changed = new Set<Kept>();
  private readonly roots = new Set<Kept>();
  private readonly onChange: (kept: Kept) => void;
  private lastId = 0;
  /** How many references have gone since the last search for what nothing refers to. */
  private losses = 0;

  constructor(shapePaths: ReadonlyMap<FieldShape, string>, onChange: () => void) {
    this.shapePaths = shapePaths;
    this.onChange = (kept) => {
      this.changed.add(kept);
      onChange();
    };
  }

  /** For one that has been loaded. It is written again only if it differs. */
  adopt(id: number, node: StateNode, record: string): void {
    this.lastId = Math.max(this.lastId, id);
    this.keep(node, id).record = record;
  }

  addRoot(node: StateNode): number {
    const kept = this.keep(node);
    this.roots.add(kept);
    return kept.id;
  }

  write(records: Map<string, string | undefined>): void {
    // The set grows while it is read, by the containers that are new.
    for (const kept of this.changed) {
      const { node, children: before } = kept;
      const { shape } = node;
      kept.children = [];
      const idOf = (container: object): number =>
        kept.children[kept.children.push(this.keep(NODES.get(container) as StateNode)) - 1]?.id as number;
      const record = JSON.stringify(
        flatten(node.kind, this.shapePaths.get(shape) ?? "", storedEntries(node.face), idOf),
      );
      if (record === kept.record) continue;
      kept.record = record;
      records.set(keyOfNode(kept.id), record);
      this.losses += before.filter((child, at) => child !== kept.children[at]).length;
    }
    this.changed.clear();
    if (this.losses > 16 + this.all.size / 4) this.collect(records);
  }

  /** Deletes what can no longer be reached. Until then it does no harm, since loading passes it by. */
  collect(records: Map<string, string | undefined>): void {
    const reached = new Set(this.roots);
    for (const { children } of reached) for (const child of children) reached.add(child);
    for (const [node, kept] of this.all) {
      if (reached.has(kept)) continue;
      node.unwatch(kept);
      this.all.delete(node);
      records.set(keyOfNode(kept.id), undefined);
    }
    this.losses = 0;
  }

  private keep(node: StateNode, id?: number): Kept {
    let kept = this.all.get(node);
    if (kept === undefined) {
      kept = new Kept(id ?? ++this.lastId, node, this.onChange);
      this.all.set(node, kept);
      this.changed.add(kept);
    }
    return kept;
  }
}

/** Names each declared container's shape by where it stands, such as `.seats.*`. */
export function pathsOfShapes(root: FieldShape): Map<FieldShape, string> {
  const paths = new Map([[root, "."]]);
  for (const [shape, path] of paths) {
    for (const [key, inner] of shape.element === undefined ? shape.fields : [["*", shape.element] as const])
      if (!paths.has(inner) && (inner.element !== undefined || inner.fields.size > 0))
        paths.set(inner, `${path === "." ? "" : path}.${key}`);
  }
  if (root.type === "any") paths.delete(root);
  return paths;
}

const BLANKS: Readonly<Record<string, unknown>> = { i: 0, f: 0, d: 0, steps: 0, l: 0n, s: "" };

/** Gives the fields that are not stored what a new state has at the same place, or else a blank. */
export function fillUnstored(value: unknown, shape: FieldShape, fresh?: unknown): void {
  if (!isContainer(value)) return;
  const [own, other] = [value, isContainer(fresh) ? fresh : {}] as Record<string, unknown>[] as [
    Record<string, unknown>,
    Record<string, unknown>,
  ];
  for (const [key, inner] of shape.fields) {
    if (inner.isStored) fillUnstored(own[key], inner, other[key]);
    else if (Object.hasOwn(other, key) || !Object.hasOwn(own, key))
      own[key] = Object.hasOwn(other, key) ? other[key] : BLANKS[inner.type];
  }
  if (shape.element !== undefined) for (const [, entry] of entriesOf(value)) fillUnstored(entry, shape.element);
}
