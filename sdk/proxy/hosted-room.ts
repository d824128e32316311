import { MAX_PORT, type Message } from "../../protocol/message.ts";
import { MemoryBudget } from "../connection/fairness/memory-budget.ts";
import { SERVER_LIMITS } from "../core/limits.ts";
import type { PlayerStream } from "../server/admission/player-stream.ts";
import { Sessions } from "../server/admission/sessions.ts";
import { compileGame } from "../server/compile-game.ts";
import { createContext, type ServerContext } from "../server/context.ts";
import type { LiveChannel } from "../server/messaging/live-channel.ts";
import { removalOf, resetOf } from "../server/messaging/scene-removal.ts";
import { LivePlayer } from "../server/players/live-player.ts";
import { PlayerLink } from "../server/players/player-link.ts";
import { LiveRoom } from "../server/rooms/live-room.ts";
import type { ListenerContext } from "../transport/listener-context.ts";

const nothing = (): void => {};

/** A gathered link's audiences and their stored messages: a room like any game's, whose rules are elsewhere. */
export class HostedRoom {
  readonly room: LiveRoom;
  private readonly context: ServerContext;

  constructor(context: ListenerContext) {
    this.context = createContext(
      { ...context, limits: { ...SERVER_LIMITS, ...context.limits } },
      compileGame({ name: "stage" }),
    );
    // Nobody is ever away here, and a new stage must leave nothing in the listener's memory budget.
    const sessions = new Sessions({ ...this.context, memory: new MemoryBudget(context.clock, 0) });
    this.room = new LiveRoom(this.context, "", {
      sessions,
      matchOf: nothing,
      occupied: nothing,
      emptied: nothing,
      left: nothing,
      track: nothing,
    });
  }

  /** The player gets what is stored for everyone. */
  add(line: PlayerStream): LivePlayer {
    const player = new LivePlayer(this.context, this.room, new PlayerLink(this.context, line), {
      id: 0,
      name: "",
      data: undefined,
    });
    this.room.join(player);
    return player;
  }

  channel(id: number): LiveChannel {
    if (id < 1 || id > MAX_PORT) throw new RangeError(`a channel's id runs from 1 to ${MAX_PORT}, but is ${id}`);
    return this.room.channels.restore({ id, name: `${id}`, isEverywhere: false });
  }

  /** Takes all that is stored out of the players' scenes. A second `olleh`, which would do that, is not allowed. */
  clear(): void {
    const { game, encoder } = this.context;
    for (const player of this.room.players) {
      const undoing = new Map<string, Message | undefined>();
      for (const audience of [this.room, ...player.channels, player]) {
        for (const { key } of audience.scene.stored.entries) {
          const reset = resetOf(key);
          undoing.set(`${key.family} ${reset === undefined ? key.id : key.aspect}`, reset ?? removalOf(game, key));
        }
      }
      for (const message of undoing.values()) if (message !== undefined) player.sendOutgoing(encoder.pack(message));
    }
  }
}
