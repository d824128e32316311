import { describe, expect, test } from "vitest";
import { tappedServer } from "../broken/broken.fixture.ts";
import { changes, crashesOn, garbles, hangsUpOn, misreads, miswrites, omits } from "../broken/taps.fixture.ts";
import { MalformedMessage } from "../harness/outcomes.ts";
import { conform, htmlReport, textReport } from "../index.ts";
import { message } from "../wire/message.ts";
import { Splitter } from "../wire/splitter.ts";
import { linesOf } from "../wire/text.ts";
import { blameEcho, blameMalformed } from "./written-text.ts";

const SLOW = { tags: ["slow"] };
const run = (flaw, only, options = {}) => conform(tappedServer(flaw, "text/stream"), { only, ...options });
const failures = ({ causes }) =>
  causes
    .filter(({ requirement }) => requirement.level === "MUST")
    .map(({ requirement, cases }) => [requirement.id, cases.length]);

/** Writes the values of one type in another way. `spell` gets a value's canonical line. */
const spells = (scalars, spell) =>
  changes("pong", (pong) => {
    const lines = linesOf(pong).map(({ scalar, text }) => (scalars.includes(scalar) ? spell(text) : text));
    return Buffer.from([`0 0 pong ${pong.signature}`.trim(), ...lines, "\n"].join("\n"));
  });

const fifteenDigits = spells("d", (text) => (text === "-0" ? text : Number(text).toPrecision(15)));

test.each([
  ["d", 1 / 3, "0.333333333333333", "TEXT-13"],
  ["d", 1e-7, "0.000000", "TEXT-13"],
  ["d", Number.MAX_VALUE, "1.79769313486232e+308", "TEXT-13"],
  ["f", 16_777_216, "1.67772e+07", "TEXT-13"],
  ["f", 1.5, "1,5", "TEXT-13"],
  ["d", 0.1, "0.10000000149011612", "MSG-4"],
  ["d", -0, "0", "MSG-4"],
  ["d", 0.1, "1e-1", undefined],
  ["i", 7, "7.0", "TEXT-12"],
  ["l", 2n ** 53n + 1n, "9007199254740992", "MSG-4"],
  ["s", "", "", "TEXT-15"],
  ["s", "a\nb", "a\nb", "TEXT-15"],
  ["s", '"a"', '"a"', "TEXT-15"],
  ["s", "é", "?", "MSG-4"],
  ["b", Buffer.of(1), "AQ", "TEXT-16"],
  ["b", Buffer.of(1), "Ag==", "MSG-4"],
  ["[*i", [7, 8], "3\n7\n8", "MSG-1"],
])("a pong %s of %o that is written %j breaks %s", (signature, value, written, rule) => {
  const bytes = Buffer.from(`0 0 pong ${signature}\n${written}\n\n`);
  expect(blameEcho(message("pong", signature, value), bytes)?.requirement).toBe(rule);
});

test.each([
  ["0 0 sky [3f\n0\nnan\n1\n\n", "TEXT-13", "a finite number"],
  ["\n0 0 a.b [*sf\n1\nx\n1,5\n\n", "TEXT-13", "a finite number"],
  ["0 0 objectRemove i\n1.0\n\n", "TEXT-12", "an integer in decimal digits"],
  ["0 0 objectRemove i\n4294967295\n\n", "MSG-1", "in the range of an i"],
  ["0 0 chatMSG si\n\n", "TEXT-15", "a string that is empty"],
  ["0 0 sky [3f\n0\n1\n\n", "MSG-1", "3 values for the item [3f"],
  ["0 0 olleh s[*s\nx\nversion=1\n\n", "MSG-1", "a count for the item [*s"],
])("the message %j breaks %s", (text, rule, expected) => {
  const [sent] = new Splitter("text").push(Buffer.from(text));
  const violation = blameMalformed(new MalformedMessage("MSG-1", "", sent));
  expect(violation.requirement).toBe(rule);
  expect(violation.expected).toContain(expected);
});

test("floats of 15 digits are one cause, in every report, and no case blames its own rule", async () => {
  const report = await run(fifteenDigits, ["values/digits", "values/random", "text/cut-anywhere"]);
  expect(failures(report)).toEqual([["TEXT-13", 3]]);
  const [framing] = report.results.find(({ id }) => id === "text/cut-anywhere").findings;
  expect(framing).toMatchObject({ requirement: { id: "TEXT-13" }, seenAs: "TEXT-4" });

  const text = textReport(report);
  expect(text).toMatch(/^3 cases failed because of 1 broken rule\..*\n\nFAIL TEXT-13 in 3 cases: values\/digits, /);
  expect(text).toMatch(/expected +"0\.3333333333333333" in line 4.*\n +actual +"0\.333333333333333"\n +rerun .*digits/);
  expect(text).not.toContain("TEXT-4");
  expect(text.split("\n").length).toBeLessThan(16);
  expect(textReport(report, undefined, { verbose: true })).toMatch(/seen as +TEXT-4.*exchange/s);
  expect(htmlReport(report)).toMatch(/3 cases failed because of 1 broken rule.*<section><h3>.*TEXT-13/s);
});

describe.concurrent("a first draft", SLOW, () => {
  const FAULTS = ["text/counts", "text/floats", "text/bytes", "errors/one-each", "closing/half-close"];
  const skipsFaults = changes("error", ({ values }) => (values[0].startsWith("bad-") ? [] : undefined));
  const hangsUp = changes("error", (_error, { runner }) => {
    runner.destroy();
    return [];
  });
  const checksNothing = changes("error", () => "0 0 pong i\nx\n\n");
  const bare = spells("s", (text) => (text.startsWith('"') ? JSON.parse(text) : text));
  const rounds = garbles(/l/, (value) => (typeof value === "bigint" ? value - (value % 2n) : value));

  test.for([
    ["has no errors", skipsFaults, ["text/counts", "text/floats", "closing/half-close"], "CONN-15"],
    ["hangs up at a fault", hangsUp, FAULTS, "CONN-15"],
    ["repeats what is faulty", checksNothing, FAULTS, "TEXT-17"],
    [
      "dies of a fault",
      changes("error", (_error, { crash }) => void crash()),
      ["text/bytes", "errors/line-number"],
      "CONN-15",
    ],
    [
      "hangs up at a faulty error too",
      hangsUpOn(/ i\nx\n|error i\n/),
      ["errors/one-each", "errors/never-answered"],
      "CONN-15",
    ],
    ["has one code", miswrites(/^bad-\w+/m, "bad-header"), FAULTS, "TEXT-18"],
    ["takes a second greeting", omits("error", "not-allowed"), ["greeting/pair", "handling/direction"], "CONN-13"],
    ["quotes nothing", bare, ["values/strings", "values/random", "text/cut-anywhere"], "TEXT-15"],
    ["keeps 53 bits", rounds, ["values/integers", "text/byte-by-byte"], "MSG-4"],
    ["reads no bytes", misreads(/(?<=^0 0 ping \S*)b/gm, "B"), ["values/bytes", "values/random"], "TEXT-10"],
    ["reads no CRLF", misreads(/\r\n/g, "?\n\n"), ["text/line-ends", "greeting/hand-typed"], "TEXT-1"],
  ])("that %s has one cause", async ([, flaw, only, rule], { expect }) => {
    const report = await run(flaw, only);
    expect(failures(report), textReport(report)).toEqual([[rule, only.length]]);
  });

  test("that is wrong only where a case looks keeps that case's rule", async ({ expect }) => {
    const report = await run(
      misreads(/[\x80-\xff]/g, (byte, _at, chunk) => (chunk.length < 4 ? "?" : byte)),
      ["text/byte-by-byte"],
    );
    expect(failures(report)).toEqual([["TEXT-4", 1]]);
  });

  test("that dies of one input only keeps the rule for that input", async ({ expect }) => {
    expect(failures(await run(crashesOn(/NaN/), ["text/not-finite"]))).toEqual([["MSG-3", 1]]);
  });

  test("is excused by a known failure that names either rule", async ({ expect }) => {
    const knownFailures = ["text/counts TEXT-6", "text/floats CONN-15"];
    const report = await run(skipsFaults, ["text/counts", "text/floats"], { knownFailures });
    expect(report).toMatchObject({ ok: true, causes: [], counts: { fail: 2 } });
  });

  test("that falls silent after a fault costs the whole timeout only once", async ({ expect }) => {
    const fallsSilent = {
      writes({ name }, io) {
        io.isMute ||= name === "error";
        return io.isMute ? [] : undefined;
      },
    };
    const report = await run(fallsSilent, FAULTS.slice(0, 4), { timeoutMs: 2000 });
    expect(failures(report)).toEqual([["CONN-15", 4]]);
    const waits = report.results.flatMap(({ findings }) =>
      findings.map(({ actual }) => /silence for (\S+)/.exec(actual)[1]),
    );
    expect(waits).toEqual(["0.5", "0.1", "0.1", "0.1"]);
  });

  test("whose pong has no values stops the run", async ({ expect }) => {
    const report = await run(
      changes("pong", () => message("pong")),
      ["values"],
      { timeoutMs: 1000 },
    );
    expect(failures(report)).toEqual([["CONN-20", 1]]);
    expect(report.problems).toEqual([expect.stringContaining("a ping with a string")]);
  });
});
