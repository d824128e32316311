import { check, NotApplicable, RetryCase, Violation } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { describeUpToSilence, explainEnding } from "../harness/replies.ts";
import { LIST_SIGNATURES } from "../standard/lobby.ts";
import { describe } from "../wire/describe.ts";
import { type Message, optionOf } from "../wire/message.ts";
import type { Connector } from "./connector.ts";
import { greet } from "./lobby-greeting.ts";

export type Listing = Readonly<Record<string, unknown>>;

/** What a `roomInfo` says of its room. */
export interface ListedRoom {
  readonly info: Message;
  readonly players: number;
  readonly listing: Listing;
}

/** The runner as a client that watches the list of rooms. It checks the form of each message that it applies. */
export class RoomList {
  readonly peer: Peer;
  readonly rooms = new Map<string, ListedRoom>();

  /** Asks for the list, and reads up to its first `roomsEnd`. The case is not applicable if there is no list. */
  static async open(context: Connector, ...options: string[]): Promise<RoomList> {
    const list = await RoomList.openIfAny(context, ...options);
    if (list === undefined) throw new NotApplicable("it gives no list of rooms", "lobby");
    return list;
  }

  static async openIfAny(context: Connector, ...options: string[]): Promise<RoomList | undefined> {
    const { peer, first } = await greet(context, "roomList=1", ...options);
    if (optionOf(first, "roomList") !== "1") {
      peer.leave();
      return undefined;
    }
    const list = new RoomList(peer);
    await list.readGroup("LOBBY-2", "the list of rooms");
    return list;
  }

  /** Returns the rooms that are in the list now. */
  static async fetch(context: Connector, ...options: string[]): Promise<ReadonlyMap<string, ListedRoom>> {
    const { peer, rooms } = await RoomList.open(context, ...options);
    peer.leave();
    return rooms;
  }

  private constructor(peer: Peer) {
    this.peer = peer;
  }

  /** Applies groups of changes until `isDone` holds. A list that keeps changing in other ways gets one timeout. */
  async follow(isDone: () => boolean, awaited: string): Promise<void> {
    const deadline = performance.now() + this.peer.attempt.timeoutMs;
    while (!isDone()) {
      if (performance.now() > deadline) throw new RetryCase(new Violation("LOBBY-3", awaited, "only other changes"));
      await this.readGroup("LOBBY-3", awaited);
    }
  }

  private async readGroup(requirement: string, awaited: string): Promise<void> {
    const group: Message[] = [];
    const end = await this.peer.next((one) => {
      if (LIST_SIGNATURES.has(one.name)) group.push(one);
      return one.name === "roomsEnd";
    });
    if (end === undefined) {
      const actual = describeUpToSilence(this.peer, group);
      throw explainEnding(this.peer, new Violation(requirement, `${awaited}, and then roomsEnd`, actual));
    }
    for (const one of group) this.apply(one, requirement);
  }

  private apply(one: Message, requirement: string): void {
    const signature = LIST_SIGNATURES.get(one.name) ?? "";
    check(one.signature.startsWith(signature), requirement, `${one.name} ${signature}`, describe(one));
    const name = one.values[0] as string;
    if (one.name === "roomGone") this.rooms.delete(name);
    if (one.name !== "roomInfo") return;
    const isRepeat = requirement === "LOBBY-2" && this.rooms.has(name);
    check(!isRepeat, requirement, "one roomInfo for each room", `a second ${describe(one)}`);
    this.rooms.set(name, readInfo(one, requirement));
  }
}

function readInfo(info: Message, requirement: string): ListedRoom {
  const [, players, maxPlayers, locked, json] = info.values as [string, number, number, number, string];
  const isInRange = players >= 0 && maxPlayers >= 0 && (locked === 0 || locked === 1);
  check(isInRange, requirement, "two counts from 0 on, and 0 or 1 for the lock", describe(info));
  const listing = parseObject(json);
  check(listing !== undefined, requirement, "a listing that is a JSON object", describe(info));
  return { info, players, listing };
}

function parseObject(json: string): Listing | undefined {
  try {
    const value = JSON.parse(json);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
