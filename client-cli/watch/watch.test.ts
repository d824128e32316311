// @module-tag slow
import { existsSync, mkdirSync, readdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { joinAt, scratchFolder, start } from "../../sdk/sdk.fixture.ts";
import { launchZstar, zstar } from "../cli.fixture.ts";

const until = (read) => expect.poll(read, { interval: 20, timeout: 40_000 });

const gameWith = (imports, members = "") => `${imports}
export default {
  name: "counter",
  state: () => ({ count: 0, joins: 0 }),
  onJoin: (room) => void room.state.joins++,
  on: { chatMSG: (room) => void (room.state.count += step) },
  ${members}
};`;

/** Writes a project, and runs `zstar serve --watch` on its first file. */
function watch(files, flags = []) {
  const folder = scratchFolder();
  const temporary = scratchFolder();
  const write = (path, text) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  };
  for (const [path, text] of Object.entries({ "package.json": '{ "type": "module" }', ...files })) write(path, text);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(fileURLToPath(new URL("../../node_modules/tsx", import.meta.url)), join(folder, "node_modules/tsx"));
  const args = ["serve", Object.keys(files)[0], "--watch", "--port", "0", ...flags];
  const child = launchZstar(args, { cwd: folder, env: { TMPDIR: temporary } });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (bytes) => (output += bytes));
  /** Waits for a text that has not been waited for yet, and returns the output up to its line's end. */
  const printed = async (text) => {
    await until(() => output).toContain(text);
    const seen = output.slice(0, output.indexOf("\n", output.indexOf(text)));
    output = output.slice(seen.length);
    return seen;
  };
  const joinGame = async () => {
    const [, url] = /listening on (.*)/.exec(await printed("listening on"));
    const client = await joinAt(url);
    onTestFinished(() => client.close());
    return Object.assign(client, { url });
  };
  const stores = () => readdirSync(temporary).filter((name) => name.startsWith("zstar-watch-"));
  return Object.assign(child, { folder, write, printed, joinGame, stores });
}

async function count(client) {
  client.chat("count");
  await client.ping();
  return client.state.count;
}

test("a reload keeps the players and the state, and a broken version leaves the old game running", async () => {
  const game = (members) => gameWith('import { step } from "./rules/step.js";', members);
  const server = watch({ "game.js": game(), "rules/step.js": "export const step = 1;" });
  const ada = await server.joinGame();
  const { id } = ada.player;
  expect(await count(ada)).toBe(1);

  server.write("rules/step.js", "\nexport const step = ;");
  expect(await server.printed("The old game goes on")).toContain("step.js:2)");
  expect(await count(ada)).toBe(2);

  // This is how many editors save a file.
  server.write("rules/step.js.new", 'export { default as step } from "./new/step.cjs";');
  renameSync(join(server.folder, "rules/step.js.new"), join(server.folder, "rules/step.js"));
  expect(await server.printed("The old game goes on")).toContain("Cannot find module");
  server.write("rules/new/ten.json", "10");
  server.write("rules/new/step.cjs", 'module.exports = require("./ten.json");');
  await server.printed("reloaded");
  expect(await count(ada)).toBe(12);
  server.write("rules/new/ten.json", "20");
  await server.printed("reloaded");
  expect(await count(ada)).toBe(32);

  server.write("game.js", game('onCreate() { throw new Error("no table"); }'));
  expect(await server.printed("The old game goes on")).toContain("no table");
  expect(await count(ada)).toBe(52);
  expect(ada.state.joins).toBe(1);
  expect(ada.player.id).toBe(id);

  expect(server.stores()).toHaveLength(1);
  server.kill("SIGINT");
  expect((await server.done).status).toBe(0);
  expect(server.stores()).toEqual([]);
});

test("it reloads TypeScript into the user's store, and outlasts a broken start, an endless loop and a crash", async () => {
  const crash = 'onLeave: () => void setTimeout(() => { throw new Error("late"); })';
  const server = watch(
    { "game.ts": gameWith('import { step } from "./step.ts";', crash), "step.ts": "export const step: = 1;" },
    ["--data", "saved"],
  );
  expect(await server.printed("Waiting for a change")).toContain("step.ts:1");
  server.write(
    "step.ts",
    'import { writeSync } from "node:fs"; writeSync(1, "looping\\n"); for (;;); export let step;',
  );
  await server.printed("looping");
  server.write("step.ts", "export const step: number = 1;");
  const ada = await server.joinGame();
  expect(await count(ada)).toBe(1);
  expect(existsSync(join(server.folder, "saved/data.mdb"))).toBe(true);
  expect(server.stores()).toEqual([]);

  await (await joinAt(ada.url)).close();
  await server.printed("ended with status 1");
  server.write("game.ts", gameWith("const step: number = 5;"));
  expect(await count(ada)).toBe(6);

  // The output closes only when the game's process has ended too.
  server.kill("SIGKILL");
  await server.done;
});

test("it ends at once for what no edit can mend", async () => {
  const { port } = await start();
  const busy = await watch({ "game.js": gameWith("") }, ["--port", String(port)]).done;
  expect(busy).toMatchObject({ status: 1, stderr: expect.stringContaining(`port ${port} is in use`) });
  for (const name of ["arcade", "missing.js"]) expect((await zstar(["serve", name, "--watch"])).status).toBe(2);
});
