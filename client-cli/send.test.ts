import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { decode } from "../protocol/index.ts";
import { lobby, outline, scratchFolder, selfSigned, start } from "../sdk/sdk.fixture.ts";
import { launchZstar, zstar } from "./cli.fixture.ts";

const replies = ({ bytes }) => decode("text", bytes);
const HOSTILE = "\x1b[2J\x9b31m\x07\r\u202e";
const hostile = {
  name: HOSTILE,
  onJoin: (_room, player) => [
    player.chat("\x9b2J"),
    player.chat(HOSTILE),
    player.send("error", HOSTILE, HOSTILE),
    player.kick(HOSTILE),
  ],
};

describe("send", () => {
  test("greets, sends, and prints the replies without its own pong", async () => {
    const result = await zstar(["send", `${(await start()).url}r`, "chatMSG", "si", "hi there", "0", "--name", "ada"]);
    expect(result).toMatchObject({ status: 0, stderr: "" });
    expect(result.stdout).toBe(
      "0 0 olleh s[*s\nlobby\n5\nversion=1\nroom=r\nplayer=ada\nid=1\ncalls=1\n\n0 0 chatMSG si\nada: hi there\n0\n\n",
    );
  });

  test("takes negative numbers as values, and strings as they are", async () => {
    const url = (await start()).url.replace("zstar", "zstar+bin");
    const values = ["-30", "-5.", "-1.0E-5", "2", "", '"q"\n', "-9223372036854775808", "AQI=", "--", "--json"];
    const { stdout } = await zstar(["send", "--json", url, "ping", "[3d[*slbs", ...values]);
    expect(JSON.parse(stdout.trim().split("\n").at(-1)).values).toEqual([
      [-30, -5, -1e-5],
      ["", '"q"\n'],
      "-9223372036854775808",
      "AQI=",
      "--json",
    ]);
  });

  test("fails when the server answers with an error or refuses", async () => {
    const { url } = await start({ name: "g", login: ({ token }) => token === "good" || { refuse: "no entry" } });
    const answered = await zstar(["send", url, "object", "ii[3f", "0", "0", "0", "0", "-30"], "", {
      env: { ZSTAR_TOKEN: "good" },
    });
    expect([answered.status, outline(replies(answered))]).toEqual([1, ["olleh", "not-allowed"]]);
    expect(await zstar(["send", url, "ping"])).toMatchObject({
      status: 1,
      stderr: "zstar: the server says: refused: no entry\n",
    });
  });

  test("succeeds in saying bye", async () => {
    expect(await zstar(["send", (await start()).url, "bye"])).toMatchObject({ status: 0, stderr: "" });
  });

  test("--wait listens on, until the server leaves or the user interrupts", async () => {
    const server = await start();
    const [first, second] = [0, 1].map(() => launchZstar(["send", server.url, "ping", "--wait", "1000"]));
    await Promise.all([first.until("pong"), second.until("pong")]);
    server.room().chat("later");
    await first.until("later");
    first.kill("SIGINT");
    expect((await first.done).status).toBe(0);
    await server.close();
    expect([(await second.done).status, outline(replies(await second.done))]).toEqual([
      0,
      ["olleh", "pong", "chatMSG", "bye"],
    ]);
  });

  test("trusts a certificate by --ca", async () => {
    const tls = selfSigned();
    const file = join(scratchFolder(), "cert.pem");
    writeFileSync(file, tls.cert);
    const url = `wss://localhost:${(await start(lobby, { tls })).port}/`;
    expect((await zstar(["send", url, "ping", "--binary", "--ca", file])).status).toBe(0);
    expect(await zstar(["send", url, "ping"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("self-signed"),
    });
  });

  test.each([
    [
      "never answers the ping",
      (socket) => socket.write("0 0 olleh\n\n"),
      /did not answer the closing ping|in time|no answer/,
    ],
    ["hangs up", (socket) => socket.end("0 0 olleh\n\n"), /closed the connection|broke|in time|no answer/],
  ])("fails when the server %s", async (_what, behave, cause) => {
    const mock = createServer((socket) => behave(socket.on("error", () => {}).resume()));
    onTestFinished(() => void mock.close());
    await once(mock.listen(0, "127.0.0.1"), "listening");
    const result = await zstar(["send", `zstar://127.0.0.1:${mock.address().port}`, "ping", "--timeout", "0.5"]);
    expect(result).toMatchObject({ status: 1, stderr: expect.stringMatching(cause) });
  });
});

describe("emit", () => {
  test("reads escapes in its argument, and translates for the URL's encoding", async () => {
    const url = (await start()).url.replace("zstar", "zstar+bin");
    const result = await zstar(["emit", url, '0 0 ping \\[2s\\n"\\u00e9"\\nC:\\\\new\\n\\n']);
    expect([result.status, replies(result).at(-1).values]).toEqual([0, [["é", "C:\\new"]]]);
  });

  test("takes standard input as it is, and sends the neighbours of a bad message", async () => {
    const result = await zstar(
      ["emit", (await start()).url],
      "0 0 ping s\r\na\\nb\r\n\r\n0 0 ping i\n1.5\n\n0 0 ping i\n2",
    );
    expect(
      replies(result)
        .slice(1)
        .map(({ values }) => values),
    ).toEqual([["a\\nb"], [2]]);
    expect(result).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^zstar: not sent: bad-value: line 5: .*\n$/),
    });
  });

  test.each([
    ["zstar", "0 0 ping s\\n\\xff", "bad-value"],
    ["ws", "0 0 ping i\\nx\\n\\n", "bad-value"],
    ["zstar+bin", "\\x02\\xfe\\x01", "bad-frame"],
  ])("--unchecked lets a %s server judge %s", async (scheme, text, code) => {
    const result = await zstar(["emit", "--unchecked", (await start()).url.replace("zstar", scheme), text]);
    expect([result.status, outline(replies(result))]).toEqual([1, ["olleh", code]]);
  });

  test("streams more than any queue holds", { tags: ["slow"] }, async () => {
    const result = await zstar(["emit", (await start()).url], `0 0 ping s\n${"x".repeat(1000)}\n\n`.repeat(20_000));
    expect([result.status, replies(result).length]).toEqual([0, 20_001]);
  });
});

test.each([[["send", "ping"]], [["send", "ping", "--json"]], [["connect"]]])(
  "%s writes no control sequence of a peer",
  async ([command, ...args]) => {
    const { stdout, stderr } = await zstar([command, (await start(hostile)).url, ...args]);
    expect(stdout).toContain("\\u009b2J");
    expect(stdout + stderr).not.toMatch(/[^\n -~]/);
  },
);
