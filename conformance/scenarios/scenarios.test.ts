import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DOMParser } from "@xmldom/xmldom";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect, record } from "../../sdk/index.ts";
import { scratchFolder } from "../../sdk/sdk.fixture.ts";
import { runScenarios, scenarioFromCapture, scenarioJunitReport, scenarioTextReport } from "../index.ts";
import { VARIANTS } from "../variant.ts";
import { bareServer, OLLEH, play, startShop } from "./scenarios.fixture.ts";

const slow = { tags: ["slow"] };

const CHAT = `# Chat reaches the other player.
bob> ping
bob< pong
ada> chatMSG si hello 0
bob< chatMSG si "ada: *" 0
`;

const EVERYTHING = `${CHAT}
ada calls shop.add {"amount": 1} -> {"total": $total=*, ...}
bob state ratio == 0.1
ada drops
bob state people.$ada.id.away == true
bob> chatMSG si "total $total" 0
ada> shop.note s "sent while away"
ada resumes
ada< chatMSG si "bob: total 1" 0
bob< shop.note s "sent while away"
bob> shop.kick s ada
ada is closed "out *"
ada reconnects
ada state people.size == 2
`;

describe.concurrent("a scenario passes", () => {
  const passes = async (text, { expect }, options) => {
    const result = await play(text, options);
    expect(result.report.ok, result.text).toBe(true);
    expect(result.warnings).toEqual([]);
  };

  test("with every kind of step", (context) => passes(EVERYTHING, context));

  test.for(VARIANTS.slice(1))("on $name", slow, ({ name }, context) => passes(EVERYTHING, context, { variant: name }));

  test.for(
    Object.entries({
      "every type, with a float as a float32": `
        ada> shop.echo fdl[2i[*sb 0.1 0.1 9007199254740993 1 2 2 a "b c" AQI=
        ada< shop.echo fdl[2i[*sb 0.100000001 0.1 9007199254740993 1 2 2 a "b *" AQI=`,
      "ranges, whole arrays and the rest": `
        ada> shop.echo 'fdl[2i[*sb' 0.1 -5 1 1 2 1 a ""
        ada< shop.echo fdl[2i[*sb 0.1..0.1 ..0 1.. $pair=* $words=* $bytes=*
        ada> shop.echo fdl[2i[*sb 1 1 1 $pair $words $bytes
        ada< shop.echo fdl[2i[*sb 1 1 1 1 2 1 a ...`,
      "captures inside strings and JSON": String.raw`
        ada> shop.note s "pay 12 to \"b*b\" for \$x"
        ada< shop.note s "pay $amount=* to $who=* for \$x"
        ada calls shop.add {amount: $amount} -> {total: 12, amount: $amount}
        ada> shop.note s {"to": "<$who>", "all": [$amount, null]}
        ada< shop.note s {"to": "<\"b\*b\">", "all": [10..20, ...]}  # a comment
        ada calls shop.order {item: "tea"} -> $order=*
        ada state orders.${"$"}{order.id} == "tea"`,
      "JSON in single quotes, as a shell has it": `
        ada> call iss 7 shop.add '{"amount": 2}'
        ada< result is 7 '{"total":2,*}'`,
      "refusals and expected errors": `
        eve joins token=bad -> refused * "* no good"
        mal joins token=bad
        mal< error ss refused *
        ada calls shop.add {"amount": -1} -> refused negative "-1 *"
        ada> chatMSG s oops
        ada< error ss wrong-signature *`,
      "rooms, names and options": `
        ada joins room=r-$unique name="Ada L" resume=off
        bob joins room=$ada.room
        eve joins
        ada> chatMSG si hi 0
        bob< chatMSG si "$ada.name: hi" 0
        bob state people.$ada.id.name == "Ada L"
        eve state people.length == 1
        ada drops
        bob state people.size < 2`,
      "paths, sets and hidden fields": `
        ada state people.$id=*.name == "ada"
        ada state people[$id] == {name: "ada", away: false}
        ada state tags == ["new"]
        ada state orders == {}
        ada state == {total: 0, ...}
        ada state secret is missing`,
      "controls and the scene": `
        ada sets shop.bell 3
        bob sees hudText is 1 "rung $count=* times"
        bob sets shop.bell $count
        bob sets shop.bell 4
        ada sees hudText is[2ff 1 "rung 4 times" 0 0 0.03125`,
      "an absence after the messages were matched or skipped": `
        bob joins
        ada> chatMSG si first 0
        bob skips
        ada> shop.whisper ss ada psst
        ada< shop.heard s psst
        bob< nothing`,
      "large whole numbers, and the standard's codes by name": `
        ada> shop.note s {"id": 1234567890123456789, "text": "1234567890123456789"}
        ada< shop.note s {"id": $id=*, "text": "1234567890123456789"}
        ada> shop.note s "id $id"
        ada< shop.note s "id 1234567890123456789"
        ada calls shop.add -> refused internal`,
      "a value that none has, also in an empty collection": `
        ada state people.*.name != "bob"
        ada state orders.* != "tea"`,
      "JSON that differs from what is ruled out": `
        ada> shop.note s {"card": 8, "cards": [2, 1]}
        ada< no shop.note s {"card": 7} for 1ms
        ada< no shop.note s {"cards": [1, 2]} for 1ms`,
      "leaving and coming back": `
        ada> chatMSG si last 0
        ada> bye s "so long"
        ada< chatMSG si "ada: last" 0
        ada joins
        ada state people.size == 1`,
    }),
  )("with %s", ([, text], context) => passes(text, context));

  test("on a server that has no optional feature", (context) =>
    passes("ada> ask\nada< tell i 1\nada drops\nada reconnects\nada> ask\nada< tell\nada leaves", context, {
      server: bareServer({ ask: "0 0 tell i\n1\n\n" }),
    }));

  test("with the players' lines handled in the file's order", slow, async (context) => {
    const players = ["ada", "bob", "eve"];
    const notes = Array.from({ length: 60 }, (_, index) => index);
    const sends = notes.map((note) => `${players[note % 3]}> shop.note s ${note}`);
    await passes([...sends, ...notes.map((note) => `ada< shop.note s ${note}`)].join("\n"), context);
  });
});

describe.concurrent("a scenario fails", () => {
  const fails = async ([, text, line, shown, server], { expect }) => {
    const result = await play(text, { server: server && bareServer(server) });
    expect(result.failure?.line, result.text).toBe(line);
    expect(result.text).toContain(shown);
  };
  const WRONG_CHECKSUM =
    "0 0 stateReset\n\n0 0 stateNew [*is\n1\n0\no\n\n0 0 stateSum iii\n0\n0\n12345\n\n0 0 stateEnd d\n0\n\n";
  const SOON = "timeout 1ms\n";
  const PING = "ada state total == 0 within 5s\n";

  test.for([
    ["another value", `${SOON}ada> chatMSG si hi 0\n${PING}ada< chatMSG si "ada: ho" 0`, 4, 'item 1 is "ada: hi"'],
    ["an escaped star", `${SOON}ada> shop.note s hi\n${PING}ada< shop.note s "h\\*"`, 4, "shop.note s hi"],
    ["a used message", `ada> shop.note s a\nada< shop.note\n${SOON}ada< shop.note`, 4, "line 2 has used it"],
    [
      "the order",
      `ada> shop.note s a\nada> shop.note s b\nada< shop.note s b\n${SOON}ada< shop.note s a`,
      5,
      "in order",
    ],
    [
      "a float64",
      `ada> shop.echo fdl[2i[*sb 0 0.1 0 0 0 0 ""\n${PING}${SOON}ada< shop.echo fdl[2i[*sb 0 0.100000001 ...`,
      4,
      "item 2 is 0.1",
    ],
    ["a misspelt name", `ada> shop.note s a\n${PING}${SOON}ada< shop.nate s a`, 4, "did you mean shop.note?"],
    [
      "a misspelt send",
      `ada> shop.noet s a\n${SOON}ada< shop.note s a`,
      3,
      "line 1: the game declares no message shop.noet",
    ],
    ["another signature", `ada> shop.note s 1\n${PING}${SOON}ada< shop.note i 1`, 4, "signature is s, not i"],
    ["a late join", `ada> shop.note s a\n${SOON}bob< shop.note s a`, 3, 'put "bob joins" before'],
    ["an error, on its own line", "ada> chatMSG s oops\nada> ping\nada< pong", 1, "error ss wrong-signature"],
    ["an error on the last line", "ada> ping\nada> control s oops", 2, "error ss wrong-signature"],
    ["an error that a wildcard would match", "ada> chatMSG s oops\nada< *", 1, "no error for ada"],
    ["an error that was passed over", "ada> chatMSG s a\nada> ping\nada< pong\nada< error", 1, "no error for ada"],
    ["a refused join", "ada joins token=bad\nada> ping", 1, "error ss refused"],
    ["an admitted join", "ada joins -> refused", 1, "it has admitted"],
    ["a kick", "bob joins\nada> shop.kick s bob\nwait 5s", 3, "the server said bye: out you go"],
    ["no close", `${SOON}ada is closed`, 2, "it is still open"],
    ["another reason", "ada> shop.kick s ada\nada is closed bored", 2, 'bye s "out you go"'],
    ["a refused call", 'ada calls shop.add {"amount": -1}', 1, 'refused negative "-1 is below 0"'],
    ["an unrefused call", 'ada calls shop.add {"amount": 1} -> refused', 1, 'the result {"total":1,"amount":1}'],
    ["another code", 'ada calls shop.add {"amount": -1} -> refused other', 1, "refused negative"],
    ["a further member", 'ada calls shop.add {"amount": 1} -> {"total": 1}', 1, "amount is not expected"],
    ["a misspelt call", "ada calls shop.ad", 1, "did you mean shop.add?"],
    ["a misspelt control", `${SOON}ada sets shop.bel 1`, 2, "did you mean shop.bell?"],
    ["an old state", `bob joins\nada> call iss 1 shop.add {amount: 1}\n${SOON}bob state total == 0`, 4, "total is 1"],
    ["a misspelt path", `${SOON}ada state poeple.size == 1`, 2, "did you mean people?"],
    ["a collection that is not empty", `${SOON}ada state people == {}`, 2, "people.1 is not expected"],
    ["a send after leaving", "ada leaves\nada> ping", 2, "ada has left"],
    ["a malformed message", "ada> ask\nada< tell", 1, "bad-value", { ask: "0 0 odd i\nx\n\n0 0 tell\n\n" }],
    ["a wrong direction", "ada> ask\nada< tell", 1, "only a client", { ask: "0 0 control ii\n1\n1\n\n0 0 tell\n\n" }],
    ["a wrong signature", "ada> ask\nwait 5s", 1, "wrong-signature", { ask: "0 0 chatMSG i\n1\n\n" }],
    [
      "a faulty patch",
      "ada> ask\nwait 5s",
      1,
      "a snapshot is faulty",
      { ask: "0 0 stateReset\n\n0 0 stateDrop [*i\n1\n9\n\n0 0 stateEnd d\n0\n\n" },
    ],
    ["a wrong checksum", "ada> ask\nwait 5s", 1, "checksum", { ask: WRONG_CHECKSUM }],
    ["a lost connection", "ada> ask\nwait 5s", 2, "to stay connected", { ask: (socket) => socket.destroy() }],
    ["a greeting that is no olleh", "ada joins", 1, "not olleh", { hello: "0 0 pong\n\n" }],
    ["a crash of a call", "ada calls shop.add -> refused", 1, "name it: -> refused internal"],
    ["an unknown call and a wildcard", "ada calls shop.ad -> refused *", 1, "name it: -> refused unknown-call"],
    ["a crash of a join", "ada joins -> refused", 1, "-> refused internal", { hello: "0 0 error ss\ninternal\nx\n\n" }],
    ...["9007199254740992", "..9007199254740992"].map((near) => [
      `a large number that rounds to ${near}`,
      `ada> shop.note s {id: 9007199254740993}\n${PING}${SOON}ada< shop.note s {id: ${near}}`,
      4,
      "is 9007199254740993",
    ]),
    [
      "a second answer",
      "ada> call iss 1 a.b null",
      1,
      "has its answer already",
      { hello: OLLEH.replace("1\n", "2\ncalls=1\n"), call: "0 0 result is\n1\n1\n\n0 0 refusal iss\n1\nno\nno\n\n" },
    ],
    ["a proxy's stand-in for a fault", "ada> ask\nwait 5s", 1, "a proxy sends", { ask: "0 0 zstar.skipped\n\n" }],
    ...[
      ["a malformed message", "0 0 odd i\nx\n\n", "bad-value"],
      ["a wrong direction", "0 0 control ii\n1\n1\n\n", "only a client"],
      ["an error", "0 0 error ss\ninternal\nboom\n\n", "no error for ada"],
      ["a cut message", "0 0 chatMSG si\nhal", "only valid messages"],
    ].flatMap(([what, last, shown]) => {
      const bye = (socket) => socket.end(last);
      const hello = OLLEH.replace("1\n", "3\nresume=abcdefgh\nwindow=9\n");
      return [
        [`${what} after leaves`, "ada leaves\nbob joins", 1, shown, { bye, hello }],
        [`${what} after the last bye`, "ada joins", 1, shown, { bye }],
      ];
    }),
    ["no calls", "ada calls a.b", 1, "answers no calls", {}],
    ["no state", `${SOON}ada state a == 1`, 2, "no state at all", {}],
    ["no resuming", "ada drops\nada resumes", 2, "no session to resume", {}],
    [
      "a session that is not resumed",
      "ada drops\nada resumes",
      2,
      "a new player",
      { hello: OLLEH.replace("1\n", "3\nresume=abcdefgh\nwindow=9\n") },
    ],
  ])("for %s", fails);

  test.for([
    ["a message that is late", "bob joins\nada> shop.later is 20 boo\nbob< nothing for 5s", 3, "shop.heard s boo"],
    [
      "a message that was passed over",
      "ada> shop.note s leak\nada> ping\nada< pong\nada< no shop.note",
      4,
      "line 3 passed",
    ],
    ["a misspelt name", "ada joins\nada< no shop.herd", 2, "did you mean shop.heard?"],
    ["an impossible signature", "ada joins\nada< no shop.heard i *", 2, "has the signature s, not i"],
    ["a closed connection", "ada> shop.kick s ada\nada is closed\nada< nothing", 3, "ada to be connected"],
    ["a misspelt wildcard", "ada joins\nada< no chatmsg* for 1ms", 2, "did you mean chatMSG?"],
    ...["{card: 7, x: 1}", '{hand: [{card: "7"}]}', `'{"card":7,'`].map((json) => [
      `a leak in ${json}`,
      `ada> shop.note s ${json}\nada< no shop.note s {card: 7}`,
      2,
      "It came during",
    ]),
    ["a leak in a whole array", 'ada> shop.note s "[1,7]"\nada< no shop.note s [7,...]', 2, "It came during"],
    ["a leak in an array", "ada> shop.note s {a: [1, 7]}\nada< no shop.note s {a: [7]}", 2, "It came during"],
    ["a leak before reconnecting", "ada> shop.note s leak\nada reconnects\nada< no shop.note", 3, "shop.note s leak"],
    [
      "one of several values",
      `ada joins\nbob joins\n${SOON}ada state people.*.name != "bob"`,
      4,
      'people.2.name is "bob"',
    ],
    ["a value of another type", `${SOON}ada state total != "1"`, 2, "another type"],
    ["a misspelt key", `${SOON}ada state people.*.nmae != "bob"`, 2, "did you mean name?"],
    ["a misspelt parent", `${SOON}ada state poeple.9 is missing`, 2, "did you mean people?"],
    ["a value that is there", `${SOON}ada state people.*.name is missing`, 2, 'people.1.name is "ada"'],
    ["a scene that has the message", `ada sets shop.bell 1\n${SOON}ada sees no hudText`, 3, "rung 1 times"],
  ])("to find nothing, for %s", fails);

  test("to find nothing on a server that has hung", slow, async ({ expect }) => {
    const server = bareServer({ ask: (socket) => socket.cork(), bye: (socket) => socket.destroy() });
    const { failure } = await play("ada> ask\nada< nothing", { server, timeoutMs: 1000 });
    expect(failure).toMatchObject({ line: 1, actual: "no pong" });
  });

  test("with the nearest of thousands of messages first, and few others", async ({ expect }) => {
    const { failure, text } = await play(`ada> shop.flash\n${PING}${SOON}ada< object ii[3f 700 1 700 5 0`);
    expect(failure).toMatchObject({ actual: "object ii[3f 700 1 700 0 0", source: "ada< object ii[3f 700 1 700 5 0" });
    expect(failure.details[0]).toBe("value 2 of item 3 is 0");
    expect(text.split("\n").length).toBeLessThan(16);
  });

  test("if its server does not start, or the run is interrupted", async ({ expect }) => {
    expect((await play(CHAT, { server: ["no-such-program"] })).text).toContain("cannot start no-such-program");
    const stop = new AbortController();
    const server = bareServer({ ask: () => stop.abort() });
    expect((await play("ada> ask\nwait 1m", { server, signal: stop.signal })).failure.actual).toBe("an interruption");
  });
});

test("a report shows a server's text as text, and no token", async () => {
  const hostile = String.raw`0 0 chatMSG si${"\n"}"\u001b[2J]]></failure>\nFAIL \u0000 ${"x".repeat(160)} hunter2-secret"${"\n"}0${"\n\n"}`;
  const echo = (socket, { values }) => socket.write(`0 0 error ss\nrefused\n${values[1].join(" ")}\n\n`);
  const results = [
    await play('ada joins token="hunter2-secret"\nada< nothing', { server: bareServer({ hello: OLLEH + hostile }) }),
    await play("ada joins token=hunter2-secret", { server: bareServer({ hello: echo }) }),
    await play("ada joins", { server: bareServer({ hello: echo }), token: "hunter2-{player}" }),
    await play("ada> shop.note s $env.PASS\nada< no shop.note", { env: { PASS: "hunter2" } }),
    await play('ada calls shop.add {"amount": -1, "password": "hunter2"}'),
  ];
  const report = { ok: false, results };
  const xml = scenarioJunitReport(report);
  for (const text of [scenarioTextReport(report), xml]) {
    expect(text).not.toContain("hunter");
    expect(text).not.toMatch(/[^\n -\uffff]/);
  }
  expect(scenarioTextReport(report).match(/^FAIL/gm)).toHaveLength(5);
  const failures = new DOMParser().parseFromString(xml, "text/xml").getElementsByTagName("failure");
  expect(failures).toHaveLength(5);
  expect(failures[0].textContent).toContain(String.raw`\x1b[2J]]></failure>\nFAIL`);
});

test("a name that looks misspelt is a warning if the scenario can still fail", async () => {
  const { failure, warnings } = await play('ada> chatMGS si hi 0\nada> "chatMsg" si hi 0\nada> ding\nada leaves', {
    server: bareServer(),
  });
  expect(failure).toBeUndefined();
  expect(warnings).toEqual(["line 1: chatMGS is no known message; did you mean chatMSG?"]);
});

test("a misspelt option and a control's value out of range are warnings", async () => {
  const { failure, warnings } = await play("ada joins rom=a game=b\nada sets shop.bell 99\nada leaves");
  expect(failure).toBeUndefined();
  expect(warnings).toEqual([
    "line 1: rom is no standard option; did you mean room?",
    "line 2: shop.bell goes from 0 to 9, so the server takes 99 as 9",
  ]);
});

describe.concurrent("a hosted program", slow, () => {
  const PROGRAM = `while read -r _ _ name _; do
    rest=x; while [ -n "$rest" ]; do read -r rest; done
    case $name in
      g.now) printf '0 0 g.card\\n\\n' ;;
      g.slow) sleep 1; printf '0 0 g.card\\n\\n' ;;
      g.hud) sleep 1; printf '0 0 hudText is\\n1\\nleak\\n\\n' ;;
      g.hang) sleep 60 ;;
      g.crash) sleep 1; echo boom >&2; exit 1 ;;
      g.bad) printf '0 0 g.card i\\nseven\\n\\n' ;;
      g.sig) printf '0 0 chatMSG i\\n1\\n\\n' ;;
    esac
  done`;
  const run = (text) => runScenarios({ program: ["sh", "-c", PROGRAM] }, [{ name: "test", text }], { timeoutMs: 3000 });

  test.for([
    ["is slow", "ada> g.slow\nada< no g.card", /test:2.*It came late/s],
    ["is slow to change the scene", "ada> g.hud\nada sees no hudText", /test:2.*hudText is/s],
    ["is slow, though a later line takes the message", "ada> g.slow\nada< nothing\nada> g.x\nada< g.card", /test:2/],
    ["is slow, though the player has left", "ada> g.slow\nada< no g.card\nada leaves", /test:2/],
    ["sends only what was skipped", "ada> g.slow\nada skips\nada< g.card within 2s", /test:3.*no such message/s],
    ["hangs", "ada> g.hang\nada< nothing", /test:2.*still running/s],
    ["crashes", "ada> g.crash", /status 1.*boom/s],
    ["writes a malformed message", "ada> g.bad", /only valid messages.*bad-value/s],
    ["writes a wrong signature", "ada> g.sig", /only valid messages.*wrong-signature/s],
  ])("fails if it %s", async ([, text, shown], { expect }) => {
    const report = await run(text);
    expect(report.ok).toBe(false);
    expect(scenarioTextReport(report)).toMatch(shown);
  });

  test.for([
    ["only a later line causes the message", "ada joins\nada< no g.card\nada> g.now\nada> g.now\nada< g.card"],
    ["its slow message is skipped", "ada> g.slow\nada skips\nada< nothing"],
  ])("passes if %s", async ([, text], { expect }) => {
    const report = await run(text);
    expect(report.results[0]).toMatchObject({ failure: undefined, warnings: [] });
  });
});

describe("a file", () => {
  const neverStarted = { server: () => expect.unreachable() };

  test.for([
    ["# only a comment\nwait 1s", "test: the scenario has no steps"],
    ["ada> chatMsg si hi 0", "test:1: there is no message chatMsg; did you mean chatMSG?"],
    ["ada> chatMSG hello 0", '"hello" is not a signature'],
    ["ada< chatMSG is 0 hi", "chatMSG has the signature si, not is"],
    ["ada< control ii 1 1", "only a client sends control"],
    ["ada> chatMSG si hello there 0", "put a string with spaces in quotes"],
    ["ada< chatMSG si hi", "a value is missing for item 2"],
    ["ada> control ii * 1", "item 1 (i) of control"],
    ["ada> chatMSG si “hi there” 0", "“ is a curly quote"],
    ['ada> chatMSG si "hi” 0', "a curly quote does not close it"],
    ["ada calls a.b {“a”: 1}", "“ is a curly quote"],
    ["ada calls a.b {a: 1", "expected a comma or }"],
    ["ada calls a.b {a: *}", "expected a JSON value"],
    ["ada< a.b i $count=*\nada> a.b i $cuont", "test:2: $cuont has no value; did you mean count?"],
    ["ada joins token=$env.NOT_SET_ANYWHERE", "NOT_SET_ANYWHERE is not set"],
    ["ada join", "did you mean joins?"],
    ["alice joins\nalcie< nothing", "alcie has not joined; did you mean alice?"],
    ["ada joins\nada< nothing within 1s", "write for here"],
    ["ada< pong within 2", "a time with its unit"],
    ["ada joins\nwait 2", "a time with its unit"],
    ["ada sees chatMSG", "not a message that a scene keeps"],
    ["ada state a.b", "expected ==, !="],
    ['ada joins token="top secret" room', "ada joins token=*** room"],
    ["ada> \x1b[2J", String.raw`ada> \u001b[2J`],
  ])("with the line %j is refused before a server starts", async ([text, shown]) => {
    const sources = [
      { name: "good", text: CHAT },
      { name: "test", text },
    ];
    await expect(runScenarios(neverStarted, sources)).rejects.toMatchObject({
      code: "bad-syntax",
      message: expect.stringContaining(shown),
    });
  });

  test("reads the same however it was saved, and a folder stands for its scenarios", async () => {
    const folder = scratchFolder();
    const text = 'ada> ask\n\nada< tell s "Grüße x"';
    const forms = {
      "bom-crlf": `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`,
      "cr-tabs": text.replaceAll("\n", " \t\r\t").replace(" s ", "\ts\t"),
      "utf16-be": Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
      "utf16-le": Buffer.from(`\ufeff${text}`, "utf16le"),
    };
    mkdirSync(join(folder, "inner"));
    for (const [name, content] of Object.entries(forms))
      writeFileSync(join(folder, "inner", `${name}.scenario`), content);
    for (const name of ["UP.SCENARIO", "x.scenario.txt"]) writeFileSync(join(folder, name), text);
    writeFileSync(join(folder, "latin1.txt"), Buffer.from(text, "latin1"));
    const server = bareServer({ ask: "0 0 tell s\nGrüße x\n\n" });
    expect(scenarioTextReport(await runScenarios({ server }, [folder]))).toContain("6 passed, 0 failed");
    await expect(runScenarios(neverStarted, [join(folder, "latin1.txt")])).rejects.toThrow("is not UTF-8");
    await expect(runScenarios(neverStarted, [join(folder, "none")])).rejects.toMatchObject({ code: "file-failed" });
  });

  test("gets a new server, or finds a running one without the players of the file before", async () => {
    const first = { name: "first", text: 'ada calls shop.add {"amount": 1} -> {"total": 1, ...}\nbob drops' };
    expect((await runScenarios({ server: startShop }, [first, first])).ok).toBe(true);
    const server = await startShop();
    onTestFinished(() => server.close());
    const report = await runScenarios(server.url, [first, { name: "second", text: "eve state people.size == 1" }]);
    expect(report.ok, scenarioTextReport(report)).toBe(true);
  });
});

describe("a capture", () => {
  async function recordShop() {
    const server = await startShop();
    onTestFinished(() => server.close());
    const file = join(scratchFolder(), "shop.zstar");
    const recorder = await record(server.url, file, { port: 0 });
    const messages = { "shop.flash": "", "shop.note": "s" };
    const ada = await connect(recorder.url, {
      name: "ada",
      token: "hunter2",
      options: { apiKey: "hunter3" },
      messages,
    });
    const bob = await connect(recorder.url, { name: "Bob B" });
    await bob.ping();
    ada.send("shop.flash");
    ada.send("shop.note", 'costs $five, "5*5" \\ \x1b\n');
    const { id } = await ada.call("shop.order", { item: "tea" });
    await ada.call("shop.cancel", { id });
    await ada.call("shop.cancel", { id }).catch(() => {});
    await bob.call("shop.add", { amount: 5 });
    bob.control("shop.bell", 2);
    await bob.ping();
    const isBack = new Promise((resolve) => ada.onReconnect(resolve));
    ada.connection.destroy();
    await isBack;
    ada.chat("back in 2");
    await ada.ping();
    await bob.ping();
    await Promise.all([ada.close(), bob.close()]);
    await recorder.close();
    // On a busy machine, a reply could be too late to count as one.
    writeFileSync(file, readFileSync(file, "utf8").replace(/^(\d+ 0 \w+ d\n).*/gm, "$10"));
    return { file, url: server.url };
  }
  const env = { APIKEY: "another" };

  test("becomes a short scenario with no secret, which passes on the same server", async () => {
    const { file, url } = await recordShop();
    const { text } = await scenarioFromCapture(file);
    expect(text).not.toMatch(/hunter|object|resumeAck|ping/);
    expect(text).toContain("ada joins apiKey=$env.APIKEY\n");
    expect(text).toContain('ada calls shop.cancel {"id": "$id_1"} -> refused no-order\n');
    expect(text).toContain('player< chatMSG si "ada: back in 2" 0\n');
    expect(text).toContain("player sets shop.bell 2\n");
    expect(text).toContain("ada resumes\n");
    expect(text.split("\n").length).toBeLessThan(35);
    const report = await runScenarios(url, [{ name: "made", text }], { env });
    expect(report.ok, text + scenarioTextReport(report)).toBe(true);
  });

  test("leaves out what a server sends by itself, and keeps pauses and errors", async () => {
    const from = (side, seconds, ...messages) => `1 0 from${side} d\n${seconds}\n\n${messages.join("")}`;
    const tick = "0 0 shop.tick i\n1\n\n";
    const file = join(scratchFolder(), "ticks.zstar");
    const capture = [
      "0 1 capture i\n1\n\n",
      from("Client", 0, "0 0 hello s\nada\n\n"),
      from("Server", 0, OLLEH, tick),
      ...[1, 2, 3].map((seconds) => from("Server", seconds, tick)),
      from("Client", 3.5, "0 0 ask s\n[password]\n\n"),
      from("Server", 3.6, tick, "0 0 tell is\n17\nat 12:30\n\n", "0 0 error ss\nnot-allowed\nline 9\n\n"),
    ];
    writeFileSync(file, capture.join(""));
    expect((await scenarioFromCapture(file)).text.split("\n").slice(3)).toEqual([
      "ada joins",
      "wait 3.5s",
      "ada> ask s $env.PASSWORD",
      'ada< tell is * "at *"  # recorded: 17',
      "ada< error ss not-allowed *",
      "",
    ]);
  });

  test("tells a password from other hidden lines, and names the variables that it lacks", async () => {
    const from = (side, message) => `1 0 from${side} d\n0\n\n${message}`;
    const hidden = from("Client", "0 0 chatMSG si\n[password]\n0\n\n");
    const prompt = from("Server", "0 0 chatMSG si\nPassword:\n0\n\n");
    const start = `0 1 capture i\n1\n\n${from("Client", "0 0 hello s\nada\n\n")}${from("Server", OLLEH)}`;
    const file = join(scratchFolder(), "mud.zstar");
    writeFileSync(file, start + hidden + prompt + hidden + hidden);
    const { text, result } = await scenarioFromCapture(file, { server: startShop }, { env: { PASSWORD: undefined } });
    expect(text.match(/\$env\.\w+/g)).toEqual(["$env.LINE_1", "$env.PASSWORD", "$env.LINE_2"]);
    expect(result.failure.expected).toContain("LINE_1, PASSWORD, LINE_2 in the environment");
  });

  test("keeps the values that a server repeats, and gives up the others", slow, async () => {
    const { file } = await recordShop();
    const { text, result } = await scenarioFromCapture(file, { server: startShop });
    expect(result.failure).toBeUndefined();
    expect(text).toContain('-> {"id": $id_1=*, "roll": *, "price": 30, "buyer": 1}\n');
    expect(text).toContain('ada< chatMSG si "ada is number * in line" 0\n');
    expect(text).toContain('-> {"total": 5, "amount": 5}\n');
    expect((await play(text, { env })).failure).toBeUndefined();
  });
});
