import { direct } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { type DeltaEncoder, NO_BUDGET } from "../../state/encoding/delta-encoder.ts";
import { PIECE_BYTES } from "../../state/encoding/patch-writer.ts";
import type { Sum } from "../../state/encoding/sum-cursor.ts";
import type { ServerContext } from "../context.ts";

/** A player is sent a checksum (`stateSum`) at most this often. */
export const SUM_MS = 1000;

const NO_PATCH: readonly Outgoing[] = [];

/**
 * What the latest flush of the `Replicator` offers to all of a room's players. Its messages are encoded once and shared.
 * Most flushes of a quiet room send nothing, so one object serves all flushes and makes its messages on demand.
 */
export class Round {
  /** Encodes the changes that every player may see. */
  readonly sharedEncoder: DeltaEncoder;
  /** The changes that every player may see. */
  patch = NO_PATCH;
  /** A checksum of a part of the public state. Most rounds have none. */
  sum: Sum | undefined;
  /** The clock's time at the last round that was due a checksum. */
  summedAt = 0;
  private readonly context: ServerContext;
  private time = 0;
  private cachedEnd: Outgoing | undefined;
  /** The encoded snapshot, which is reused for everyone who joins before the next change. */
  private cachedSnapshot: Outgoing[] | undefined;

  constructor(context: ServerContext, sharedEncoder: DeltaEncoder) {
    this.context = context;
    this.sharedEncoder = sharedEncoder;
  }

  /** The `stateEnd` that closes this round's patch or snapshot. */
  get end(): Outgoing {
    this.cachedEnd ??= this.context.encoder.wrap(direct("stateEnd", "d", [this.time]));
    return this.cachedEnd;
  }

  /** Starts the next round, with an empty patch. */
  begin(time: number): void {
    this.time = time;
    this.patch = NO_PATCH;
    this.sum = undefined;
    this.cachedEnd = undefined;
  }

  /** Encodes the public changes, in messages of at most about `pieceBytes`. */
  encode(pieceBytes: number): void {
    const { encoder, clock } = this.context;
    const messages = this.sharedEncoder.patch({ nodes: NO_BUDGET.nodes, pieceBytes });
    if (messages.length === 0) return;
    this.patch = messages.map((message) => encoder.wrap(message));
    this.cachedSnapshot = undefined;
    const now = clock.now();
    if (now - this.summedAt < SUM_MS) return;
    this.summedAt = now;
    this.sum = this.sharedEncoder.nextSum();
  }

  /** Returns all of the public state. */
  snapshot(): readonly Outgoing[] {
    const { encoder } = this.context;
    this.cachedSnapshot ??= this.sharedEncoder.snapshot(PIECE_BYTES).map((message) => encoder.wrap(message));
    return this.cachedSnapshot;
  }
}
