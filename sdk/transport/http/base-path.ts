// Lets a server live under a path such as /play/, whether or not a reverse proxy removes that path (CAR-15 to CAR-18).
//
// A client does not know where the server's part of its URL ends. For ws://host/play/lobby it asks for the room
// "play/lobby". The server works the base path out, corrects the room, and names the base path in its `olleh`.

import { invalidArgument } from "../../../protocol/errors.ts";
import type { Greeting } from "../../../protocol/greeting.ts";
import { describeValue } from "../../../protocol/validate.ts";

/** What a WebSocket's request says about its path. All paths are percent-decoded. */
export interface RequestPaths {
  /** The path in the request, as it has reached this server. */
  readonly requested: string;
  /** The listener's option `path`, as `parseMountPath` returns it. */
  readonly mount: string;
  /** The start of the path that a trusted proxy says it has removed. */
  readonly prefix?: string | undefined;
  /** Whether the query names the room, so that the path does not. */
  readonly hasRoomInQuery: boolean;
}

/**
 * Checks the option `path`, and returns it with no slash at its end. So the root is the empty string. Only characters
 * that need no escape are allowed, because a path then has one spelling.
 */
export function parseMountPath(path: string = "/"): string {
  if (typeof path !== "string" || !/^(?=\/)(\/[\w~@-][\w.~@-]*)*\/?$/.test(path)) {
    const rule = "the path must look like /play or /games/cards, with only letters, digits and - _ . ~ @ in each part";
    throw invalidArgument(`${rule}, but got ${describeValue(path)}`);
  }
  return path.replace(/\/$/, "");
}

export function isUnder(path: string, mount: string): boolean {
  return path === mount || path.startsWith(`${mount}/`);
}

/** Removes the mount from the start of a path. A path that lacks it has lost it at a proxy, and stays as it is. */
export function pathWithin(path: string, mount: string): string {
  return isUnder(path, mount) ? path.slice(mount.length) || "/" : path;
}

/**
 * Finds the base path at which a client sees this server, which is undefined for the root. Returns it with the greeting
 * as the rest of the server should see it: with no `urlPath`, and with the base path removed from a room that came from
 * the URL. If nothing remains of the room, the greeting has none.
 */
export function applyBasePath(
  greeting: Greeting,
  paths: RequestPaths | undefined,
): { greeting: Greeting; basePath?: string } {
  // Only a WebSocket has a path.
  if (paths === undefined) return { greeting };
  const room = greeting.options.get("room") ?? "";
  const clientPath = greeting.options.get("urlPath") ?? guessClientPath(room, paths);
  const basePath = findBasePath(clientPath, paths);
  const options = new Map(greeting.options);
  options.delete("urlPath");
  if (!paths.hasRoomInQuery && `/${room}` === clientPath) {
    const ownRoom = clientPath.slice(basePath.length);
    if (ownRoom === "") options.delete("room");
    else options.set("room", ownRoom);
  }
  return { greeting: { ...greeting, options }, ...(basePath !== "/" && { basePath }) };
}

/** A client need not send `urlPath`. Its room then shows whether a proxy has removed a known prefix from its path. */
function guessClientPath(room: string, { requested, mount, prefix = mount }: RequestPaths): string {
  const candidates = [mount, prefix.replace(/\/$/, "")].map((removed) => removed + requested);
  return candidates.find((path) => path === `/${room}`) ?? requested;
}

function findBasePath(clientPath: string, { requested, mount }: RequestPaths): string {
  if (mount !== "" && isUnder(clientPath, mount)) return `${mount}/`;
  const end = pathWithin(requested, mount);
  const isRewritten = clientPath.startsWith("/") && clientPath.endsWith(end);
  return isRewritten ? clientPath.slice(0, clientPath.length - end.length + 1) : "/";
}
