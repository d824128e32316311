import type { Player } from "../../core/api/room.ts";
import { CollectionIndexes } from "../../state/encoding/collection-index.ts";
import { ViewFilter } from "../../state/encoding/view-filter.ts";
import type { FieldShape } from "../../state/shape.ts";

/** Applies a shape's visibility rules for one player, or with no player for what everyone sees. */
export class Sight {
  private readonly filter: ViewFilter | undefined;

  constructor(player: Player | undefined) {
    // A rule that throws hides its value. Replication reports that error, so it is not reported again here.
    this.filter = player && new ViewFilter(player, new CollectionIndexes(), () => {});
  }

  /** Whether somebody who sees a container that has this shape also sees one of its entries. */
  sees(shape: FieldShape, container: object, key: unknown, value: unknown): boolean {
    const { filter } = this;
    if (shape.filter !== undefined) return filter?.passes(shape.filter, value) === true;
    const { audience } = shape.of(key);
    return audience === undefined || (audience !== null && filter?.allows(audience, container) === true);
  }
}
