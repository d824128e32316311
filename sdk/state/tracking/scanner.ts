import { strayFault } from "../check-value.ts";
import { CollectionNode } from "./collection-node.ts";
import { DeleteAudit } from "./delete-audit.ts";
import { hasOwnAccessors } from "./field-accessors.ts";
import type { StateNode } from "./node.ts";
import { hasInheritedKeys, hasNewPrototype, ObjectNode } from "./object-node.ts";
import { RecordNode } from "./record-node.ts";
import type { ScanBudget } from "./scan-budget.ts";
import { ScanTable, signatureOf } from "./scan-table.ts";
import { isImmutable } from "./templates.ts";

/** This many objects with the same keys get a table. */
const TABLE_ROWS = 16;
/** An object with more keys is probably a dictionary, whose keys no other object shares. */
const MAX_TABLE_KEYS = 48;
/** The objects of a table with this many rows are worth intercepting. */
const INTERCEPTED_ROWS = 128;
/** How many objects are intercepted after one transaction, as that takes a few microseconds each. */
const INTERCEPTED_AT_ONCE = 4000;
/** This many values take over a millisecond to compare, so they are intercepted as soon as they arrive together. */
const HUGE_SIZE = 250_000;

/**
 * Finds the attached nodes of one tracker whose containers have changed. It looks at each node in one of three ways:
 *
 * - A loose node compares its own container.
 * - An object that has the same keys as many others is compared by a `ScanTable`.
 * - An intercepted container is not looked at until it has been touched. Large Maps and Sets are always intercepted,
 *   and the objects of large tables are once the `ScanBudget` says that comparing them costs too much.
 */
export class Scanner {
  /** The intercepted nodes that have been used since the last commit. */
  readonly touched: StateNode[] = [];
  /** About how many values the last scan compared. */
  size = 0;
  /** Whether the last scan also looked for properties that are not data, such as `list.total` or a getter. */
  isThorough = false;
  readonly deletes = new DeleteAudit();
  private readonly budget: ScanBudget;
  private readonly loose: StateNode[] = [];
  private readonly tables = new Map<string, ScanTable>();
  /** When there are this many loose nodes, they are sorted into tables. */
  private regroupAt = TABLE_ROWS;

  constructor(budget: ScanBudget) {
    this.budget = budget;
  }

  /** Whether there is nothing to compare, as in a room that has no state. */
  get isIdle(): boolean {
    return this.loose.length === 0 && this.tables.size === 0 && this.touched.length === 0 && this.deletes.isEmpty;
  }

  /** Returns the nodes that differ from their containers. `mayBeThorough` allows the slow checks if they are cheap. */
  findChanged(mayBeThorough = false): StateNode[] {
    const { loose, budget } = this;
    const start = budget.startScan(this.size);
    const found = this.findTouched(true);
    let size = 0;
    for (let at = 0; at < loose.length; at++) {
      const node = loose[at] as StateNode;
      size += 4 + node.size;
      if (node.differs()) found.push(node);
    }
    if (this.tables.size > 0) {
      for (const table of this.tables.values()) {
        size += table.nodes.length * (1 + table.keys.length);
        table.findChanged(found);
      }
    }
    this.size = size;
    budget.endScan(start);
    this.isThorough = mayBeThorough && budget.allowsThoroughChecks;
    if (this.isThorough) this.findStrays(found);
    return found;
  }

  /** Returns the touched nodes that differ, which needs no scan. They stay touched until they are committed. */
  findTouched(withAudit = false): StateNode[] {
    if (withAudit && !this.deletes.isEmpty) this.deletes.touchSuspects();
    const { touched } = this;
    const found: StateNode[] = [];
    // A node that has been committed and then touched again is listed twice, so each is unmarked as it is looked at.
    for (let at = 0; at < touched.length; at++) {
      const node = touched[at] as StateNode;
      if (node.isTouched && node.isIntercepted && node.differs()) found.push(node);
      node.isTouched = false;
    }
    while (touched.length > 0) touched.pop();
    for (const node of found) node.touch();
    return found;
  }

  /** Starts or continues to look at a node that has just been committed. */
  update(node: StateNode): void {
    node.isTouched = false;
    if (node.isIntercepted || node.table?.update(node)) return;
    const isLarge = node instanceof CollectionNode && node.isLarge;
    if (isLarge && this.intercept(node)) return;
    if (node.table === undefined && node.scanIndex >= 0) return;
    this.unlist(node);
    if (Object.isExtensible(node.container) || node instanceof RecordNode || !isImmutable(node.container))
      node.scanIndex = this.loose.push(node) - 1;
  }

  /** Stops looking at a node that has left the state. */
  remove(node: StateNode): void {
    this.stopIntercepting(node);
    this.unlist(node);
  }

  /** Makes an intercepted node a loose one again. */
  compare(node: StateNode): void {
    if (!node.isIntercepted) return;
    this.stopIntercepting(node);
    node.scanIndex = this.loose.push(node) - 1;
  }

  /** Intercepts a node that does not differ from its container. Returns false if that is not possible. */
  intercept(node: StateNode): boolean {
    if (!node.isShared) node.intercept();
    if (!node.isIntercepted) return false;
    this.unlist(node);
    if (node instanceof ObjectNode) {
      this.deletes.add(node);
      for (const parent of node.parents()) this.watchReads(parent);
    }
    return true;
  }

  /** Has a Map or a Set report the intercepted objects that it gives out. It must not differ from its container. */
  watchReads(node: StateNode): void {
    if (node instanceof CollectionNode && (node.isIntercepted || this.intercept(node))) node.interceptReads();
  }

  /** Moves nodes to faster ways of being looked at. No container may differ from its node. */
  reorganise(): void {
    const { budget, loose } = this;
    budget.endCommit();
    if (loose.length >= this.regroupAt) this.regroup();
    if (budget.interception !== "none") this.interceptTables(INTERCEPTED_AT_ONCE);
  }

  private findStrays(found: StateNode[]): void {
    // A `ChangeSet` makes the same checks on the nodes that have been found already.
    const changed = new Set(found);
    const check = (node: StateNode): void => {
      if (changed.has(node)) return;
      if (hasNewPrototype(node) || strayFault(node.container, hasOwnAccessors(node.container))) found.push(node);
    };
    this.loose.forEach(check);
    for (const table of this.tables.values()) table.nodes.forEach(check);
  }

  private regroup(): void {
    const groups = new Map<string, StateNode[]>();
    for (const node of this.loose) {
      if (node.kind !== "o" || node.size > MAX_TABLE_KEYS || hasInheritedKeys(node.container)) continue;
      const signature = signatureOf(node.container);
      const group = groups.get(signature);
      if (group === undefined) groups.set(signature, [node]);
      else group.push(node);
    }
    let size = 0;
    for (const [signature, nodes] of groups) {
      if (nodes.length < TABLE_ROWS && !this.tables.has(signature)) continue;
      const table = this.tables.get(signature) ?? new ScanTable(signature, (nodes[0] as StateNode).container);
      this.tables.set(signature, table);
      for (const node of nodes) {
        this.unlist(node);
        table.add(node);
      }
      size += nodes.length * (1 + table.keys.length);
    }
    // Sorting looks at every loose node, so it waits until their number has grown by a fair part.
    this.regroupAt = this.loose.length + (this.loose.length >> 3) + 2;
    if (size < HUGE_SIZE) return;
    this.budget.interception = "all";
    this.interceptTables(Number.POSITIVE_INFINITY);
  }

  private interceptTables(limit: number): void {
    let count = 0;
    for (const table of this.tables.values()) {
      if (table.nodes.length < table.leftOver + INTERCEPTED_ROWS) continue;
      const takesObjects = this.budget.interception === "all" && this.deletes.allows(table.keys);
      if (!takesObjects && !(table.nodes[0] instanceof RecordNode)) continue;
      // Each node that is intercepted leaves the table, so the rows are visited from the end.
      for (let row = table.nodes.length - 1; row >= 0; row--) {
        const node = table.nodes[row] as StateNode;
        if ((takesObjects || node instanceof RecordNode) && this.intercept(node) && ++count >= limit) return;
      }
      table.leftOver = table.nodes.length;
    }
  }

  private stopIntercepting(node: StateNode): void {
    if (!node.isIntercepted) return;
    if (node instanceof ObjectNode) this.deletes.remove(node);
    node.stopIntercepting();
  }

  private unlist(node: StateNode): void {
    const { table, scanIndex } = node;
    if (table !== undefined) {
      table.remove(node);
      if (table.nodes.length === 0) this.tables.delete(table.signature);
    } else if (scanIndex >= 0) {
      const last = this.loose.pop() as StateNode;
      if (last !== node) this.loose[scanIndex] = last;
      last.scanIndex = scanIndex;
      node.scanIndex = -1;
    }
  }
}
