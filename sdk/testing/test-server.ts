import type { Message } from "../../protocol/message.ts";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { Client, JoinOptions } from "../client/client.ts";
import { type Dial, openClient } from "../client/connect.ts";
import type { ServerLimits } from "../limits.ts";
import type { ClientEventName, NoMessages, ValuesOf } from "../messages.ts";
import type { Game } from "../server/game.ts";
import { GameHost } from "../server/game-host.ts";
import type { Log } from "../server/log.ts";
import { type Rooms, roomsOf } from "../server/rooms.ts";
import { FakeClock } from "./fake-clock.ts";
import { MemoryCarrier } from "./memory-carrier.ts";

/** Options of {@link createTestServer}. */
export interface TestServerOptions {
  /** The time at the start, as `Date.now` would give it. The start of the year 2000, in UTC, by default. */
  now?: number;
  /** Changes to the default limits. */
  limits?: Partial<ServerLimits>;
  /** Takes the log. Without it, what the game throws makes the test server's next promise reject. */
  log?: Log;
}

/** A client that remembers what it got, on a link that a test can disturb. */
export interface TestClient<Messages extends Declarations = NoMessages> extends Client<Messages> {
  /** Every message since `olleh`. A test can empty it. */
  readonly received: Message[];
  /** The values of the messages in `received` that have one name. */
  valuesOf<Name extends ClientEventName<Messages>>(name: Name): ValuesOf<Messages, Name>[];
  /** Stops reading, as a frozen program does. */
  stall(): void;
  /** Reads again. */
  unstall(): void;
  /** Breaks the link, with no `bye`. */
  drop(): void;
}

/** A game in memory. Nothing happens to it but during the test's `await`s. */
export interface TestServer<State = unknown, Messages extends Declarations = NoMessages, Data = unknown>
  extends Rooms<State, Messages, Data> {
  /** Connects a client, and resolves once it has the scene and all that `onJoin` sent. Rejects if it is refused. */
  join(options?: JoinOptions): Promise<TestClient<Messages>>;
  /** Lets every message in flight be handled, with no time passing. */
  settle(): Promise<void>;
  /** Moves the clock, running ticks and timers in order and settling after each. */
  advance(milliseconds: number): Promise<void>;
  /** Says `bye` to every player and closes every room. */
  close(reason?: string): Promise<void>;
}

/** Starts a game with no sockets and no real timers. */
export function createTestServer<State, Messages extends Declarations, Data>(
  game: Game<State, Messages, Data>,
  options: TestServerOptions = {},
): TestServer<State, Messages, Data> {
  const clock = new FakeClock(options.now ?? Date.UTC(2000, 0));
  const thrown: unknown[] = [];
  const log: Log = options.log ?? ((entry) => entry.level === "error" && thrown.push(entry.error));
  const host = new GameHost(game, clock, log, options.limits);

  async function advance(milliseconds: number): Promise<void> {
    await clock.advance(milliseconds);
    if (thrown.length > 0) throw thrown.splice(0)[0];
  }

  async function join(joinOptions: JoinOptions = {}): Promise<TestClient<Messages>> {
    const [near, far] = MemoryCarrier.pair();
    const dial: Dial = async ({ encoding }, _options, onOpen) => {
      host.accept(far, { encoding, deadline: clock.now() + host.context.limits.greetingMs, address: "127.0.0.1" });
      onOpen(near);
    };
    const received: Message[] = [];
    const client = await openClient(dial, "ws://memory/", { ...joinOptions, messages: game.messages, clock })
      .then((opened) => {
        opened.onMessage((message) => received.push(message));
        return opened;
      })
      .finally(() => advance(0));
    return Object.assign(client, {
      received,
      valuesOf: (name: string) =>
        received.filter((message) => message.name === name).map(({ values }) => values as never),
      stall: () => near.stall(true),
      unstall: () => near.stall(false),
      drop: () => near.destroy(),
    });
  }

  async function close(reason?: string): Promise<void> {
    let isClosed = false;
    void host.close(reason).then(() => {
      isClosed = true;
    });
    await advance(0);
    // A stalled client is dropped only when its time is up.
    while (!isClosed) await advance(1000);
  }

  return { ...roomsOf(host), join, settle: () => advance(0), advance, close };
}
