import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../sdk/index.ts";
import { start } from "../sdk/sdk.fixture.ts";
import { tappedServer } from "./broken/broken.fixture.ts";
import { crashesOn, misreads, miswrites, omits } from "./broken/taps.fixture.ts";
import { conform, htmlReport, listCases, textReport } from "./index.ts";

const broken = (flaw) => tappedServer(flaw, "text/stream");
const verdicts = ({ results }) => Object.fromEntries(results.map(({ id, verdict }) => [id, verdict]));
const node = (script) => [process.execPath, "--eval", script];

async function listening(onConnection) {
  const server = createServer((socket) => onConnection(socket.on("error", () => {}).resume()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(server, { url: `zstar://127.0.0.1:${server.address().port}/` });
}

describe("a run that cannot continue fails", () => {
  test("a server that cannot be reached", async () => {
    const server = await listening(() => {});
    await once(server.close(), "close");
    const report = await conform(server.url);
    expect(report).toMatchObject({
      ok: false,
      results: [],
      problems: [expect.stringContaining("nothing is listening")],
    });
    expect(report.counts.notRun).toBeGreaterThan(50);
  });

  test("a silent server costs one connection, whatever the number of cases", async () => {
    let connections = 0;
    const report = await conform((await listening(() => connections++)).url, { timeoutMs: 300, variants: "all" });
    expect(report.ok).toEqual(false);
    expect(verdicts(report)).toEqual({ "basics/greet-and-ping": "fail" });
    expect(connections).toEqual(1);
  });

  test("a server that leaves out the empty line is told so", async () => {
    const { url } = await listening((socket) => socket.end("0 0 olleh s[*s\nx\n1\nversion=1\n"));
    expect(textReport(await conform(url))).toContain("29 bytes arrived with no empty line after them");
  });

  test("a server that refuses the runner", async () => {
    const { url } = await start({ name: "inn", login: () => ({ refuse: "members only" }) });
    const report = await conform(url, { timeoutMs: 2000 });
    expect(report).toMatchObject({ ok: false, problems: [expect.stringContaining("members only")] });
  });

  test("a server at a URL that crashes ends the run at that case", async () => {
    const server = await broken(crashesOn(/NaN/)).server();
    onTestFinished(server.close);
    const report = await conform(server.url, { only: ["text/floats", "text/not-finite", "text/strings"] });
    expect(verdicts(report)).toEqual({ "text/floats": "pass", "text/not-finite": "fail" });
    expect(report).toMatchObject({
      ok: false,
      counts: { notRun: 1 },
      problems: [expect.stringContaining("text/not-finite")],
    });
  });

  test("a server that the search for variants kills", async () => {
    const report = await conform(broken(crashesOn(/^\xfa/)), { only: ["basics"], variants: "all" });
    expect(report).toMatchObject({ ok: false, problems: [expect.stringContaining("tried on binary/stream")] });
  });

  test.each([
    [["no-such-program"], "cannot start no-such-program: there is no such program"],
    [node("console.log('Serving!'); process.exit(3)"), /listening on.*exited with status 3.*Serving!/],
    [node("console.log('listening on port 80')"), "line has an invalid URL"],
  ])("the command %j", async (server, cause) => {
    expect(await conform({ server })).toMatchObject({ ok: false, problems: [expect.stringMatching(cause)] });
  });

  test.each([
    [{ only: ["handshake"] }, "no selected case is for this variant"],
    [{ only: ["limits/slow-*"] }, "add --slow"],
    [{ only: ["gathered/sessions"] }, "no selected case is applicable"],
    [{ only: ["text"], skip: ["text/*"] }, "nothing was tested"],
  ])("the selection %j", async (options, cause) => {
    expect(await conform((await start()).url, options)).toMatchObject({
      ok: false,
      problems: [expect.stringContaining(cause)],
    });
  });

  test("an interrupted run keeps its results", async () => {
    const stop = new AbortController();
    const onProgress = ({ kind, id }) => kind === "case" && id === "greeting/version" && stop.abort();
    const report = await conform((await start()).url, { signal: stop.signal, onProgress });
    expect(Object.keys(verdicts(report))).toEqual(["basics/greet-and-ping", "greeting/client-first"]);
    expect(report).toMatchObject({ ok: false, problems: ["the run was interrupted"] });
  });
});

test("a spawned server that crashes is restarted, and its standard error is reported with that case", async () => {
  const script = `require("net").createServer((socket) => socket.on("error", () => {}).on("data", (bytes) => {
    if (bytes.includes("NaN")) throw new Error("boom");
    socket.write(String(bytes).replace(/hello.*?\\n\\n/s, "olleh s[*s\\nx\\n1\\nversion=1\\n\\n").replaceAll("ping", "pong"));
  })).listen(0, "127.0.0.1", function () { console.log("> a banner\\nlistening on zstar://127.0.0.1:" + this.address().port + "/"); });`;
  const report = await conform({ server: node(script) }, { only: ["text/not-finite", "handling/order"] });
  expect(verdicts(report)).toMatchObject({ "text/not-finite": "fail", "handling/order": "pass" });
  expect(report.results[0].standardError).toContain("Error: boom");
  expect(report.results[0].findings.at(-1).actual).toBe("it exited with status 1");
});

test("a mistake in every message is one failure, and its rerun shows it again", async () => {
  const subject = broken(miswrites(/\n/g, "\r\n"));
  const report = await conform(subject, { only: ["text"] });
  const failed = report.results.filter(({ verdict }) => verdict !== "pass");
  expect(failed).toMatchObject([{ id: "output/everything", findings: [{ requirement: { id: "TEXT-11" } }] }]);
  const options = JSON.parse(/\{.*\}/.exec(failed[0].findings[0].rerun)[0]);
  expect(verdicts(await conform(subject, options))["output/everything"]).toBe("fail");
});

test("a table shows each row that fails, with that row's bytes", async () => {
  const [{ findings }] = (await conform(broken(misreads(/0x10|3\.0/, "1")), { only: ["text/integers"] })).results;
  expect(findings.map(({ input }) => input)).toEqual(["hexadecimal", "a point in an i"]);
  const sent = findings[1].exchange.find(({ kind }) => kind === "sent");
  expect(Buffer.from(sent.hex, "hex").toString()).toBe("0 0 ping i\n3.0\n\n0 0 ping\n\n");
});

test("a server that never frees a place stops the run and fails", { tags: ["slow"] }, async () => {
  let places = 4;
  const { url } = await start({ name: "inn", login: () => places-- > 0 });
  const report = await conform(url, { timeoutMs: 2000 });
  expect(report).toMatchObject({ ok: false, problems: [expect.stringContaining("stopped serving")] });
});

test.each([
  ["writes nothing", ["sh", "-c", "cat > /dev/null"]],
  ["exits at once", ["sh", "-c", "exit 0"]],
])("a program that %s fails", async (_name, program) => {
  expect((await conform({ program }, { timeoutMs: 1000 })).ok).toBe(false);
});

test("endless empty lines end in a report", { tags: ["slow"] }, async () => {
  const { url } = await listening((socket) => socket.end("\n".repeat(9 << 20)));
  expect(await conform(url)).toMatchObject({
    ok: false,
    problems: [expect.stringContaining("more than the runner reads")],
  });
});

test("a token that the server logs or repeats is masked too", async () => {
  const server = () =>
    serve({ name: "inn", login: ({ token }) => ({ refuse: `${token} or ${token}?` }) }, { port: 0, log() {} });
  const logging = node(`console.error("got hunter2")`);
  for (const subject of [{ server }, { server: logging }]) {
    const all = JSON.stringify(await conform(subject, { token: "hunter2", timeoutMs: 1000 }));
    expect(all.includes("*******")).toEqual(true);
    expect(all.includes("hunter2")).toEqual(false);
  }
});

test("a warning fails only a strict run", async () => {
  const run = (strict) => conform(broken(omits("bye")), { only: ["closing/shutdown"], strict });
  expect(await run(false)).toMatchObject({ ok: true, counts: { warning: 1 } });
  expect(await run(true)).toMatchObject({ ok: false, counts: { warning: 1 } });
});

test.each([
  [["text/floats # commas"], true],
  [["text/stream text/floats TEXT-8"], true],
  [["text/floats TEXT-14"], false],
  [["binary/stream text/floats"], false],
  [[], false],
  [["text/floats", "text/bytes"], false],
  [["text/floats", "limits/largest"], true],
])("with the known failures %j, ok is %s", async (knownFailures, ok) => {
  const report = await conform(broken(misreads("1,5", "1.5")), { only: ["text/floats", "text/bytes"], knownFailures });
  expect(report.ok).toBe(ok);
  expect(textReport(report).includes("known failure, but passes")).toBe(knownFailures.includes("text/bytes"));
});

test("a case sends the same for a seed, alone or among others, and something else for another", async () => {
  const sent = async (seed, ...others) => {
    const chunks = [];
    const subject = broken({
      reads: (chunk) => void (!/^0 0 (hello|ping\n|ping s\nbarrier \w+\n\n$)/.test(chunk) && chunks.push(chunk)),
    });
    await conform(subject, { seed, only: ["values/random", ...others] });
    return chunks.join("").replace(/0 0 (ping s\nbarrier.*|bye)\n\n/g, "");
  };
  const first = await sent(5);
  expect(first.match(/ping \S{8}/g).length).toEqual(12);
  expect(await sent(5, "greeting/version")).toEqual(first);
  expect(await sent(6)).not.toEqual(first);
});

test.each(["text/stream", "binary/stream", "text/datagram"])("no report on %s holds the token", async (variant) => {
  const subject = tappedServer(
    variant.endsWith("stream") ? omits("olleh") : { takes: (packet) => (packet.kind === "data" ? [] : undefined) },
    variant,
  );
  const report = await conform(subject, { variants: [variant], token: "hunter2", timeoutMs: 1000 });
  const all = JSON.stringify(report) + textReport(report) + htmlReport(report);
  expect(all).toContain(Buffer.from("token=*******").toString("hex"));
  expect(all).not.toMatch(/hunter2|68 ?75 ?6e ?74/);
});

test("filters take ids, groups, requirements and stars", () => {
  const ids = (only, skip) => listCases("server", { only, skip }).map(({ id }) => id);
  expect(ids(["text/floats", "conn-19"])).toEqual(["text/floats", "errors/unknown-code"]);
  expect(ids(["moving"], ["*/*ed", "*cookies"])).toEqual(["moving/mid-transfer"]);
});

test.each([
  ["zstar://x/", { only: ["text/float"] }, 'the filter "text/float" matches no case'],
  ["zstar://x/", { knownFailures: ["", "text/float"] }, 'line 2 of the known failures names "text/float"'],
  ["zstar://x/", { knownFailures: ["text/floats text/bytes"] }, "which is not a requirement id"],
  ["zstar://x/", { knownFailures: ["output/everything"] }, "name the requirements"],
  ["zstar://x/", { only: "basics" }, "only must be a list"],
  ["zstar://x/", { variants: ["text"] }, "there is no variant text"],
  ["zstar://x/", { timeoutMs: 0 }, "timeout"],
  ["http://x/", {}, "is not a z* URL"],
  [{ program: ["sh"] }, { variants: ["text/datagram"] }, "a program cannot be tested on text/datagram"],
  [{ server: "sh game.sh" }, {}, "a list of a program and its arguments"],
  [{ game: ["sh"] }, {}, "give a URL, or an object"],
])("%j with %j is rejected", async (subject, options, cause) => {
  const error = await conform(subject, options).catch((thrown) => thrown);
  expect(error.constructor).toEqual(TypeError);
  expect(error.message).toEqual(expect.stringContaining(cause));
});

test("a case whose load does not fit in the time is named, and does not pass", async () => {
  const game = { name: "slow", login: () => new Promise((resolve) => setTimeout(resolve, 50, true)) };
  const report = await conform((await start(game)).url, { only: ["wear/many-players"], timeoutMs: 2000 });
  expect(report.results).toMatchObject([{ verdict: "not-applicable", isOutOfTime: true }]);
  expect(textReport(report)).toContain("not checked for lack of time: wear/many-players");
});
