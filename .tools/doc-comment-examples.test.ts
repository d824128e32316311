// Type-checks every `@example` in the doc comments of sdk/ and protocol/, as a user's program would be: against the
// built package, through its public entry points. The examples are not run.
// @module-tag slow
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));

/**
 * The imports and variables that an example may use without declaring them. Add to this when a new example needs more.
 * An example that has an `import` of its own gets no prelude, and so must be complete.
 */
const PRELUDE = `
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { Socket } from "node:net";
import {
  type Client, connect, copyState, defineGame, type FailureCode, field, type Game, host, Interpolator, matchmake,
  mudProxy, openPeers, type Player, Predictor, proxy, readModel, record, replay, type Room, type Server, serve,
  serveReplay, reveal, createPartyCode, createRoom, joinOrCreate, joinRoom, listRooms, watchRooms, Refusal,
  type RoomFilter, type StandardSchema,
} from "zstar";
import { Conversation } from "zstar/dialogue";
import {
  createMessage, createReader, createVocabulary, createWriter, decode, encode, Session, WireError,
} from "zstar/protocol";
import { useConnection, useGameState, useMessage } from "zstar/react";
import { emit, on, print, send } from "zstar/script";
import { createNetwork, createTestServer } from "zstar/testing";
import {
  Avatar, type Body, directionOf, raycastBody, type Step, Terrain, Track, WALK_CONTROLS, walk, type Zone, zoneAt,
} from "zstar/walk";

interface State {
  score: number;
  price: number;
  trees: { height: number }[];
  ball: { x: number; y: number };
  avatar: { x: number };
  lastInput: number;
}
type Messages = { "game.move": "ii" };

declare const game: Game<State, Messages>;
declare const server: Server<State, Messages>;
declare const room: Room<State, Messages>;
declare const player: Player<Messages>;
declare const client: Client<State, Messages>;
declare const url: string;
declare const socket: Socket;
declare const now: number, seconds: number;

declare const terrain: Terrain;
declare const avatar: Avatar, shooter: Avatar, target: Avatar;
declare const values: Step;
declare const PERSON_MESH: number;

declare function draw(value: unknown): void;
declare function fetchPrice(): Promise<number>;
declare function expect(actual: unknown): { toEqual(expected: unknown): void };
`;

/** Returns the examples of one source file, each with the line on which its code starts. */
function examplesIn(path) {
  const source = readFileSync(join(root, path), "utf8");
  const matches = [...source.matchAll(/@example\n *\* ```[jt]s\n(.*?)^ *\* ```$/gms)];
  const tags = source.match(/@example\b/g) ?? [];
  expect(matches, `each @example in ${path} must start with a fenced block of ts or js`).toHaveLength(tags.length);
  return matches.map((match) => ({
    path,
    line: source.slice(0, match.index).split("\n").length + 2,
    code: match[1].replace(/^ *\* ?/gm, ""),
  }));
}

/** Makes a module of an example. The code comes first, so that the compiler's line numbers are the example's own. */
function moduleOf({ code }) {
  if (/^import /m.test(code)) return code;
  // The block lets the example declare a name that the prelude also has.
  return `{ ${code}}\n${PRELUDE}`;
}

test("every @example in a doc comment compiles against the public entry points", () => {
  const examples = ["sdk", "protocol"]
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((file) => `${folder}/${file}`))
    .filter((path) => /(?<!\.test|\.fixture)\.ts$/.test(path))
    .flatMap(examplesIn);
  expect(examples.length).toBeGreaterThan(0);

  const project = mkdtempSync(join(tmpdir(), "zstar-examples-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  mkdirSync(join(project, "node_modules"));
  symlinkSync(root, join(project, "node_modules/zstar"));
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "es2022",
    // Without the DOM's globals, an undeclared variable such as `name` or `location` is an error.
    lib: ["es2024"],
    types: ["node"],
    typeRoots: [join(root, "node_modules/@types")],
  };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["*.ts"] }));
  for (const [index, example] of examples.entries()) writeFileSync(join(project, `${index}.ts`), moduleOf(example));

  const compiler = join(root, "node_modules/typescript/bin/tsc");
  const { status, stdout, stderr } = spawnSync(process.execPath, [compiler, "--pretty", "false"], {
    cwd: project,
    encoding: "utf8",
  });
  // Point each error at the doc comment, and not at the temporary file.
  const errors = (stdout + stderr).replace(/^(\d+)\.ts\((\d+),\d+\)/gm, (_, index, line) => {
    const example = examples[index];
    return `${example.path}:${example.line + Number(line) - 1}`;
  });
  expect(errors).toBe("");
  expect(status).toBe(0);
});
