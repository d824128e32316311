// Notices hidden data that a transaction shows by accident, as `{ ...seat }` does with a private hand. Only containers
// can be traced in this way. A copied string or number cannot.
import { entriesOf } from "../path.ts";
import { allRevealed } from "../reveal.ts";
import type { StateNode } from "./node.ts";
import { chainTo, describeChain, isReachable, type ReferenceTest, reachabilityThrough } from "./references.ts";

/** A reference from one container to another that a transaction has added or removed. */
export interface Reference {
  readonly parent: StateNode;
  readonly key: unknown;
  readonly child: StateNode;
  readonly isAdded: boolean;
}

/** The name of the `field.local()` that last held each object. Such an object has no node that could keep the name. */
export const LOCAL_KEYS = new WeakMap<object, unknown>();

const REVEAL = "pass it through reveal() to show it on purpose";

/** Says who sees the nodes, from either their old or their new contents. The links must be of the same moment. */
class Exposure {
  /** Whether every player sees a node. */
  readonly isPublic: (node: StateNode) => boolean;
  private readonly entriesIn: (node: StateNode) => Iterable<readonly [unknown, unknown]>;

  constructor(entriesIn: Exposure["entriesIn"]) {
    this.entriesIn = entriesIn;
    this.isPublic = reachabilityThrough(this.isOpen);
  }

  /** Whether a reference has no rule, so that everyone who sees the parent sees the child too. */
  readonly isOpen: ReferenceTest = (parent, child) => {
    const { shape } = parent;
    if (shape.filter !== undefined) return false;
    return !shape.hidesAnything || shape.element !== undefined || this.openKeys(parent, child).length > 0;
  };

  /** Whether at least some player can get the child by this reference. */
  readonly isSent: ReferenceTest = (parent, child) => {
    const { shape } = parent;
    if (!shape.hidesAnything || shape.element !== undefined) return true;
    return this.keysOf(parent, child).some((key) => shape.of(key).audience !== null);
  };

  /** Finds the parent through which an entry of a filtered collection reaches players without passing the filter. */
  bypassOf(node: StateNode): StateNode | undefined {
    const parents = [...node.parents()];
    if (!parents.some(isFilteredCollection)) return undefined;
    // A reference from inside the entry back to the entry is seen only by those who see the entry.
    const avoidsNode: ReferenceTest = (parent, child) => parent !== node && this.isSent(parent, child);
    return parents.find((one) => one !== node && this.isOpen(one, node) && chainTo(one, avoidsNode) !== undefined);
  }

  /** Writes the path at which `parent` shows `child` with no rule of its own. */
  pathThrough(parent: StateNode, child: StateNode): string {
    const chain = chainTo(parent, this.isOpen) ?? chainTo(parent, this.isSent);
    return describeChain(chain, this.openKeys(parent, child).slice(0, 1));
  }

  publicParentsOf(node: StateNode): StateNode[] {
    return [...node.parents()].filter((parent) => this.isOpen(parent, node) && this.isPublic(parent));
  }

  openKeys(parent: StateNode, child: StateNode): unknown[] {
    return this.keysOf(parent, child).filter((key) => parent.shape.of(key).audience === undefined);
  }

  private keysOf(parent: StateNode, child: StateNode): unknown[] {
    const keys: unknown[] = [];
    for (const [key, value] of this.entriesIn(parent)) if (value === child.container) keys.push(key);
    return keys;
  }
}

/**
 * Returns the message of the error for the first leak among a transaction's references, or undefined if there is none.
 * The nodes must be linked as the containers are now. `setLinked(false)` links them as they were before.
 */
export function findLeak(references: readonly Reference[], setLinked: (isLinked: boolean) => void): string | undefined {
  const suspects = references.filter(
    (reference) => reference.isAdded && (isCopiedField(reference) || isAliased(reference.child)),
  );
  if (suspects.length === 0) return undefined;
  const nodes = new Set(suspects.map(({ child }) => child));

  // What players could see before is no secret, so one `reveal` lasts for as long as the data stays in view.
  setLinked(false);
  const before = new Exposure((node) => node.entries());
  const attached = [...nodes].filter((node) => node.isAttached);
  const werePublic = new Set(attached.filter(before.isPublic));
  const wereBypassed = new Set(attached.filter((node) => !werePublic.has(node) && before.bypassOf(node)));
  setLinked(true);

  const now = new Exposure((node) => entriesOf(node.container));
  let revealed: ReadonlySet<object> | undefined;
  const unlessRevealed = (node: StateNode, leak: string | undefined): string | undefined => {
    if (leak === undefined) return undefined;
    revealed ??= allRevealed();
    return revealed.has(node.container) ? undefined : leak;
  };
  for (const node of nodes) {
    if (werePublic.has(node)) continue;
    const leak = now.isPublic(node) ? publishedLeak(node, now) : bypassLeak(node, wereBypassed.has(node), now);
    if (unlessRevealed(node, leak) !== undefined) return leak;
  }
  for (const reference of suspects) {
    const leak = werePublic.has(reference.child) ? stillPublicLeak(reference, now) : copiedFieldLeak(reference, now);
    if (unlessRevealed(reference.child, leak) !== undefined) return leak;
  }
  return undefined;
}

/** A frozen container counts as a constant, which can be both hidden and public. */
const isAliased = (node: StateNode): boolean => node.hasSeveralReferences && !Object.isFrozen(node.container);

const isFilteredCollection = (node: StateNode): boolean => node.shape.filter !== undefined && isReachable(node);

/** Whether a container has been copied along with the name of its hidden or local field, as a spread does. */
function isCopiedField({ key, child }: Reference): boolean {
  if (child.hiddenKey !== undefined) return child.hiddenKey === key;
  return !child.isAttached && !child.hasSeveralReferences && LOCAL_KEYS.get(child.container) === key;
}

/** A node that has become public leaks if it is still at a hidden path too. */
function publishedLeak(node: StateNode, now: Exposure): string | undefined {
  const hider = [...node.parents()].find(
    (parent) =>
      isReachable(parent) && (parent.shape.filter || hiddenKeyOf(parent, node) !== undefined || !now.isPublic(parent)),
  );
  if (hider === undefined) return undefined;
  const path = now.pathThrough(now.publicParentsOf(node)[0] as StateNode, node);
  return `${path} would show every player the hidden ${hiddenPathOf(hider, node)}. Leave it out, or ${REVEAL}`;
}

/** An entry of a filtered collection leaks through a field such as `target`, which the filter does not apply to. */
function bypassLeak(node: StateNode, wasBypassed: boolean, now: Exposure): string | undefined {
  const bypass = wasBypassed ? undefined : now.bypassOf(node);
  if (bypass === undefined) return undefined;
  const entry = hiddenPathOf([...node.parents()].find(isFilteredCollection) as StateNode, node);
  return `${now.pathThrough(bypass, node)} would show ${entry} to players from whom its collection hides it. Keep its id there, declare that field as field.hidden(), or ${REVEAL}`;
}

/** A copied field leaks even if its old place has gone, and even if only some players see the copy. */
function copiedFieldLeak(reference: Reference, now: Exposure): string | undefined {
  const { parent, key, child } = reference;
  if (!isCopiedField(reference) || parent.shape.of(key).audience !== undefined) return undefined;
  if (chainTo(parent, now.isSent) === undefined) return undefined;
  const audience = now.isPublic(parent) ? "every player" : "players";
  return `${now.pathThrough(parent, child)} would show ${audience} the hidden field ${key}. Leave it out, or ${REVEAL}`;
}

/**
 * Public data that is put into a hidden field stays public at its old path. That is meant if the field refers to a
 * public object, as a secret vote does. It is a mistake for a collection, which would be filled in everyone's sight,
 * and for an object that a spread has copied from a public field of the same name.
 */
function stillPublicLeak({ parent, key, child }: Reference, now: Exposure): string | undefined {
  if (parent.shape.of(key).audience === undefined || child.hiddenKey !== undefined) return undefined;
  const holders = now.publicParentsOf(child);
  if (holders[0] === undefined || !isReachable(parent)) return undefined;
  if (child.kind === "o" && !holders.every((holder) => now.openKeys(holder, child).includes(key))) return undefined;
  return `${now.pathThrough(holders[0], child)} would show every player the hidden ${hiddenPathOf(parent, child)}. Assign a copy, or ${REVEAL}`;
}

/** Returns the name of a hidden field in which `parent` holds `child`, if it has one. */
function hiddenKeyOf({ shape, container }: StateNode, child: StateNode): string | undefined {
  for (const [key, { audience }] of shape.fields)
    if (audience !== undefined && Reflect.get(container, key) === child.container) return key;
  return undefined;
}

function hiddenPathOf(parent: StateNode, child: StateNode): string {
  const chain = chainTo(parent) ?? [];
  const key = hiddenKeyOf(parent, child);
  return key === undefined ? describeChain([...chain, child]) : describeChain(chain, [key]);
}
