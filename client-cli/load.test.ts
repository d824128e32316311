import { expect, test } from "vitest";
import { deferred } from "../sdk/core/deferred.ts";
import { start } from "../sdk/sdk.fixture.ts";
import { launchZstar, zstar } from "./cli.fixture.ts";

const HOSTILE = "\x1b[2J\x9b31m\u202e";

test("drives several URLs and variants, and Ctrl-C still reports", async () => {
  const rolls = new Set();
  const allRolled = deferred();
  const roll = (room, player, label, sides) => {
    if (rolls.add(`${room.name} ${player.name} ${label} ${sides}`).size === 3) allRolled.resolve();
  };
  const { url } = await start({ name: "dice", messages: { "dice.roll": "si" }, on: { "dice.roll": roll } });
  const urls = ["zstar", "zstar+bin+udp", "ws"].map((scheme) => url.replace("zstar", scheme));
  const flags = "--bots 3 --rooms 3 --ramp 0 --duration 50 --rate 50 --json".split(" ");
  const child = launchZstar(["load", ...urls, ...flags, "--send", 'dice.roll si "a die" -6']);
  await allRolled.promise;
  child.kill("SIGINT");
  const { status, stdout } = await child.done;
  expect([...rolls].sort()).toEqual([1, 2, 3].map((number) => `load/${number} bot${number} a die -6`));
  expect([status, JSON.parse(stdout).bots]).toMatchObject([0, { joined: 3, lost: 0 }]);
});

test("fails if no bot can join, and prints the server's reason safely", async () => {
  const { url } = await start({ name: "shut", login: () => ({ refuse: HOSTILE }) });
  const { status, stdout, stderr } = await zstar(["load", url, "--ramp", "0"]);
  expect(status).toBe(1);
  expect(stdout).toContain("10 x refused: \\u001b[2J\\u009b31m\\u202e");
  expect(stderr).toBe("zstar: no bot could join: refused: \\u001b[2J\\u009b31m\\u202e\n");
});

test("fails if a bot is lost, and its JSON is safe too", async () => {
  const { url } = await start({
    name: "rude",
    controls: { fire: { description: "fire" } },
    onControl: (_, player) => player.kick(HOSTILE),
  });
  const { status, stdout } = await zstar(["load", url, "--bots", "1", "--ramp", "0", "--rate", "100", "--json"]);
  expect([status, JSON.parse(stdout).losses]).toEqual([1, { [`the server said bye: ${HOSTILE}`]: 1 }]);
  expect(stdout).toMatch(/^[ -~]+\n$/);
});

test.each([
  [["--send", "chatMSG si hi"], "a value is missing"],
  [["--send", "objectRemove i 1"], "only a server sends"],
  [["nowhere"], "is not a z* URL"],
])("%j is misuse", async (args, cause) => {
  const { status, stderr } = await zstar(["load", (await start()).url, ...args]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
});
