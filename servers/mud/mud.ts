// Starts the MUD for `zstar mud`: it connects a `Device` to its store, to its peers and to the viewer. The game itself
// starts in device.ts.
import { randomBytes, randomInt } from "node:crypto";
import {
  defineGame,
  field,
  type Listener,
  type Log,
  openPeers,
  type Peers,
  type PeersOptions,
  type Room,
  serve,
} from "zstar";
import { DeviceRunner } from "./device-runner.ts";
import { BEAT_MS } from "./net/presence.ts";
import { createSaved, type Saved } from "./saved.ts";

export { isName, NAME_RULE } from "./words.ts";

export interface MudOptions extends Pick<PeersOptions, "host" | "port" | "seeds" | "discover" | "secret"> {
  /** The character's name. A new character needs one, and a stored character is renamed by it. */
  readonly name?: string;
  /** The folder of the store. */
  readonly data: string;
  readonly log: Log;
  print(line: string): void;
}

/** A running MUD. Its `url` and `port` are those of the viewer's server. */
export interface Mud extends Listener {
  readonly peers: Peers;
  /** Resolves when the player has typed `quit`, or the MUD has been closed. */
  readonly closed: Promise<undefined>;
  /** Greets the player, and starts the heartbeat. */
  begin(): Promise<void>;
  /** Runs one line of the player's input. Resolves when the result is stored and printed. */
  type(line: string): Promise<void>;
  /** Resolves when no purchase, fight or join is under way. */
  idle(): Promise<void>;
}

interface State {
  saved: Saved | null;
}

/** The command for each of the viewer's controls, at the values -1, 0 and 1. */
const KEYS: Readonly<Record<string, readonly string[]>> = {
  "generic.turn.x": ["west", "", "east"],
  "generic.thrust": ["south", "", "north"],
  "generic.fire": ["fight", "fight", "fight"],
};
const PORT_TRIES = 20;

/**
 * The local game that the viewer connects to. Whoever connects acts as the device's one player. The device's saved data
 * lives in the room's state, which is how the SDK's store keeps it.
 */
function viewerGame(type: (line: string) => Promise<void>) {
  return defineGame<State, Record<never, never>, unknown>({
    name: "mud",
    state: () => ({ saved: null }),
    shape: { saved: field.hidden() },
    login: () => ({ room: "main" }),
    controls: {
      "generic.turn.x": { description: "west/east", min: -1, max: 1 },
      "generic.thrust": { description: "south/north", min: -1, max: 1 },
      "generic.fire": { description: "fight" },
    },
    onJoin: (_room, player) => player.chat("What you type into the chat is a command. Try help."),
    // These hooks are async so that they are not transactions themselves. `DeviceRunner` starts a transaction for each
    // event.
    onControl: async (_room, _player, name, value) => type(KEYS[name]?.[value + 1] ?? ""),
    on: { chatMSG: async (_room, player, text, channel) => (channel === 0 ? type(text) : player.say(text, channel)) },
  });
}

/** Opens the store and the ports. The game starts when the caller calls `begin`. */
export async function startMud(options: MudOptions): Promise<Mud> {
  // The viewer's TCP port and the peers' UDP port have the same number. With port 0, the system picks a free TCP port
  // whose number can be in use for UDP, so this tries again.
  for (let tries = 1; ; tries++) {
    try {
      return await open(options);
    } catch (error) {
      if (options.port !== 0 || (error as { code?: string }).code !== "EADDRINUSE" || tries === PORT_TRIES) throw error;
    }
  }
}

async function open({ name, data, log, print, ...network }: MudOptions): Promise<Mud> {
  let runner: DeviceRunner | undefined;
  const type = async (line: string): Promise<void> => runner?.run((device) => device.type(line));
  const server = await serve(viewerGame(type), {
    port: network.port,
    udp: false,
    data,
    log,
    limits: { messageBytes: 65_536 },
  });
  try {
    const room = (await server.open("main")) as Room<State>;
    if (name === undefined && room.state.saved === null)
      throw new Error(`${data} holds no character yet; name one with --name`);
    const peers = await openPeers({
      ...network,
      port: server.port,
      onMessages(messages, from) {
        if (runner?.hasCapacity) void runner.run((device) => device.receive(messages, from));
      },
      onTrouble: (cause, address) => print(`The peer at ${address} is ignored, since ${cause}.`),
    });
    let beating: NodeJS.Timeout | undefined;
    let quit: (value: undefined) => void = () => {};
    const closed = new Promise<undefined>((resolve) => {
      quit = resolve;
    });
    return {
      url: server.url,
      port: server.port,
      peers,
      closed,
      type,
      async begin() {
        await room.transaction(() => {
          room.state.saved ??= createSaved(randomBytes(8).toString("hex"), name as string, {
            seed: randomInt(2 ** 32),
          });
          room.state.saved.name = name ?? room.state.saved.name;
        });
        runner = new DeviceRunner(room, peers, { log, print, quit: () => quit(undefined) });
        beating = setInterval(() => {
          if (runner?.hasCapacity) void runner.run((device) => device.tick());
        }, BEAT_MS);
        await runner.run((device) => device.start());
      },
      idle: async () => runner?.idle(),
      async close(reason) {
        const last = runner;
        clearInterval(beating);
        runner = undefined;
        await last?.run((device) => device.stop());
        await Promise.all([peers.close(), server.close(reason)]);
        quit(undefined);
      },
    };
  } catch (error) {
    await server.close();
    throw error;
  }
}
