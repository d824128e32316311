// Cases for the scene that a server sends. A server need not send one, so they fail only one that claims the profile.
import type { Case } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { NotApplicable } from "../harness/outcomes.ts";
import type { Peer } from "../harness/peer.ts";
import { exchange } from "../harness/replies.ts";
import type { ServerContext } from "../subjects/server.ts";
import { findNonsense, findUndefined, hasSomethingToDraw } from "./scene-rules.ts";

/** PROFILE-2 lets a definition follow its first use by this long. */
const DEFINITION_MS = 1000;

const lacking = (reason: string): NotApplicable => new NotApplicable(reason, "scene");

/** Returns whether something to draw comes. A game may draw on its first tick, and a host's pong can come early. */
async function getsScene(peer: Peer, milliseconds: number): Promise<boolean> {
  await exchange(peer, "CONN-20", [], []);
  return (await peer.attempt.waitFor(() => hasSomethingToDraw(peer.received), milliseconds)) === true;
}

async function joinWithScene(context: ServerContext): Promise<Peer> {
  const peer = await context.join();
  const waitMs = context.settings.claims.has("scene") ? context.attempt.replyTimeoutMs / 2 : QUIET_MS;
  if (!(await getsScene(peer, waitMs))) throw lacking("it sends a player that joins nothing to draw");
  return peer;
}

/** Joins while another player is there. Returns undefined if the server has no room for a second player. */
async function joinLate(context: ServerContext): Promise<Peer | undefined> {
  const peer = await context.openWith((opened) => opened.send(context.hello([], `${context.settings.name}-2`)));
  return peer.received[0]?.name === "olleh" ? peer : undefined;
}

export const sceneCases: Case<ServerContext>[] = [
  {
    id: "scene/each-player",
    title: "Each player that joins gets something to draw",
    requirements: ["PROFILE-1", "SCENE-4"],
    async run(context) {
      await joinWithScene(context);
      const late = await joinLate(context);
      if (late !== undefined && !(await getsScene(late, context.attempt.replyTimeoutMs / 2))) {
        throw lacking("it sends a second player nothing to draw");
      }
    },
  },
  {
    id: "scene/references",
    title: "Each mesh and texture that its scene refers to is defined, also for a player that joins late",
    requirements: ["PROFILE-2"],
    async run(context) {
      const first = await joinWithScene(context);
      for (const peer of [first, await joinLate(context)]) {
        if (peer === undefined) return;
        await exchange(peer, "CONN-20", [], []);
        await context.attempt.waitFor(() => findUndefined(peer.received) === undefined, DEFINITION_MS);
        const missing = findUndefined(peer.received);
        if (missing !== undefined) throw lacking(missing);
      }
    },
  },
  {
    id: "scene/values",
    title: "The colours, shapes and triangles of its scene make sense",
    requirements: ["PROFILE-3"],
    async run(context) {
      const peer = await joinWithScene(context);
      const nonsense = peer.received.map(findNonsense).find((found) => found !== undefined);
      if (nonsense !== undefined) throw lacking(nonsense);
    },
  },
];
