// The page's connections to the server. Only the games' types are imported, so none of their code gets into the page.
import { type ClientOf, connect, createRoom, joinOrCreate, joinRoom, Refusal, watchRooms } from "zstar/client";
import type cards from "../cards.ts";
import type { table } from "../table.ts";
import type { TableListing } from "../table-state.ts";
import { playerName, secret } from "./identity.ts";

export type LobbyClient = ClientOf<typeof cards>;
export type TableClient = ClientOf<typeof table>;
/** A table as this player sees it, without the stock, the accounts and the other hands. */
export type TableView = TableClient["state"];

/** How the player wants to get to a table. */
export type Visit =
  | { kind: "quick"; stakes: number }
  | { kind: "create"; stakes: number; seatCount: number; isPrivate: boolean }
  | { kind: "join"; room: string; invitation?: string; sits?: boolean };

/** The game is where the page is, so both work under any path. */
const url = new URL(".", location.href).href.replace("http", "ws");
/** The clients outwait a long deploy, and not only the default minute. */
const limits = { reconnectMs: 3_600_000 };

export function joinLobby(signal: AbortSignal): Promise<LobbyClient> {
  return connect<typeof cards>(url, { room: "main", token: secret, limits, signal });
}

export function watchTables(signal: AbortSignal) {
  return watchRooms<TableListing>(url, { room: "table", limits, signal });
}

/** After a reload, the same secret makes the server give this page the player that the last page had. */
export async function joinTable(visit: Visit, signal: AbortSignal): Promise<TableClient> {
  const client = await enter(visit, signal);
  if (visit.kind === "join" && !visit.sits) return client;
  try {
    await client.call("cards.sit");
    return client;
  } catch (error) {
    await client.close();
    // Another player can be quicker to take the last seat. The table is then no longer listed as open.
    const wasTooLate = error instanceof Refusal && error.code === "no-seat";
    if (wasTooLate && visit.kind === "quick") return joinTable(visit, signal);
    throw error;
  }
}

function enter(visit: Visit, signal: AbortSignal): Promise<TableClient> {
  const options = { room: "table", name: playerName(), token: secret, limits, signal };
  switch (visit.kind) {
    case "quick": {
      const { stakes } = visit;
      const filter = { stakes, isOpen: true };
      return joinOrCreate<typeof table>(url, { ...options, filter, roomOptions: { stakes, seatCount: 2 } });
    }
    case "create": {
      const { stakes, seatCount, isPrivate } = visit;
      return createRoom<typeof table>(url, { ...options, private: isPrivate, roomOptions: { stakes, seatCount } });
    }
    case "join":
      return joinRoom<typeof table>(url, { ...options, room: visit.room, invitation: visit.invitation });
  }
}
