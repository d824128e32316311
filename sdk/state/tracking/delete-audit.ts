import type { ObjectNode } from "./object-node.ts";

/** How many intercepted objects each tick checks for deleted fields. */
const AUDITED_PER_TICK = 250;
/** At most this many lists of keys are remembered, because players can choose the keys of objects. */
const MAX_KEY_LISTS = 1000;

const textOf = (keys: readonly string[]): string => JSON.stringify(keys);

/**
 * Finds the fields that have been deleted from intercepted objects. No accessor hears a `delete`, so there are four
 * defences:
 *
 * - Objects are not intercepted if the game has ever deleted a field from an object with the same keys.
 * - If such objects have been intercepted already, all of them are checked in every scan.
 * - An object is checked when a transaction has read or written it, or has got it from a Map or a Set.
 * - Each tick checks some of the other objects, in turn.
 */
export class DeleteAudit {
  /** Set when the next scan has to check every intercepted object. */
  private isFullAuditDue = false;
  /** The intercepted objects, grouped by their keys. */
  private readonly groups = new Map<string, Set<ObjectNode>>();
  /** The lists of keys from which the game has deleted one. */
  private readonly deletedFrom = new Set<string>();
  private turn: Iterator<ObjectNode> | undefined;
  private lastKeys: readonly string[] = [];
  private lastText = textOf([]);

  get isEmpty(): boolean {
    return this.groups.size === 0;
  }

  allows(keys: readonly string[]): boolean {
    return !this.deletedFrom.has(this.textOf(keys));
  }

  add(node: ObjectNode): void {
    const text = this.textOf(node.keys);
    const group = this.groups.get(text) ?? new Set();
    this.groups.set(text, group.add(node));
  }

  remove(node: ObjectNode): void {
    const text = this.textOf(node.keys);
    const group = this.groups.get(text);
    group?.delete(node);
    if (group?.size === 0) this.groups.delete(text);
  }

  requestFull(): void {
    this.isFullAuditDue = true;
  }

  onFieldDeleted(keys: readonly string[]): void {
    const text = this.textOf(keys);
    if (this.deletedFrom.size < MAX_KEY_LISTS || this.groups.has(text)) this.deletedFrom.add(text);
  }

  /** Touches the objects that lack a field, among those that every scan has to check. */
  touchSuspects(): void {
    if (this.isFullAuditDue || this.deletedFrom.size > 0) {
      for (const [text, group] of this.groups) {
        if (!this.isFullAuditDue && !this.deletedFrom.has(text)) continue;
        for (const node of group) if (node.lacksField()) node.touch();
      }
    }
    this.isFullAuditDue = false;
  }

  /** Checks the next few objects. Returns one that has lost a field without any scan having noticed. */
  checkNext(): ObjectNode | undefined {
    this.turn ??= this.all();
    for (let count = 0; count < AUDITED_PER_TICK; count++) {
      const { done, value: node } = this.turn.next();
      if (done) {
        this.turn = undefined;
        break;
      }
      if (node.isTouched || !node.lacksField()) continue;
      this.isFullAuditDue = true;
      return node;
    }
    return undefined;
  }

  private *all(): Generator<ObjectNode> {
    for (const group of this.groups.values()) yield* group;
  }

  /** Nodes share their lists of keys, and come in long runs with the same list, so the last text is cached. */
  private textOf(keys: readonly string[]): string {
    if (keys !== this.lastKeys) this.lastText = textOf(keys);
    this.lastKeys = keys;
    return this.lastText;
  }
}
