// `listRooms` and `watchRooms`. Both use a connection that has no player (spec/lobby.md).

import type { Message } from "../../protocol/message.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { RoomInfo } from "../core/api/lobby.ts";
import type { Cancel, Clock } from "../core/clock.ts";
import { deferred } from "../core/deferred.ts";
import { CLIENT_LIMITS, type ClientLimits, resolveLimits } from "../core/limits.ts";
import { LOBBY_MESSAGES, readRoomInfo } from "../core/lobby-messages.ts";
import { checkOptions } from "../core/options.ts";
import { JOIN_OPTIONS, type Open } from "./connect.ts";
import { type ClientEnding, errorOf, reconnectFailed } from "./ending.ts";
import { jsonOf } from "./join.ts";
import { Listeners } from "./listeners.ts";
import type { LiveClient } from "./live-client.ts";
import type { ListRoomsOptions, RoomList } from "./lobby-options.ts";
import { retryDelay } from "./retry-delay.ts";
import { watchForSilence } from "./silence-timeout.ts";

/** Roughly the memory of one room in the list, besides its listing. */
const ROOM_BYTES = 256;
const CLOSED: ClientEnding = { by: "self", reason: "", code: "closed" };

export async function listRoomsBy(
  open: Open,
  clock: Clock,
  url: string | URL,
  options: ListRoomsOptions = {},
): Promise<RoomInfo[]> {
  const list = await new LiveRoomList("listRooms", open, clock, url, options).start();
  const rooms = [...list.rooms];
  await list.close();
  return rooms;
}

export async function watchRoomsBy(
  open: Open,
  clock: Clock,
  url: string | URL,
  options: ListRoomsOptions = {},
): Promise<RoomList> {
  return new LiveRoomList("watchRooms", open, clock, url, options).start();
}

/** The implementation of {@link RoomList}. Each connection sends the whole list again, so there is nothing to resume. */
class LiveRoomList implements RoomList {
  rooms: readonly RoomInfo[] = [];
  away = false;
  readonly closed: Promise<ClientEnding>;
  private readonly openClient: () => Promise<LiveClient>;
  private readonly clock: Clock;
  private readonly limits: ClientLimits;
  private readonly signal: AbortSignal | undefined;
  private readonly changes = new Listeners<readonly RoomInfo[]>();
  private readonly ending = deferred<ClientEnding>();
  private readonly stop = new AbortController();

  constructor(caller: string, open: Open, clock: Clock, url: string | URL, options: ListRoomsOptions) {
    const { resume: _, ...known } = JOIN_OPTIONS;
    checkOptions(caller, options, { ...known, tls: true, filter: true });
    const lobby = { roomList: "1", roomFilter: jsonOf(options.filter, "filter") };
    this.openClient = () => open(url, { ...options, messages: LOBBY_MESSAGES, lobby, signal: this.stop.signal });
    this.clock = clock;
    this.limits = resolveLimits(CLIENT_LIMITS, options.limits);
    this.signal = options.signal;
    this.closed = this.ending.promise;
  }

  /** Resolves when the first list is complete. */
  async start(): Promise<this> {
    const { signal } = this;
    const abort = (): void => this.stop.abort(signal?.reason);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    void this.closed.then(() => signal?.removeEventListener("abort", abort));
    try {
      void this.keepUpToDate(await this.connect()).then(this.ending.resolve);
    } catch (error) {
      this.ending.resolve(CLOSED);
      signal?.throwIfAborted();
      throw error;
    }
    return this;
  }

  onChange(listener: (rooms: readonly RoomInfo[]) => void): Cancel {
    return this.changes.add(listener);
  }

  async close(): Promise<void> {
    this.stop.abort();
    await this.closed;
  }

  /** Resolves when a new connection has brought the whole list. */
  private async connect(): Promise<LiveClient> {
    const client = await this.openClient();
    const complete = deferred<void>();
    const reader = new ListReader(client, this.limits.sceneBytes, (rooms) => {
      this.rooms = rooms;
      this.away = false;
      this.changes.emit(rooms);
      complete.resolve();
    });
    client.onMessage((message) => reader.read(message));
    const ping = (): void => void client.ping().catch(() => {});
    const stopWatching = watchForSilence(client.connection, this.clock, this.limits.silenceMs, ping);
    void client.closed.then((ending) => {
      stopWatching();
      complete.reject(errorOf(ending));
    });
    await complete.promise;
    return client;
  }

  private async keepUpToDate(first: LiveClient): Promise<ClientEnding> {
    for (let client = first; ; ) {
      const loss = await client.closed;
      // A list that is too large or malformed would only come again.
      if (loss.by === "self") return loss;
      this.away = true;
      this.changes.emit(this.rooms);
      const next = await this.reconnect(loss);
      if ("code" in next) return next;
      client = next;
    }
  }

  private async reconnect(loss: ClientEnding): Promise<LiveClient | ClientEnding> {
    const { clock, stop } = this;
    const deadline = clock.now() + this.limits.reconnectMs;
    let refusal: WireError | undefined;
    for (let attempt = 0; clock.now() < deadline; attempt++) {
      await this.pause(retryDelay(attempt));
      if (stop.signal.aborted) return CLOSED;
      try {
        return await this.connect();
      } catch (error) {
        // A server that is stopping or full refuses too, so a refusal counts only if it lasts.
        refusal = error instanceof WireError && error.code === "refused" ? error : undefined;
      }
    }
    if (refusal === undefined) return reconnectFailed({ by: "lost", reason: loss.reason });
    return { by: "peer", reason: refusal.message, error: refusal, code: refusal.code };
  }

  private pause(milliseconds: number): Promise<void> {
    const { signal } = this.stop;
    return new Promise((resolve) => {
      const end = (): void => {
        cancel();
        signal.removeEventListener("abort", end);
        resolve();
      };
      const cancel = this.clock.after(signal.aborted ? 0 : milliseconds, end);
      signal.addEventListener("abort", end);
    });
  }
}

/** Builds the list from one connection's messages. */
class ListReader {
  private readonly client: LiveClient;
  private readonly maxBytes: number;
  private readonly onList: (rooms: RoomInfo[]) => void;
  private readonly rooms = new Map<string, { info: RoomInfo; bytes: number }>();
  private bytes = 0;

  constructor(client: LiveClient, maxBytes: number, onList: (rooms: RoomInfo[]) => void) {
    this.client = client;
    this.maxBytes = maxBytes;
    this.onList = onList;
  }

  read(message: Message): void {
    const { rooms } = this;
    const name = message.values[0] as string;
    if (message.name === "roomsEnd") this.onList(Array.from(rooms.values(), ({ info }) => info));
    if (message.name !== "roomInfo" && message.name !== "roomGone") return;
    this.bytes -= rooms.get(name)?.bytes ?? 0;
    if (message.name === "roomGone") rooms.delete(name);
    else this.add(name, message);
  }

  private add(name: string, message: Message): void {
    const { session } = this.client.connection;
    const bytes = ROOM_BYTES + name.length + String(message.values[4]).length;
    this.bytes += bytes;
    if (this.bytes > this.maxBytes) {
      session.fail("too-large", `the list of rooms is larger than the limit of ${this.maxBytes} bytes`);
      return;
    }
    try {
      this.rooms.set(name, { info: readRoomInfo(message), bytes });
    } catch {
      session.fail("bad-value", "a room's listing is not JSON");
    }
  }
}
