// Provokes a typical error from each public entry point, and checks that a program can recognise it by its code.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { conform } from "../conformance/index.ts";
import * as protocol from "../protocol/index.ts";
import * as client from "../sdk/client-node.ts";
import { Conversation } from "../sdk/dialogue/index.ts";
import * as zstar from "../sdk/index.ts";
import { lobby, scratchFolder, start } from "../sdk/sdk.fixture.ts";
import { createNetwork, createTestServer } from "../sdk/testing/index.ts";
import { Terrain } from "../sdk/walk/index.ts";

const QUIET = { port: 0, log() {} };
const missingPath = () => join(scratchFolder(), "missing", "file");
const missingServer = () => `zstar+unix://${missingPath()}`;

function fileWith(text) {
  const file = join(scratchFolder(), "file");
  writeFileSync(file, text);
  return file;
}

async function joined(game = lobby, options = {}) {
  return createTestServer(game).join(options);
}

async function serveStored(game, data) {
  const server = await zstar.serve(game, { ...QUIET, data });
  onTestFinished(() => server.close());
  return server;
}

const CASES = {
  zstar: [
    ["defineGame with a misspelt hook", "invalid-argument", () => zstar.defineGame({ name: "g", onJoim() {} })],
    ["serve with an unknown option", "invalid-argument", () => zstar.serve(lobby, { prot: 0 })],
    ["serve on a port in use", "EADDRINUSE", async () => zstar.serve(lobby, { ...QUIET, port: (await start()).port })],
    [
      "serve with a store that another server has open",
      "store-in-use",
      async () => {
        const data = scratchFolder();
        await serveStored(lobby, data);
        await serveStored(lobby, data);
      },
    ],
    [
      "serve with another game's store",
      "store-incompatible",
      async () => {
        const data = scratchFolder();
        await (await serveStored(lobby, data)).close();
        await serveStored({ name: "other" }, data);
      },
    ],
    [
      "a state that is given a function",
      "invalid-data",
      () => {
        const room = createTestServer({ name: "g", state: () => ({}) }).room();
        room.atomically(() => Object.assign(room.state, { act() {} }));
      },
    ],
    [
      "a room that is not loaded",
      "room-not-loaded",
      async () => {
        const server = createTestServer(lobby, { durable: true });
        await server.settle();
        server.room("elsewhere");
      },
    ],
    [
      "a room past the limit",
      "limit-reached",
      () => createTestServer(lobby, { limits: { rooms: 1 } }).room("one-too-many"),
    ],
    ["field.precision with a bad step", "invalid-argument", () => zstar.field.precision(-1)],
    ["host with a missing program", "program-failed", () => zstar.host([missingPath()], QUIET)],
    ["proxy with a bad URL", "invalid-argument", () => zstar.proxy("nonsense", QUIET)],
    ["mudProxy with a bad URL", "invalid-argument", () => zstar.mudProxy("nonsense", QUIET)],
    ["openPeers with an unknown option", "invalid-argument", () => zstar.openPeers({ prot: 0 })],
    ["record into a missing folder", "file-failed", () => zstar.record(missingServer(), missingPath(), QUIET)],
    ["watch with no server", "connect-failed", () => zstar.watch(missingServer(), missingPath())],
    ["replay of a missing file", "file-failed", () => zstar.replay(missingPath(), missingServer())],
    ["serveReplay of another kind of file", "bad-capture", () => zstar.serveReplay(fileWith("hello\n"), QUIET)],
    ["readModel of a missing file", "file-failed", () => zstar.readModel(`${missingPath()}.glb`)],
  ],
  "zstar/client": [
    ["connect with a bad URL", "invalid-argument", () => client.connect("nonsense")],
    ["connect with no server", "connect-failed", () => client.connect(missingServer())],
    [
      "connect to a game that refuses",
      "refused",
      async () => client.connect((await start({ name: "club", login: () => false })).url),
    ],
    ["matchmake with no server", "connect-failed", () => client.matchmake(missingServer())],
    ["send of an undeclared message", "invalid-argument", async () => (await joined()).send("g.unknown")],
    ["send of a message that is too large", "too-large", async () => (await joined()).chat("x".repeat(2 ** 20))],
    [
      "a second loop over the messages",
      "invalid-call",
      async () => {
        const ada = await joined();
        void ada.messages().next();
        await ada.messages().next();
      },
    ],
    ["Interpolator with a bad time", "invalid-argument", () => new client.Interpolator().add(Number.NaN, 0)],
  ],
  "zstar/protocol": [
    ["createReader with an unknown format", "invalid-argument", () => protocol.createReader("xml")],
    [
      "encode with a wrong value",
      "invalid-argument",
      () => protocol.encode("text", [protocol.createMessage("n", "i", 0.5)]),
    ],
    ["decode of a bad value", "bad-value", () => protocol.decode("text", Buffer.from("0 0 n i\nx\n\n"))],
    ["createVocabulary with a bad signature", "invalid-argument", () => protocol.createVocabulary({ "g.n": "x" })],
    [
      "Session.accept before the greeting",
      "invalid-call",
      () => new protocol.Session("server", {}).accept({ name: "g", options: new Map() }),
    ],
    ["DatagramConnection with a bad id", "invalid-argument", () => new protocol.DatagramConnection({ id: "x" }, {}, 0)],
  ],
  "zstar/testing": [
    ["restart with no store", "invalid-call", () => createTestServer(lobby).restart()],
    ["createNetwork with a bad seed", "invalid-argument", () => createNetwork({ seed: 0.5 })],
  ],
  "zstar/dialogue": [["fromXml with broken XML", "bad-syntax", () => Conversation.fromXml("<conversation")]],
  "zstar/walk": [["Terrain with a missing vertex", "invalid-argument", () => new Terrain([0, 0, 0], [0, 1, 2])]],
  "zstar/conformance": [["conform with a bad URL", "invalid-argument", () => conform("nonsense")]],
};

const rows = Object.entries(CASES).flatMap(([entryPoint, cases]) => cases.map((row) => [entryPoint, ...row]));

test.each(rows)("%s: %s fails with the code %s", async (_entryPoint, _action, code, provoke) => {
  await expect(async () => provoke()).rejects.toMatchObject({ code });
});
