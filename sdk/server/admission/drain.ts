import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import { checkOptions } from "../../core/options.ts";
import type { Admission } from "../../transport/admission.ts";
import type { ServerContext } from "../context.ts";
import type { RoomRegistry } from "../rooms/room-registry.ts";
import type { DrainOptions } from "./drain-types.ts";

/** How often a draining server counts its players. */
const CHECK_MS = 100;

export const DRAINING = "the server is about to stop, and takes no new players";

/** Implements `server.drain`, and tells admission whom a draining server refuses. @internal */
export class Drain {
  hasBegun = false;
  private readonly context: ServerContext;
  private readonly roomRegistry: RoomRegistry;

  constructor(context: ServerContext, roomRegistry: RoomRegistry) {
    this.context = context;
    this.roomRegistry = roomRegistry;
  }

  async run(options: DrainOptions = {}): Promise<number> {
    const { clock, groupCommit, work, log } = this.context;
    checkOptions("drain", options, { timeoutMs: true });
    const { timeoutMs = Number.POSITIVE_INFINITY } = options;
    if (typeof timeoutMs !== "number" || !(timeoutMs >= 0))
      throw invalidArgument(`timeoutMs must be a number of at least 0, but is ${describeValue(timeoutMs)}`);
    const deadline = clock.now() + timeoutMs;
    if (!this.hasBegun && !work.isStopping) {
      this.hasBegun = true;
      log({ level: "info", message: `the server is draining; players: ${this.playing}` });
      // An unreachable Redis must not hold up the deadline.
      void groupCommit?.store.retire?.();
    }
    for (;;) {
      // The next player of an empty room then loads it on another node.
      if (this.hasOtherNodes && !work.isStopping) this.roomRegistry.unloadIdleRooms();
      const { playing } = this;
      const leftMs = deadline - clock.now();
      if (playing === 0 || leftMs <= 0 || work.isStopping) return playing;
      await new Promise<void>((resolve) => clock.after(Math.min(CHECK_MS, leftMs), resolve));
    }
  }

  /**
   * Whether a client is refused unless it has a player or a seat already. A room exists on only one node of a cluster,
   * so a refusal there would leave the client nowhere to go.
   */
  get refusesNewPlayers(): boolean {
    return this.hasBegun && !this.hasOtherNodes;
  }

  /** Whether a client is refused before its room is created or loaded. A queue and its matches still open. */
  refusesToOpen({ room }: Admission): boolean {
    const { roomRegistry } = this;
    return this.refusesNewPlayers && !roomRegistry.isMadeByQueues(room) && !roomRegistry.rooms.has(room);
  }

  /** Whether the cluster has a node that is neither draining nor stopping. */
  private get hasOtherNodes(): boolean {
    return (this.context.groupCommit?.store.addresses?.length ?? 0) > 0;
  }

  /** The players, connected or away. Those in a queue do not count, since they could wait for a partner for ever. */
  private get playing(): number {
    const { roomRegistry } = this;
    let count = 0;
    for (const { name, context, players } of roomRegistry.rooms.values()) {
      if (context === roomRegistry.gameContextOf(name)) count += players.size;
    }
    return count;
  }
}
