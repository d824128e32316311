import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { invalidArgument } from "../../../protocol/errors.ts";
import { isUnder } from "./base-path.ts";
import { urlOf } from "./request-url.ts";
import { filterUpgrades } from "./upgrade-filter.ts";
import { asksForWebSocket, offersOurProtocol } from "./websocket-acceptor.ts";

/** One game on a shared web server. */
export interface Mount {
  /** The game's path, with no slash at its end. It is empty for the root. */
  readonly path: string;
  /** Answers a request under the path, or calls `next` to give it to the web server's own listeners. */
  request(request: IncomingMessage, response: ServerResponse, next: () => void): void;
  upgrade(request: IncomingMessage, socket: Socket, rest: Buffer): void;
}

type Emit = (event: string, ...values: unknown[]) => boolean;

const sharedServers = new WeakMap<Server, SharedServer>();

/**
 * Gives a game the requests for its path on the user's web server. Returns a function that undoes this. Throws a
 * `TypeError` with the code `invalid-argument` if another game has that path.
 */
export function mountOn(server: Server, mount: Mount): () => void {
  const shared = sharedServers.get(server) ?? new SharedServer(server);
  shared.add(mount);
  sharedServers.set(server, shared);
  return () => shared.remove(mount);
}

/**
 * Takes the games' requests out of a web server's events. It wraps `emit`, because an added listener could not keep a
 * request from the other listeners. Those would answer it too, or close a WebSocket that they do not know, as `ws` and
 * Socket.IO do. It also does not matter this way whether they are added before the game or after it.
 */
class SharedServer {
  private readonly server: Server;
  /** The games, with the longest path first. */
  private mounts: Mount[] = [];
  private readonly restore: () => void;

  constructor(server: Server) {
    const emitter = server as { emit: Emit };
    const original = emitter.emit;
    const wasOwn = Object.hasOwn(server, "emit");
    const wrapper: Emit = (event, ...values) => {
      const passOn = (): boolean => original.call(server, event, ...values);
      return this.intercept(event, values, passOn) || passOn();
    };
    // Node.js reports upgrades only to a server that has a listener for them. This one has work only if a connection is
    // older than the filter.
    const onUpgrade = (_request: IncomingMessage, socket: Socket): void => {
      if (!this.hasOtherUpgradeListeners) socket.destroy();
    };
    const removeFilter = filterUpgrades(server, (request) => this.isUpgrade(request));
    this.server = server;
    emitter.emit = wrapper;
    server.on("upgrade", onUpgrade);
    this.restore = () => {
      removeFilter();
      server.off("upgrade", onUpgrade);
      // If another library has wrapped `emit` meanwhile, this wrapper has to stay. With no games it changes nothing.
      if (emitter.emit !== wrapper) return;
      if (wasOwn) emitter.emit = original;
      else Reflect.deleteProperty(server, "emit");
    };
  }

  add(mount: Mount): void {
    if (this.mounts.some(({ path }) => path === mount.path))
      throw invalidArgument(`this web server already has a game at ${mount.path}/; give each game its own path`);
    this.mounts = [...this.mounts, mount].sort((one, other) => other.path.length - one.path.length);
  }

  remove(mount: Mount): void {
    this.mounts = this.mounts.filter((other) => other !== mount);
    if (this.mounts.length > 0) return;
    sharedServers.delete(this.server);
    this.restore();
  }

  private get hasOtherUpgradeListeners(): boolean {
    return this.server.listenerCount("upgrade") > 1;
  }

  /** Gives an event to its game, and returns whether there was one. */
  private intercept(event: string, [first, second, third]: unknown[], passOn: () => void): boolean {
    const request = first as IncomingMessage;
    let mount: Mount | undefined;
    if (event === "request") {
      mount = this.mountFor(request);
      mount?.request(request, second as ServerResponse, passOn);
    } else if (event === "upgrade") {
      mount = this.mountForWebSocket(request);
      mount?.upgrade(request, second as Socket, third as Buffer);
    }
    return mount !== undefined;
  }

  private isUpgrade(request: IncomingMessage): boolean | undefined {
    if (this.mountForWebSocket(request) !== undefined) return true;
    const isUnderGame = Boolean(this.mountFor(request)?.path);
    const isOrdinary = !this.hasOtherUpgradeListeners || (isUnderGame && !asksForWebSocket(request));
    return isOrdinary ? false : undefined;
  }

  private mountFor(request: IncomingMessage): Mount | undefined {
    const { pathname } = urlOf(request);
    return this.mounts.find(({ path }) => isUnder(pathname, path));
  }

  /**
   * Other listeners get the WebSockets that ask for another subprotocol, as Vite's does. At the root they also get
   * those that ask for none, as Socket.IO's does.
   */
  private mountForWebSocket(request: IncomingMessage): Mount | undefined {
    const mount = asksForWebSocket(request) ? this.mountFor(request) : undefined;
    if (mount === undefined || !this.hasOtherUpgradeListeners) return mount;
    return (offersOurProtocol(request) ?? mount.path !== "") ? mount : undefined;
  }
}
