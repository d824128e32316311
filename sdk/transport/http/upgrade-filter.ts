// Once a Node.js server has an `upgrade` listener, it treats every request with an `Upgrade` header as an upgrade. But
// Java's HttpClient and `curl --http2` offer `Upgrade: h2c` with ordinary requests, and expect ordinary answers.

import type { IncomingMessage, Server } from "node:http";
import type { Socket } from "node:net";
import { Server as TlsServer } from "node:tls";

/**
 * Decides whether a request with an `Upgrade` header is an upgrade. With false it becomes an ordinary request, with its
 * body. With undefined the server decides as it did before.
 */
export type UpgradeFilter = (request: IncomingMessage) => boolean | undefined;

type ServerWithCallback = Server & { shouldUpgradeCallback?: (request: IncomingMessage) => boolean };

/** The private part of a socket's HTTP parser. `onIncoming` gets each request before the server looks at it. */
interface Parser {
  onIncoming(request: IncomingMessage & { upgrade: boolean }, keepAlive: boolean): unknown;
}

/** Applies a filter to a server. Returns a function that removes it. */
export function filterUpgrades(server: ServerWithCallback, filter: UpgradeFilter): () => void {
  let isActive = true;
  const decide: UpgradeFilter = (request) => (isActive ? filter(request) : undefined);
  const undo = server.shouldUpgradeCallback === undefined ? wrapParsers(server, decide) : wrapCallback(server, decide);
  return () => {
    isActive = false;
    undo();
  };
}

function wrapCallback(server: ServerWithCallback, decide: UpgradeFilter): () => void {
  const original = server.shouldUpgradeCallback as (request: IncomingMessage) => boolean;
  const wrapper = (request: IncomingMessage): boolean => decide(request) ?? original.call(server, request);
  server.shouldUpgradeCallback = wrapper;
  return () => {
    if (server.shouldUpgradeCallback === wrapper) server.shouldUpgradeCallback = original;
  };
}

/** Node.js has `shouldUpgradeCallback` since 22.21 and 24.9. The earlier versions have no public way to do this. */
function wrapParsers(server: Server, decide: UpgradeFilter): () => void {
  const event = server instanceof TlsServer ? "secureConnection" : "connection";
  const onConnection = ({ parser }: Socket & { parser?: Parser | null }): void => {
    if (!parser) return;
    const { onIncoming } = parser;
    parser.onIncoming = (request, keepAlive) => {
      if (request.upgrade && request.method !== "CONNECT" && decide(request) === false) request.upgrade = false;
      return onIncoming.call(parser, request, keepAlive);
    };
  };
  server.on(event, onConnection);
  return () => void server.off(event, onConnection);
}
