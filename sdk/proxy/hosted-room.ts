import { MAX_PORT, type Message } from "../../protocol/message.ts";
import { MemoryBudget } from "../connection/fairness/memory-budget.ts";
import { SERVER_LIMITS } from "../core/limits.ts";
import type { PlayerStream } from "../server/admission/player-stream.ts";
import { ResumableSessions } from "../server/admission/resumable-sessions.ts";
import { compileGame } from "../server/compile-game.ts";
import { createContext, type ServerContext } from "../server/context.ts";
import type { LiveChannel } from "../server/messaging/live-channel.ts";
import { removalOf, resetOf } from "../server/messaging/scene-removal.ts";
import { LivePlayer } from "../server/players/live-player.ts";
import { PlayerLink } from "../server/players/player-link.ts";
import { LiveRoom } from "../server/rooms/live-room.ts";
import type { ListenerContext } from "../transport/listener-context.ts";

const nothing = (): void => {};

/**
 * The room of a `Multiplexer`'s players. A host has to keep the channels, and store the scene for players who join
 * later (ROUTE-11, ROUTE-12). A game's `LiveRoom` already does both, so this class runs one with an empty game.
 */
export class HostedRoom {
  readonly room: LiveRoom;
  private readonly context: ServerContext;

  constructor(context: ListenerContext) {
    this.context = createContext(
      { ...context, limits: { ...SERVER_LIMITS, ...context.limits } },
      compileGame({ name: "hosted" }),
    );
    // No player is ever away here. `ResumableSessions` registers itself with a memory budget and never unregisters, so
    // it gets a throwaway budget. Otherwise each restart of the program would leave an entry in the listener's budget.
    const sessions = new ResumableSessions({ ...this.context, memory: new MemoryBudget(context.clock, 0) });
    this.room = new LiveRoom(this.context, "", {
      sessions,
      matchOf: nothing,
      onListingChanged: nothing,
      onOccupied: nothing,
      onEmptied: nothing,
      onRemoved: nothing,
    });
  }

  /** Makes a player in the room, and sends it the scene that is stored for everyone. */
  add(stream: PlayerStream): LivePlayer {
    const player = new LivePlayer(this.context, this.room, new PlayerLink(this.context, stream), {
      id: 0,
      name: "",
      data: undefined,
    });
    this.room.join(player);
    return player;
  }

  /** Returns the channel with this id, and creates it if necessary. Throws a `RangeError` for an impossible id. */
  channel(id: number): LiveChannel {
    if (id < 1 || id > MAX_PORT) throw new RangeError(`a channel's id runs from 1 to ${MAX_PORT}, but is ${id}`);
    return this.room.channels.restore({ id, name: `${id}`, isEverywhere: false });
  }

  /**
   * Empties every player's scene by sending removals. A new `olleh` would do the same, but a connection has only one.
   */
  clear(): void {
    const { game, encoder } = this.context;
    for (const player of this.room.players) {
      const removals = new Map<string, Message | undefined>();
      for (const audience of [this.room, ...player.channels, player]) {
        for (const { key } of audience.scene.stored.entries) {
          const reset = resetOf(key);
          removals.set(`${key.family} ${reset === undefined ? key.id : key.aspect}`, reset ?? removalOf(game, key));
        }
      }
      for (const message of removals.values()) if (message !== undefined) player.sendOutgoing(encoder.pack(message));
    }
  }
}
