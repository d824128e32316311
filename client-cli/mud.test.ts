// @module-tag slow
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatOf, findProgram, joinAt, REQUIRES_TOOLS, scratchFolder } from "../sdk/sdk.fixture.ts";
import { launch, launchZstar, MAIN, zstar } from "./cli.fixture.ts";

const soon = (read) => expect.poll(read, { timeout: 45_000, interval: 50 });

/** Adds helpers to a MUD's process for typing commands and reading the output. */
async function player(child) {
  let output = "";
  let readTo = 0;
  child.stdout.on("data", (bytes) => {
    output += bytes;
  });
  /** Waits for new output that matches. */
  const expects = async (pattern) => {
    await soon(() => output.slice(readTo)).toMatch(pattern);
    const match = pattern.exec(output.slice(readTo));
    readTo += match.index + match[0].length;
    return match;
  };
  const type = (...lines) => child.stdin.write(`${lines.join("\n")}\n`);
  /** Repeats a command until its output matches. */
  const learns = async (line, pattern) => {
    await soon(() => type(line) && output.slice(readTo)).toMatch(pattern);
    await expects(pattern);
  };
  const [, url, port] = await expects(/^listening on (zstar:\/\/127\.0\.0\.1:(\d+)\/)\n/);
  return Object.assign(child, { expects, type, learns, url, port });
}

test("three processes join; one is killed, its world plays on, and it comes back whole", async () => {
  const folder = scratchFolder();
  const start = (name, ...flags) =>
    player(
      launchZstar(["mud", "--name", name, "--data", join(folder, name), "--port", "0", "--secret", "ours", ...flags]),
    );
  let ada = await start("ada");
  const [bob, cy] = await Promise.all(["bob", "cy"].map((name) => start(name, "--peer", `127.0.0.1:${ada.port}`)));
  for (const guest of [bob, cy]) {
    await guest.expects(/You hear the group of ada/);
    guest.type("join ada");
  }
  ada.type("buy sword", "equip sword", "buy herb", "n", "build house Ada's mill.", "spawn rat", "close east", "stats");
  const [character] = await ada.expects(/ada \(id \w+\).*\n.*\n.*gold 65\./);
  for (const name of ["ada", "cy"]) await bob.learns("worlds", new RegExp(`${name}'s world: active`));
  const viewer = await joinAt(bob.url);
  for (let steps = 0; steps < 30 && !chatOf(viewer).at(-2)?.includes("5,5 in ada's world"); steps++) {
    viewer.control("generic.turn.x", 1);
    await viewer.ping();
  }
  viewer.chat("n");
  await bob.learns("look", /Ada's mill\.\nHere: a rat and ada\. Exits: north, south, west\./);
  ada.kill("SIGKILL");
  await bob.expects(/ada no longer answers/);
  bob.type("s", "buy sword", "equip sword", "n", "fight");
  await bob.expects(/You buy a sword.*You kill the rat/s);
  await cy.learns("worlds", /ada's world: inactive, controlled by (you|bob)/);

  ada = await start("ada");
  await ada.expects(/Welcome back, ada\.\nYou are at 5,4 in your world\. A house: Ada's mill\./);
  ada.type("stats", "i", "s");
  await ada.expects(new RegExp(`${character.replace(/[()]/g, "\\$&")}\n.*a healing herb.*\nIn your right hand: sword`));
  await ada.learns("list", /sword +30 gold +8 left/);
  await cy.learns("worlds", /ada's world: active, controlled by ada/);
  cy.kill("SIGINT");
  await bob.expects(/cy has left the game/);
  expect(await cy.done).toMatchObject({ status: 0, stderr: "" });
}, 120_000);

test("a script plays to its end, as it was saved, and the character is kept", async () => {
  const flags = ["mud", "--data", scratchFolder(), "--port", "0"];
  expect(await zstar(flags)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("name one with --name"),
  });
  const first = await zstar(
    [...flags, "--name", "Zoe\u0308"],
    "\ufeffbuy sword\r\n\r\n  equip   sword \r\nn\r\nspawn rat\r\nfight\r\nsay \x1b]0;x\x07\r\nstats",
  );
  expect([first.status, first.stdout]).toEqual([
    0,
    expect.stringMatching(/Welcome, Zoë\..*You kill the rat.*control character.*gold 73\.\n$/s),
  ]);
  expect((await zstar(flags, "quit\nn\n")).stdout).toMatch(/Welcome back, Zoë\.\nYou are at 5,4/);
  expect((await zstar([...flags, "--name", "Ann"], "who")).stdout).toContain("Ann (you), level 1, at 5,4");
});

test("a folder or a port that is in use, and bad flags, are refused with the cause", async () => {
  const data = scratchFolder();
  const { port } = await player(launchZstar(["mud", "--name", "ada", "--data", data, "--port", "0"]));
  const cases = [
    [["--data", data, "--port", "0"], 1, "another server is using it"],
    [["--data", scratchFolder(), "--name", "bob", "--port", port], 1, `port ${port} is in use`],
    [["--data", data, "--name", "Ada Lovelace"], 2, "a name is one word"],
    [["--data", data, "--peer", "localhost"], 2, "as in 192.168.1.20:7777"],
    [["--data", data, "--discover"], 2, "the same --secret, or pass --trust-network"],
    [["--data", data, "--host", "0.0.0.0"], 2, "the same --secret, or pass --trust-network"],
  ];
  for (const [flags, status, cause] of cases)
    expect(await zstar(["mud", ...flags])).toMatchObject({ status, stderr: expect.stringContaining(cause) });
});

const hasNamespaces =
  ["unshare", "nsenter"].every(findProgram) && spawnSync("unshare", ["-rn", "ip", "link"]).status === 0;

test.skipIf(!hasNamespaces && !REQUIRES_TOOLS)(
  "players on two hosts find each other by multicast, in namespaces of the test's own",
  async () => {
    // Each `cat` keeps alive a network namespace that has no route to the outside.
    const hold = async (...command) => {
      const holder = launch(command[0], [...command.slice(1), "sh", "-c", "echo ready; exec cat"]);
      await holder.until("ready");
      return ["nsenter", "--target", String(holder.pid), "--user", "--net", "--preserve-credentials"];
    };
    const first = await hold("unshare", "-rn");
    const second = await hold(...first, "unshare", "-n");
    const ip = ([program, ...flags], words) => execFileSync(program, [...flags, "ip", ...words.split(" ")]);
    ip(first, `link add wire type veth peer name wire netns ${second[2]}`);
    for (const [at, host] of [first, second].entries())
      for (const words of ["link set lo up", `address add 10.77.0.${at + 1}/24 dev wire`, "link set wire up"])
        ip(host, words);

    const start = ([program, ...flags], name, ...more) =>
      player(
        launch(program, [
          ...flags,
          process.execPath,
          MAIN,
          "mud",
          "--name",
          name,
          "--data",
          scratchFolder(),
          "--port",
          "0",
          ...more,
        ]),
      );
    const [ada, bob, cy, deaf] = await Promise.all([
      start(first, "ada", "--discover", "--trust-network"),
      start(second, "bob", "--discover", "--trust-network"),
      start(second, "cy", "--discover", "--trust-network"),
      start(first, "di"),
    ]);
    for (const guest of [bob, cy]) {
      await guest.learns("groups", /You hear the group of .*ada/);
      guest.type("join ada");
    }
    for (const one of [ada, bob, cy]) await one.learns("who", /\(you\).*\n\w+, level.*\n\w+, level/);
    deaf.type("groups");
    await deaf.expects(/You hear no other group/);
  },
  120_000,
);
