import type { Baseline } from "./baseline.ts";
import type { Baselines } from "./baselines.ts";
import { type FieldRule, rulesOf, type Visibility } from "./visibility.ts";

/** A node whose rules run in each round. */
interface Polled {
  /** The node's baseline in the public encoder, or undefined if the node itself is private. */
  readonly shared: Baseline | undefined;
  /** The node's baseline in the private encoder. A public node has none until the player first sees a private entry. */
  own: Baseline | undefined;
  readonly rules: readonly FieldRule[];
  /** The node's container. It is kept here so that a round need not visit the node. */
  readonly container: object;
}

/**
 * Runs one player's visibility rules in each round, and keeps the player's overlays in step with the public nodes. This
 * happens even in a room where nothing changes, so the nodes are kept in a flat list and a round allocates nothing.
 */
export class RulePoller {
  private readonly baselines: Baselines;
  private readonly visibility: Visibility;
  private polled: Polled[] = [];
  /** The public baselines that `polled` was made from. */
  private shared: Baselines | undefined;
  /** The sum of both encoders' `ruledVersion` when `polled` was made. */
  private version = 0;

  constructor(baselines: Baselines, visibility: Visibility) {
    this.baselines = baselines;
    this.visibility = visibility;
  }

  poll(shared: Baselines): void {
    const { baselines, visibility } = this;
    if (shared !== this.shared || this.version !== shared.ruledVersion + baselines.ruledVersion) this.follow(shared);
    for (const polled of this.polled) {
      const { own, rules, container } = polled;
      if (own !== undefined) visibility.poll(own, rules, container);
      // A node with no field rules is a filtered collection, which always has an overlay.
      else if (rules.length === 0 || visibility.allowsAny(rules, container))
        polled.own = baselines.addOverlay(polled.shared as Baseline);
    }
  }

  /** Removes or rebinds the overlays whose public baselines were removed or rebound, and makes the list again. */
  private follow(shared: Baselines): void {
    const { baselines } = this;
    for (const overlay of baselines.overlays.values()) {
      const node = shared.slots[overlay.id]?.node;
      if (node === undefined) baselines.removeOverlay(overlay);
      else if (node !== overlay.node) baselines.rebind(overlay, node);
    }
    this.polled = [
      ...Array.from(shared.ruled, (baseline) => toPolled(baseline, baseline, baselines.overlays.get(baseline.id))),
      ...Array.from(baselines.ruled, (baseline) => toPolled(baseline, undefined, baseline)),
    ];
    this.shared = shared;
    this.version = shared.ruledVersion + baselines.ruledVersion;
  }
}

function toPolled({ node }: Baseline, shared: Baseline | undefined, own: Baseline | undefined): Polled {
  return { shared, own, rules: rulesOf(node.shape), container: node.container };
}
