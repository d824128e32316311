// Decides which entries of a node belong in an encoder's baseline, and notices when the rules change their answers.
import type { FieldShape, Visibility as Rule } from "../shape.ts";
import type { Baseline } from "./baseline.ts";
import { FilteredView, type ViewFilter } from "./view-filter.ts";

/** A baseline, or a node that has none yet. */
export type Subject = Pick<Baseline, "node" | "isOverlay"> & { readonly view?: FilteredView | undefined };

/** What the clients of one encoder may see. Without a view filter, that is only what is public. */
export class Visibility {
  private readonly viewFilter: ViewFilter | undefined;

  constructor(viewFilter: ViewFilter | undefined) {
    this.viewFilter = viewFilter;
  }

  /** Tells whether an entry that exists belongs in a baseline. An overlay leaves out the public entries. */
  sees({ node, isOverlay, view }: Subject, key: unknown): boolean {
    const { viewFilter } = this;
    const { shape } = node;
    if (shape.filter !== undefined) return view?.has(key) ?? viewFilter?.passes(shape.filter, node.get(key)) ?? false;
    const { audience } = shape.of(key);
    if (audience === undefined) return !isOverlay;
    return audience !== null && (viewFilter?.allows(audience, node.container) ?? false);
  }

  /** Lists the keys or indexes that belong in a baseline, in the node's order. */
  keysOf(subject: Subject): unknown[] {
    const { node, view } = subject;
    if (view !== undefined) return view.entries.map(({ key }) => key);
    const keys: unknown[] = [];
    if (node.shape.filter !== undefined && this.viewFilter === undefined) return keys;
    for (const [key] of node.entries()) if (this.sees(subject, key)) keys.push(key);
    return keys;
  }

  /** Gives a private encoder's baseline of a filtered collection its view, unless it has one. */
  openView(baseline: Baseline): void {
    const { viewFilter } = this;
    if (viewFilter !== undefined && baseline.node.shape.filter !== undefined)
      baseline.view ??= new FilteredView(viewFilter, baseline.node);
  }

  /** Tells whether any of an object's rules lets the player see its field. */
  allowsAny(rules: readonly FieldRule[], container: object): boolean {
    for (const { rule } of rules) if (this.viewFilter?.allows(rule, container)) return true;
    return false;
  }

  /** Runs a node's rules again, and marks the entries that have become visible or hidden as changed. */
  poll(baseline: Baseline, rules: readonly FieldRule[], container: object): void {
    const { view } = baseline;
    if (view !== undefined) {
      const keys = view.update();
      if (keys === undefined) return;
      for (const key of keys) baseline.markMoved(key);
      baseline.markPending(true);
    }
    for (const { name, rule } of rules) {
      const isAllowed = (this.viewFilter as ViewFilter).allows(rule, container);
      if (isAllowed !== baseline.holds(name) && baseline.node.has(name)) baseline.markMoved(name);
    }
  }
}

/** A field that has a `visibleTo` rule. */
export interface FieldRule {
  readonly name: string;
  readonly rule: Rule;
}

const RULES = new WeakMap<FieldShape, readonly FieldRule[]>();

export function rulesOf(shape: FieldShape): readonly FieldRule[] {
  let rules = RULES.get(shape);
  if (rules === undefined) {
    rules = shape.ruledFields.map((name) => ({ name, rule: shape.of(name).audience as Rule }));
    RULES.set(shape, rules);
  }
  return rules;
}
