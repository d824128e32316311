// Joins a device to its disk, its peers and its viewer.
import { randomBytes, randomInt } from "node:crypto";
import {
  defineGame,
  field,
  type Game,
  type Listener,
  type Log,
  openPeers,
  type Peers,
  type PeersOptions,
  type Room,
  serve,
} from "zstar";
import { BEAT_MS } from "./net/presence.ts";
import { createSaved, type Saved } from "./saved.ts";
import { Session } from "./session.ts";

export { isName, NAME_RULE } from "./words.ts";

export interface MudOptions extends Pick<PeersOptions, "host" | "port" | "seeds" | "discover" | "secret"> {
  /** Needed for a new character. A stored one is renamed. */
  readonly name?: string;
  readonly data: string;
  readonly log: Log;
  print(line: string): void;
}

export interface Mud extends Listener {
  readonly peers: Peers;
  /** Resolves when the player has typed `quit`, or it is closed. */
  readonly closed: Promise<undefined>;
  /** Greets the player, and starts to beat. */
  begin(): Promise<void>;
  /** Resolves when its result is stored and printed. */
  type(line: string): Promise<void>;
  /** Resolves when no purchase, fight or join is under way. */
  idle(): Promise<void>;
}

interface State {
  saved: Saved | null;
}

const KEYS: Readonly<Record<string, readonly string[]>> = {
  "generic.turn.x": ["west", "", "east"],
  "generic.thrust": ["south", "", "north"],
  "generic.fire": ["fight", "fight", "fight"],
};
const PORT_TRIES = 20;

/** The viewer's side. Whoever connects is the device's one player. The room's state is also how the device is stored. */
function viewerGame(type: (line: string) => Promise<void>): Game<State> {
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
    // Async, since each event is a transaction of its own.
    onControl: async (_room, _player, name, value) => type(KEYS[name]?.[value + 1] ?? ""),
    on: { chatMSG: async (_room, player, text, channel) => (channel === 0 ? type(text) : player.say(text, channel)) },
  });
}

export async function startMud(options: MudOptions): Promise<Mud> {
  // The viewer's TCP port and the peers' UDP port have one number, and a free one of the first can be taken for the second.
  for (let tries = 1; ; tries++) {
    try {
      return await open(options);
    } catch (error) {
      if (options.port !== 0 || (error as { code?: string }).code !== "EADDRINUSE" || tries === PORT_TRIES) throw error;
    }
  }
}

async function open({ name, data, log, print, ...network }: MudOptions): Promise<Mud> {
  let session: Session | undefined;
  const type = async (line: string): Promise<void> => session?.run((device) => device.type(line));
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
      onMessages: (messages, from) => session?.isFree && void session.run((device) => device.receive(messages, from)),
      onTrouble: (cause, address) => print(`The peer at ${address} is ignored, since ${cause}.`),
    });
    let [beating, quit]: [NodeJS.Timeout | undefined, (value: undefined) => void] = [undefined, () => {}];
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
        session = new Session(room, peers, { log, print, quit: () => quit(undefined) });
        beating = setInterval(() => session?.isFree && session.run((device) => device.tick()), BEAT_MS);
        await session.run((device) => device.start());
      },
      idle: async () => session?.idle(),
      async close(reason) {
        const last = session;
        clearInterval(beating);
        session = undefined;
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
