// A table's address is in the page's URL, after the #. So a reload returns to the table, and the URL invites others.
import type { ClientPlayer } from "zstar/client";
import type { Visit } from "./server.ts";

export function linkTo({ room = "", invitation }: ClientPlayer): string {
  const fields = new URLSearchParams(
    invitation === undefined ? { table: room.replace("table/", "") } : { code: invitation },
  );
  return new URL(`#${fields}`, location.href).href;
}

/** Returns undefined for the lobby. A link never takes a seat, so it cannot stake the coins of whoever follows it. */
export function visitInUrl(): Visit | undefined {
  const fields = new URLSearchParams(location.hash.slice(1));
  const invitation = fields.get("code");
  const room = fields.get("table");
  if (invitation) return { kind: "join", room: "table", invitation };
  return room ? { kind: "join", room: `table/${room}` } : undefined;
}
