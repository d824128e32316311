// Undoes the changes to one container. A `field.local()` is not data, so it keeps whatever value it has.
import { strayFault } from "../check-value.ts";
import { mapContents, setEntry, writeContents } from "../contents.ts";
import { entriesOf } from "../path.ts";
import { hasOwnAccessors } from "./field-accessors.ts";
import type { StateNode } from "./node.ts";
import { emptyCopy } from "./templates.ts";

/** Writes a changed node's committed contents back. Returns false if only its local fields had changed. */
export function restoreNode(node: StateNode): boolean {
  const hasChangedData = !hasLocals(node) || differsInData(node);
  removeStrays(node.container);
  keepingLocals(node, () => node.restore());
  return hasChangedData;
}

/** Whether `restoreNode` has failed, because the container has been changed and then frozen. */
export const isStuck = (node: StateNode): boolean => !Object.isExtensible(node.container) && differsInData(node);

/** Like `node.differs()`, but leaves out the local fields. */
function differsInData(node: StateNode): boolean {
  if (!hasLocals(node)) return node.differs();
  const [before, after] = [node.entries(), entriesOf(node.container)].map((entries) =>
    [...entries].filter(([key]) => node.shape.of(key).type !== "local").flat(),
  ) as [unknown[], unknown[]];
  return before.length !== after.length || before.some((part, at) => !Object.is(part, after[at]));
}

/** Calls `restore`, and then gives the node's local fields the values that they had before. */
export function keepingLocals(node: StateNode | undefined, restore: () => void): void {
  const entries = node !== undefined && hasLocals(node) ? [...entriesOf(node.container)] : [];
  restore();
  for (const [key, value] of entries) if (node?.shape.of(key).type === "local") setEntry(node.container, key, value);
}

/** Deletes the properties that are not data, which a node's `restore` would not see. */
export function removeStrays(container: object): void {
  let stray = strayFault(container, hasOwnAccessors(container));
  while (stray !== undefined && Reflect.deleteProperty(container, stray.key))
    stray = strayFault(container, hasOwnAccessors(container));
}

/** Puts a copy of each node's committed contents in the place of its container. Returns the nodes that this changes. */
export function replaceWithCopies(nodes: readonly StateNode[]): StateNode[] {
  const copies = new Map<unknown, object>(nodes.map(({ container }) => [container, emptyCopy(container)]));
  const copyOf = (value: unknown): unknown => copies.get(value) ?? value;
  for (const node of nodes) {
    const entries = Array.from(node.entries(), ([key, value]) => [key, copyOf(value)] as const);
    writeContents(copyOf(node.container) as object, entries);
  }
  const parents = new Set(nodes.flatMap((node) => [...node.parents()]));
  const changed = [...parents].filter(({ container }) => !copies.has(container));
  for (const { container } of changed) mapContents(container, copyOf);
  return changed;
}

function hasLocals({ shape }: StateNode): boolean {
  for (const { type } of shape.fields.values()) if (type === "local") return true;
  return false;
}
