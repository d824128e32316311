// Notices hidden data that a transaction has made public by accident, as `{ ...seat }` does with a private hand. Only
// containers can be traced in this way. A copied string or number cannot.
import { entriesOf } from "../path.ts";
import { allRevealed } from "../reveal.ts";
import type { StateNode } from "./node.ts";
import { chainTo, describeChain, isReachable, type ReferenceTest, reachabilityThrough } from "./references.ts";

/** Makes a test for references that every player sees. `entriesIn` reads either a parent's old or its new contents. */
const publicIn =
  (entriesIn: (node: StateNode) => Iterable<readonly [unknown, unknown]>): ReferenceTest =>
  (parent, child) => {
    const { shape } = parent;
    if (shape.filter !== undefined) return false;
    if (!shape.hidesAnything || shape.element !== undefined) return true;
    for (const [key, value] of entriesIn(parent))
      if (value === child.container && shape.of(key).audience === undefined) return true;
    return false;
  };

const wasPublicReference = publicIn((node) => node.entries());
const isPublicReference = publicIn((node) => entriesOf(node.container));

/** Makes a test for whether every player saw a node before the transaction. The references must be as they were then. */
export function wasPublicTest(): (node: StateNode) => boolean {
  const wasPublic = reachabilityThrough(wasPublicReference);
  return (node) => node.isAttached && wasPublic(node);
}

/**
 * Checks nodes that were not public before the transaction. One leaks if it is public now and is still at a hidden
 * path, or if it maps to true, which says that it has been copied along with the name of its hidden field. Returns the
 * message of the error for the first leak, or undefined if there is none.
 */
export function findLeak(suspects: ReadonlyMap<StateNode, boolean>): string | undefined {
  const isPublic = reachabilityThrough(isPublicReference);
  let allowed: ReadonlySet<object> | undefined;
  for (const [node, isCopiedField] of suspects) {
    if (!isPublic(node)) continue;
    const hider = [...node.parents()].find(
      (parent) =>
        isReachable(parent) && (parent.shape.filter || hiddenKeyOf(parent, node) !== undefined || !isPublic(parent)),
    );
    if (hider === undefined && !isCopiedField) continue;
    allowed ??= allRevealed();
    if (allowed.has(node.container)) continue;
    const hidden = hider === undefined ? `field ${node.hiddenKey}` : hiddenPathOf(hider, node);
    return `${describeChain(chainTo(node, isPublicReference))} would show every player the hidden ${hidden}. Leave it out, or pass it through reveal() to show it on purpose`;
  }
  return undefined;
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
