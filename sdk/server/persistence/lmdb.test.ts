import { spawnSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../../index.ts";
import { findProgram, joinAt, REQUIRES_TOOLS, scratchFolder, start } from "../../sdk.fixture.ts";
import { dice } from "../../state/mutations.fixture.ts";
import { openDatabase, seal } from "../../store/lmdb/lmdb-file.ts";
import { freePort, joinBank, KILLS, openForBusiness, startBank } from "./bank.fixture.ts";

const game = {
  name: "g",
  version: 1,
  state: () => ({ lines: Array.from({ length: 500 }, (_, n) => [`line ${n} of the state`]) }),
};

test("gold is neither made nor lost while the server is killed at random moments", {
  tags: ["slow"],
  timeout: 20_000 * KILLS + 30_000,
}, async () => {
  const [options, below] = [{ data: scratchFolder(), port: await freePort() }, dice(1)];
  let server = await startBank(options);
  const bank = await openForBusiness([server.url]);
  for (let kills = 0; kills < KILLS; kills++) {
    await bank.progress(1 + below(30));
    await server.stop("SIGKILL");
    server = await startBank(options);
    await bank.audit();
  }
  await bank.close();
  expect(bank.resumes).toHaveLength(4 * KILLS);
});

test("a clean stop says bye to a player who cannot resume, runs onLeave and not onClose, and keeps the room", async () => {
  const data = join(scratchFolder(), "new/folder é");
  const counting = {
    name: "g",
    state: () => [],
    onLeave: (room) => room.state.push("left"),
    onClose: (room) => room.state.push("closed"),
  };
  const first = await start(counting, { data });
  const client = await joinAt(`${first.url}den`, { resume: false });
  await first.close("good night");
  const second = await start(counting, { data });
  expect(() => second.room("den")).toThrow("await server.open(name)");
  expect([(await client.closed).reason, (await second.open("den")).state]).toEqual(["good night", ["left"]]);
  expect(statSync(data).mode & 0o777).toBe(0o700);
});

test.skipIf(process.platform !== "linux")(
  "on a full disk nothing more is acknowledged, and nothing that was is lost",
  async () => {
    const data = scratchFolder();
    const cramped = await startBank({ data }, ["sh", "-c", 'ulimit -f 1000; exec "$@"', "sh"]);
    const client = await joinBank(cramped.url, { resume: false });
    let acknowledged = 0;
    const filling = (async () => {
      for (; ; acknowledged++) {
        client.send("pad", "x".repeat(20_000));
        await client.ping();
      }
    })().catch(() => {});
    await expect.poll(() => cramped.log, { timeout: 30_000 }).toMatch(/cannot commit.*is the disk full\?/);
    expect((await fetch(`${cramped.url.replace("zstar", "http")}health`)).status).toBe(503);
    await cramped.stop("SIGKILL");
    await filling;
    const next = await joinBank((await startBank({ data })).url);
    await next.ping();
    expect(acknowledged).toBeGreaterThan(3);
    expect(next.state.padding.length).toEqual(acknowledged);
  },
);

describe("a store is refused, untouched, if it is", () => {
  const change = (edit) => (file) => writeFileSync(file, edit(readFileSync(file)));
  const relabel = async (_file, data) => {
    const [database, key] = [openDatabase(data), Buffer.from("label")];
    await database.put(key, seal(key, '{"format":3}'));
    await database.close();
  };

  const incompatible = [
    ["of a later format", relabel, game, "it has format 3, and this zstar reads formats up to 2"],
    ["of a later version", () => {}, { ...game, version: 0 }, "written by version 1 of g, and this is version 0"],
    ["older, with no migration", () => {}, { ...game, version: 2 }, "version 2 has no `migrate`"],
    ["another game's", () => {}, { ...game, name: "h" }, "it belongs to the game g"],
  ];
  const damaged = [
    [
      "changed in one letter",
      change((bytes) => Buffer.from(bytes.toString("latin1").replaceAll("line 77 ", "lime 77 "), "latin1")),
      game,
      "it is damaged (a record's checksum is wrong)",
    ],
    ["cut short", (file) => truncateSync(file, 20_000), game, "it is damaged"],
    [
      "overwritten in the middle",
      change((bytes) => bytes.fill(0x5a, 16_384, bytes.length - 4096)),
      game,
      "it is damaged",
    ],
    ["no LMDB file", change(() => "dear diary\n".repeat(9000)), game, "it is damaged"],
    ["empty", (file) => truncateSync(file), game, "its data.mdb is empty or missing"],
  ];

  test.each([
    ...incompatible.map((row) => [...row, "store-incompatible"]),
    ...damaged.map((row) => [...row, "store-damaged"]),
  ])("%s", async (_what, spoil, next, cause, code) => {
    const data = scratchFolder();
    const file = join(data, "data.mdb");
    const first = await start(game, { data });
    await first.room().transaction(() => first.room().state.lines.push(["something has happened"]));
    await first.close();
    await spoil(file, data);
    const before = readFileSync(file);
    await expect(serve(next, { port: 0, data }).then((server) => server.close())).rejects.toMatchObject({
      code,
      message: expect.stringContaining(cause),
    });
    expect(readFileSync(file).equals(before)).toBe(true);
  });

  test("in use, by this process or another", async () => {
    const [own, others] = [scratchFolder(), scratchFolder()];
    await start(game, { data: own });
    const other = await startBank({ data: others });
    for (const data of [own, others])
      await expect(serve({ name: "bank" }, { port: 0, data })).rejects.toMatchObject({
        code: "store-in-use",
        message: expect.stringContaining("another server is using it"),
      });
    await expect(startBank({ data: own })).rejects.toThrow("another server is using it");
    await (await joinBank(other.url)).ping();
  });
});

const hasPidNamespaces = findProgram("unshare") !== undefined && spawnSync("unshare", ["-rpf", "true"]).status === 0;

test.skipIf(!hasPidNamespaces && !REQUIRES_TOOLS)(
  "a second container with the same process id finds the store in use, however often it tries",
  { tags: ["slow"] },
  async () => {
    const data = scratchFolder();
    const container = ["unshare", "-rpf", "--kill-child"];
    const first = await startBank({ data }, container);
    for (const _ of [1, 2]) await expect(startBank({ data }, container)).rejects.toThrow("another server is using it");
    await (await joinBank(first.url)).ping();
  },
);

test("a check that is interrupted is not called damage", async () => {
  const data = scratchFolder();
  await (await start(game, { data })).close();
  const { execPath } = process;
  onTestFinished(() => void Object.assign(process, { execPath }));
  process.execPath = join(scratchFolder(), "interrupted");
  writeFileSync(process.execPath, "#!/bin/sh\nkill -TERM $$\n", { mode: 0o700 });
  await expect(serve(game, { port: 0, data })).rejects.toMatchObject({
    code: "store-unavailable",
    message: expect.stringMatching(/: its check was interrupted by SIGTERM, and nothing was changed$/),
  });
});

test("a first start that was killed while it made the files is taken up again", async () => {
  const data = scratchFolder();
  for (const name of ["creating", "lock.mdb", "data.mdb"]) writeFileSync(join(data, name), "");
  await start(game, { data });
  expect(readdirSync(data)).toEqual(["data.mdb", "lock.mdb"]);
});

test("the files are for their owner alone, also in a folder that exists and from an earlier release", async () => {
  const data = scratchFolder();
  const modes = () => readdirSync(data).map((name) => statSync(join(data, name)).mode & 0o777);
  await (await start(game, { data })).close();
  expect(modes()).toEqual([0o600, 0o600]);
  for (const name of readdirSync(data)) chmodSync(join(data, name), 0o664);
  await start(game, { data });
  expect(modes()).toEqual([0o600, 0o600]);
});

test.each(["esm", "cjs"])(
  "a server that esbuild has bundled as %s starts a second time",
  { tags: ["slow"] },
  async (format) => {
    const folder = scratchFolder();
    const outfile = join(folder, format === "esm" ? "server.mjs" : "server.cjs");
    const here = (path) => fileURLToPath(new URL(path, import.meta.url));
    // Only the native module is installed beside the bundle.
    mkdirSync(join(folder, "node_modules"));
    symlinkSync(here("../../../node_modules/lmdb"), join(folder, "node_modules/lmdb"));
    const contents = `import { serve } from "../../../dist/sdk/index.js";
    serve({ name: "g", state: () => ({ starts: 0 }) }, { port: 0, data: "data" }).then(async (server) => {
      console.log(await server.room().transaction(() => ++server.room().state.starts));
      await server.close();
    });`;
    const banner =
      format === "esm"
        ? 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);'
        : "";
    await build({
      stdin: { contents, resolveDir: here(".") },
      outfile,
      format,
      banner: { js: banner },
      bundle: true,
      platform: "node",
      external: ["lmdb"],
      logLevel: "silent",
    });
    const run = () => spawnSync(process.execPath, [outfile], { cwd: folder, encoding: "utf8" });
    expect(run()).toMatchObject({ stdout: "1\n", stderr: "" });
    expect(run()).toMatchObject({ stdout: "2\n", stderr: "" });
  },
);
