import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { connect, createMessage, host } from "../../index.ts";
import { chatOf, exchangeRaw, findProgram, joinAt, outline, rawSocket, scratchFolder } from "../../sdk.fixture.ts";
import { bareServer, floodUntilStalled, launchWith, trickle, untilReceived } from "../proxy.fixture.ts";

const python = findProgram("python3");
const CHAT = "0 0 chatMSG si\nhi\n0\n\n";
const hostShell = (script, options = {}) => launchWith(host, ["sh", "-c", script], options);

/** Hosts a program that joins its pipes to a socket, so that the test can play the program. */
async function puppet(options = {}) {
  const strings = await bareServer(options.encoding);
  const code = `const socket = net.connect({ port: ${strings.port}, host: "127.0.0.1", noDelay: true });
    process.stdin.pipe(socket.on("error", () => {})).pipe(process.stdout);
    socket.on("close", () => process.stdout.write("", () => process.exit(3)));`;
  const hosted = await launchWith(host, [process.execPath, "-e", code], options);
  return { hosted, program: await strings.next(), nextProgram: strings.next };
}

/** Sends output, and waits until a client has seen all of it. */
async function say(program, text, ...clients) {
  const marker = createMessage("test.marker", "i", program.bytesWritten);
  program.write(`${text}0 0 test.marker i\n${marker.values[0]}\n\n`);
  for (const client of clients)
    await untilReceived(client, ({ name, values }) => name === marker.name && values[0] === marker.values[0]);
}

const heard = (program) => program.found.map(({ address, name }) => `${address} ${name}`);
const untilHeard = (program, line) => program.until(() => heard(program).includes(line));

describe("the program reads", () => {
  test("one full hello, canonical messages under the host's pair, and exactly one bye", async () => {
    const { hosted, program } = await puppet();
    const replies = await exchangeRaw(
      hosted.port,
      '9 9 chatMSG sif\r\n"hi"\r\n +00\r\n1\r\n\r\n0 0 ping\n\n0 0 my.own f\n1.50\n\n0 0 ping f\nx\n\n0 0 object\n\n0 0 hello\n\n0 0 bye\n\n0 0 bye\n\n',
    );
    expect(outline(replies)).toEqual(["olleh", "pong", "bad-value", "not-allowed", "not-allowed"]);
    await hosted.close();
    expect(`${program.bytes}`).toBe(
      '1 0 hello s[*s\nguest1\n2\nversion=1\naddress=127.0.0.1\n\n1 0 chatMSG si\nhi\n0\n\n1 0 my.own f\n1.5\n\n1 0 bye s\n""\n\n',
    );
  });

  test("one bye for each way of going, and never the same pair twice", async () => {
    const { hosted, program } = await puppet();
    await (await joinAt(hosted.url)).close("off");
    (await joinAt(hosted.url)).connection.destroy();
    const kicked = await joinAt(hosted.url);
    program.write("3 0 bye s\ngo away\n\n3 0 chatMSG si\nlate\n0\n\n99 0 bye\n\n");
    expect([await kicked.closed, chatOf(kicked)]).toEqual([{ by: "peer", code: "bye", reason: "go away" }, []]);
    await exchangeRaw(hosted.port, `${CHAT}0 0 ping s\n${"x".repeat(1_100_000)}`);
    await exchangeRaw(hosted.port, "no header\n");
    const refused = await joinAt(hosted.url);
    program.write("6 0 error ss\nrefused\nnot you\n\n");
    expect((await refused.closed).error).toMatchObject({ code: "refused", message: "not you" });
    await joinAt(hosted.url);
    await untilHeard(program, "2 bye");
    await hosted.close();
    const pairsOf = (name) => program.found.filter((message) => message.name === name).map(({ address }) => address);
    expect([pairsOf("hello"), pairsOf("bye").toSorted()]).toEqual([
      [1, 2, 3, 4, 6, 7],
      [1, 2, 3, 4, 6, 7],
    ]);
    expect(hosted.logs.filter((line) => line.includes("bad output"))).toEqual([]);
  });

  test.each([
    ['" \\n"', "' n'"],
    [" \n\t ", "guest1"],
    ["\\", "guest1"],
    ["é你🙂 $(id)", "é你🙂 $(id)"],
  ])("the name %j as %j, which the player is told too", async (name, plain) => {
    const { hosted, program } = await puppet();
    expect((await joinAt(hosted.url, { name })).server.options.get("player")).toBe(plain);
    await program.until("hello");
    expect(`${program.bytes}`.split("\n")[1]).toBe(plain);
  });

  test("no greeting of more than 16 KiB", async () => {
    await expect(connect((await puppet()).hosted.url, { token: "x".repeat(17_000) })).rejects.toMatchObject({
      code: "too-large",
    });
  });

  test("backslashes and control characters as \\u00XX, and é你🙂 whole", async () => {
    const { hosted, program } = await puppet();
    const socket = await rawSocket(hosted.port);
    await trickle(socket, '0 0 say.it [3s\né你🙂\na\\n"b\n"\\t\\n\\u0085\\u007f\u2028"\n\n');
    await program.until("say.it");
    expect(`${program.bytes}`).toContain(
      'say.it [3s\né你🙂\n"a\\u005cn\\"b"\n"\\u0009\\u000a\\u0085\\u007f\\u2028"\n\n',
    );
    await trickle(program, "1 0 chatMSG si\né你🙂\n0\n\n1 0 bye\n\n");
    expect((await socket.replies)[1].values).toEqual(["é你🙂", 0]);
  });

  test("nothing that even echo could turn into a forged message", async () => {
    const hosted = await hostShell(
      'while read -r line; do case $line in *hello*|*bye*) echo "0 0 seen.it s[*s";; *) echo "$line";; esac; done',
    );
    const client = await joinAt(hosted.url);
    const hostile = [
      "x\\n0\\n\\n0 0 primary s\\nzstar://evil/\\n",
      "x\n0\n\n0 0 primary s\nzstar://evil/\n",
      "\\c",
      '"\\"',
    ];
    for (const text of [...hostile, "done"]) client.chat(text);
    await untilReceived(client, "done");
    expect([chatOf(client), outline(client.received).includes("primary")]).toEqual([[...hostile, "done"], false]);
  });

  test("only the controls of that player, within their range", async () => {
    const { hosted, program } = await puppet();
    const [ada, bob] = [await joinAt(hosted.url), await joinAt(hosted.url)];
    const define = (to, id) => `${to} controlDef ssiiii\nc${id}\nd\n${id}\n-1\n1\n0\n\n`;
    await say(program, `${define("0 0", 1)}${define("1 0", 2)}${define("0 0", 3)}0 0 controlRemove i\n3\n\n`, ada, bob);
    for (const client of [ada, bob]) {
      for (const id of [1, 2, 3, 4]) client.send("control", id, id === 1 ? 99 : -99);
      await client.close();
    }
    await untilHeard(program, "2 bye");
    const controls = program.found.filter(({ name }) => name === "control");
    expect(controls.map(({ address, values }) => [address, ...values])).toEqual([
      [1, 1, 1],
      [1, 2, -1],
      [2, 1, 1],
    ]);
  });

  test("and writes binary, if asked to", async () => {
    const hosted = await launchWith(host, ["cat"], { encoding: "binary" });
    const client = await joinAt(hosted.url);
    client.chat("a\\b");
    expect((await untilReceived(client, "a")).values).toEqual(["a\\b", 0]);
    expect(await hosted.logged("bad output")).toContain("only a client sends hello");
  });
});

describe("the program writes", () => {
  test("to one player, to everyone and to a channel, each with a stored scene of its own", async () => {
    const { hosted, program } = await puppet();
    const [ada, bob] = [await joinAt(hosted.url), await joinAt(hosted.as("zstar+bin+udp"))];
    const hud = (to, id, text) => `${to} hudText is\n${id}\n${text}\n\n`;
    const chat = (to) => `${to} chatMSG si\n${to}\n0\n\n`;
    const scenes =
      hud("0 0", 1, "old") + hud("0 0", 1, "new") + hud("0 5", 2, "red") + hud("2 0", 3, "bob") + hud("0 0", 4, "x");
    await say(
      program,
      `${scenes}0 0 hudRemove i\n4\n\n1 0 channelJoin is\n5\nred\n\n${["0 0", "0 5", "0 6", "2 0"].map(chat).join("")}`,
      ada,
      bob,
    );
    const late = await joinAt(hosted.url);
    const hudOf = ({ scene }) => scene.ids("hud").map((id) => scene.get("hud", id, "content").values[1]);
    expect([ada, bob, late].map(hudOf)).toEqual([["new", "red"], ["new", "bob"], ["new"]]);
    expect([ada, bob, late].map(chatOf)).toEqual([["0 0", "0 5"], ["0 0", "2 0"], []]);

    await say(program, `0 0 channelJoin i\n5\n\n1 0 channelLeave i\n5\n\n${chat("0 5")}`, ada, bob, late);
    expect([ada, bob, late].map(hudOf)).toEqual([["new"], ["new", "bob", "red"], ["new", "red"]]);
    program.write("0 5 bye\n\n");
    await Promise.all([bob.closed, late.closed]);
    await ada.ping();
    expect(chatOf(ada)).toHaveLength(2);
  });

  test("bad output, which is reported with its line and skipped", async () => {
    const { hosted, program } = await puppet();
    const client = await joinAt(hosted.url);
    const bad = [
      "starting up\n\n",
      "0 0 ping f\n1,5\n\n",
      "0 0 chatMSG i\n1\n\n",
      "0 0 control ii\n1\n1\n\n",
      "1 0 channelJoin i\n0\n\n",
      "0 0 olleh\n\n",
    ];
    await say(program, `${bad.join("")}0 0 chatMSG sii\r\ngood\r\n0\r\n7\r\n\r\n`, client);
    expect(client.received.slice(0, -1)).toEqual([createMessage("chatMSG", "si", "good", 0)]);
    expect(hosted.logs.flatMap((line) => /bad output of the program: (\S+ line \d+)/.exec(line)?.[1] ?? [])).toEqual([
      "bad-header: line 1",
      "bad-value: line 4",
      "wrong-signature: line 6",
      "not-allowed: line 9",
      "bad-value: line 13",
    ]);
  });

  test("replies to a player that has closed its sending side, after hearing its bye", { tags: ["slow"] }, async () => {
    const { hosted, program } = await puppet();
    const replies = exchangeRaw(hosted.port, CHAT);
    await program.until("bye");
    program.write("1 0 chatMSG si\nstill there?\n0\n\n");
    expect(outline(await replies)).toEqual(["olleh", "chatMSG"]);
    await hosted.close();
    expect(heard(program)).toEqual(["1 hello", "1 chatMSG", "1 bye"]);
  });

  test.skipIf(python === undefined)(
    "nothing, for want of a flush in Python, and gets a hint",
    { tags: ["slow"] },
    async () => {
      const code =
        "import sys\nprint('0 0 sky [3f\\n0\\n0\\n1\\n\\nflushed\\n', flush=True)\nfor line in sys.stdin: print('0 0 chatMSG si\\nhi\\n0\\n')";
      const hosted = await launchWith(host, [python, "-c", code], { env: { PYTHONUNBUFFERED: undefined } });
      await hosted.logged("belong on standard error");
      const client = await joinAt(hosted.url);
      expect(await hosted.logged("no whole message")).toMatch(/flush.*python3 -u/);
      expect(outline(client.received)).toEqual(["sky"]);
    },
  );

  test("to standard error, which is passed on", async () => {
    const errors = [];
    const hosted = await hostShell("echo $WORD in $PWD >&2", {
      env: { WORD: "oops" },
      cwd: "/",
      onStandardError: (bytes) => errors.push(bytes),
    });
    await hosted.closed;
    expect(`${Buffer.concat(errors)}`).toBe("oops in /\n");
  });
});

describe("flow", () => {
  const FAST = { messagesPerSecond: 1e9, bytesPerSecond: 2e9 };
  const BIG = Buffer.from(`0 0 big.one s\n${"x".repeat(50_000)}\n\n`);

  test("while its input is full, players wait, its output is read, and then all goes on in turn", {
    tags: ["slow"],
  }, async () => {
    const { hosted, program } = await puppet({ limits: FAST });
    const [flooder, polite, idle] = [await rawSocket(hosted.port), await joinAt(hosted.url), await joinAt(hosted.url)];
    program.pause();
    const taken = await floodUntilStalled(flooder, BIG, 1500);
    expect(taken).toBeLessThan(750);

    polite.chat("my turn");
    const [ponged, joined] = [polite.ping(), connect(hosted.url)];
    await say(program, "", polite, idle);
    await idle.ping();
    expect(await Promise.race([ponged, joined, "waiting"])).toBe("waiting");

    program.resume();
    await Promise.all([ponged, (await joined).close()]);
    await program.until(() => program.found.length >= 1500 + 6);
    expect(program.found.findIndex(({ name }) => name === "chatMSG")).toBeLessThan(taken + 10);
    expect(program.found.filter(({ name }) => name === "big.one")).toHaveLength(1500);
  });

  test("a player past its rate waits alone", { tags: ["slow"] }, async () => {
    const { hosted, program } = await puppet({ limits: { messagesPerSecond: 5 } });
    const [flooder, polite] = [await joinAt(hosted.url), await joinAt(hosted.url)];
    for (let count = 0; count < 1000; count++) flooder.chat("spam");
    await program.until("chatMSG");
    polite.chat("me");
    await untilHeard(program, "2 chatMSG");
    expect(heard(program).filter((line) => line === "1 chatMSG").length).toBeLessThan(400);
  });

  test("a player that does not read is closed as too slow, and the others miss nothing", async () => {
    const { hosted, program } = await puppet({ limits: { queueBytes: 1_000_000 } });
    const [stuck, reader] = [await rawSocket(hosted.port), await joinAt(hosted.url)];
    stuck.write("0 0 hello\n\n");
    await stuck.until("olleh");
    stuck.pause();
    let sent = 0;
    for (; !heard(program).some((line) => line.endsWith("bye")); sent++) await say(program, BIG, reader);
    expect(outline(await stuck.resume().replies).at(-1)).toBe("too-slow");
    expect(outline(reader.received).filter((name) => name === "big.one")).toHaveLength(sent);
  });
});

describe("ending", () => {
  const isAlive = (pid) => /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);

  test.each([
    ["exit 0", "exited with status 0"],
    ["sleep 600 & exit 7", "exited with status 7"],
    ["kill -KILL $$", "was ended by SIGKILL"],
    ["exec >&-; exec sleep 600", "closed its standard output"],
  ])("after `%s` players get its last words and bye, and the host fails", async (ending, cause) => {
    const hosted = await hostShell(`read -r _; printf '0 0 chatMSG si\\nlast\\n0'; ${ending}`);
    const client = await connect(hosted.url);
    const names = [];
    for await (const { values } of client) names.push(values[0]);
    expect(names).toEqual(["last", "the game has ended"]);
    expect(await hosted.closed).toMatchObject({ code: "program-failed", message: `the program ${cause}` });
    await expect(connect(hosted.url)).rejects.toThrow("nothing is listening");
  });

  test.skipIf(findProgram("ps") === undefined)(
    "a script that starts sleep and ignores SIGTERM is gone with its whole group",
    async () => {
      const hosted = await hostShell(`trap '' TERM; sleep 600 & printf '0 0 hudText is\\n1\\n%s %s\\n\\n' $$ $!; wait`);
      const { values } = await untilReceived(await joinAt(hosted.url), ({ name }) => name === "hudText");
      const pids = values[1].split(" ");
      expect(pids).toHaveLength(2);
      for (const pid of pids) expect(isAlive(pid)).toBe(true);
      await hosted.close();
      for (const pid of pids) expect(isAlive(pid)).toBe(false);
      expect(await hosted.closed).toBeUndefined();
    },
  );

  test("a program that ends with its input has time to save", async () => {
    const file = join(scratchFolder(), "saved");
    const hosted = await launchWith(host, ["sh", "-c", 'tail -n 3 > "$0"', file], {});
    await joinAt(hosted.url);
    await hosted.close("closing time");
    expect(readFileSync(file, "utf8")).toBe("1 0 bye s\nclosing time\n\n");
  });

  test("with restart, players stay, lose the old scene, and are introduced anew", async () => {
    const { hosted, program, nextProgram } = await puppet({ restart: true });
    const [ada, bob] = [await joinAt(hosted.url, { name: "ada" }), await joinAt(hosted.as("zstar+udp"))];
    await say(
      program,
      "0 0 controlDef ssiiii\nc\nd\n1\n0\n1\n0\n\n0 0 object ii[3f\n1\n1\n0\n0\n0\n\n0 0 sky [3f\n1\n1\n1\n\n1 0 channelJoin i\n2\n\n0 2 hudText is\n1\nx\n\n",
      ada,
      bob,
    );
    program.end();
    await untilReceived(ada, "starting again");
    ada.send("control", 1, 1);
    ada.chat("meanwhile");
    await bob.close();

    const second = await nextProgram();
    await second.until("chatMSG");
    await ada.ping();
    expect(second.found[0].values[0]).toBe("ada");
    expect(heard(second).filter((line) => line.startsWith("1"))).toEqual(["1 hello", "1 chatMSG"]);
    expect(ada.scene.messages()).toEqual([createMessage("sky", "[3f", [0, 0, 0])]);
    expect((await joinAt(hosted.url)).scene.messages()).toEqual([]);
    await hosted.logged("exited with status 3; starting it again in 0.1 s");
  });

  test("text from a program that should write binary stops it", async () => {
    const hosted = await hostShell("echo 0 0 ping; exec sleep 600", { encoding: "binary" });
    expect((await hosted.closed).message).toMatch(/was stopped, since its output cannot be read.*looks like text/);
  });

  test("a program that keeps failing is started ever more slowly", async () => {
    await (await hostShell("exit 1", { restart: true })).logged("again in 0.4 s");
  });

  test("a program that cannot be started is named, with the remedy", async () => {
    const file = join(scratchFolder(), "game.sh");
    await expect(host([file], { port: 0 })).rejects.toThrow("no such program");
    writeFileSync(file, "#!/bin/sh\n");
    await expect(host([file], { port: 0 })).rejects.toThrow("chmod +x");
    await expect(host(["sh"], { port: 0, cwd: `${file}.d` })).rejects.toThrow("no folder");
    writeFileSync(`${file}.crlf`, "#!/bin/sh\r\n", { mode: 0o755 });
    for (const [word, cause] of [
      [`${file}.crlf`, "CRLF"],
      ["game.sh", "write ./game.sh"],
      ["sh game.sh", "separate words"],
      ["/", "a folder"],
    ]) {
      await expect(host([word], { port: 0, cwd: join(file, "..") })).rejects.toMatchObject({
        code: "program-failed",
        message: expect.stringContaining(cause),
      });
    }
    await expect(host("sh game.sh", { port: 0 })).rejects.toThrow(TypeError);
  });
});
