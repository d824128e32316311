import { describe, expect, test } from "vitest";
import { connect } from "../../sdk/index.ts";
import { tappedServer } from "../broken/broken.fixture.ts";
import { drawingGame } from "../broken/scene.fixture.ts";
import { statefulGame } from "../broken/sessions.fixture.ts";
import { misreads, miswrites, omits } from "../broken/taps.fixture.ts";
import { conform, listCases, textReport } from "../index.ts";
import { PROFILES } from "../standard/profiles.ts";
import { readSpec } from "../standard/spec-files.ts";
import { variantNamed } from "../variant.ts";
import { assessProfiles } from "./assess.ts";
import { Claims } from "./claims.ts";

const server = (flaw, game) => tappedServer(flaw, "text/stream", game);
const statusOf = ({ profiles }, name) => profiles.find((profile) => profile.name === name).status;

test("the chapter's table says what profiles.json does, and each group exists", () => {
  const rows = readSpec("profiles.md").match(/^\| `\w+` \| \[.*/gm);
  const cells = rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  const read = cells.map(([name, chapters, needs, server, client]) => ({
    name: name.replaceAll("`", ""),
    chapters: chapters.match(/\w+\.md/g),
    needs: needs.match(/\w+/g) ?? [],
    server,
    client: client || null,
  }));
  expect(PROFILES).toMatchObject(read);
  const groups = listCases("server").map(({ id }) => id.split("/")[0]);
  expect(groups).toEqual(expect.arrayContaining(PROFILES.flatMap((profile) => profile.groups)));
});

test.each([
  [["state"], ["text/stream"], ["text/stream"]],
  [["binary"], ["text/websocket"], ["text/websocket", "binary/websocket"]],
  [["binary"], ["binary/stream"], ["binary/stream"]],
  [["datagram"], ["text/stream"], ["text/stream", "text/datagram"]],
  [["datagram", "binary"], ["text/stream"], ["text/stream", "binary/stream", "text/datagram", "binary/datagram"]],
])("claiming %j on %j tests %j", (names, chosen, tested) => {
  const variants = new Claims("server", names).withVariants(chosen.map(variantNamed));
  expect(variants.map(({ name }) => name)).toEqual(tested);
});

test.each([
  ["zstar://x/", ["stat"], 'a server has no profile "stat"; choose from core, binary'],
  ["zstar://x/", "state", "profiles must be a list"],
  [{ client: ["sh"] }, ["accounts"], "a client has no profile"],
  [{ codec: ["sh"] }, ["core"], "only a server or a client has profiles"],
])("%j cannot claim %j", async (subject, profiles, cause) => {
  await expect(conform(subject, { profiles })).rejects.toMatchObject({
    code: "invalid-argument",
    message: expect.stringContaining(cause),
  });
});

describe("the standing with each profile", () => {
  /** Assesses a run on two variants in which every case passes, but for those in `changed`. */
  function standing(role, changed, claimed = []) {
    const cases = listCases(role);
    const variants = [{ name: "text/stream" }, { name: "binary/stream" }, { name: "text/datagram", absence: "no" }];
    const results = ["text/stream", "binary/stream"].flatMap((variant) =>
      cases
        .filter((one) => !one.isSlow && one.variants.includes(variant) && changed[`${variant} ${one.id}`] !== null)
        .map(({ id }) => ({ id, variant, verdict: "pass", findings: [], ...changed[`${variant} ${id}`] })),
    );
    const profiles = assessProfiles({ role, variants, results }, cases, new Claims(role, claimed));
    return Object.fromEntries(profiles.map(({ name, status }) => [name, status]));
  }

  const FAIL = { verdict: "fail" };
  test.each([
    [{}, { core: "met", binary: "met", datagram: "lacking", state: "met" }],
    [{ "text/stream chat/echo": { verdict: "not-applicable" } }, { core: "met" }],
    [{ "text/stream closing/shutdown": { verdict: "warning" } }, { core: "met" }],
    [{ "binary/stream values/floats": FAIL }, { core: "met", binary: "failed" }],
    [{ "text/stream values/floats": FAIL }, { core: "failed", state: "failed" }],
    [{ "text/stream resume/replay": FAIL }, { core: "met", resume: "failed", accounts: "failed" }],
    [{ "text/stream state/clock": null }, { core: "met", state: "untested" }],
    [
      { "text/stream calls/resume": { verdict: "not-applicable", lacks: "resume" } },
      { calls: "met", resume: "lacking" },
    ],
  ])("after %j is %j", (changed, statuses) => {
    expect(standing("server", changed)).toMatchObject(statuses);
  });

  test("a client meets a profile that cannot be seen only if it claims it", () => {
    expect(standing("client", {}, ["calls"])).toMatchObject({ state: "met", scene: "untested", calls: "met" });
  });
});

test("a claim fails the cases that find the profile missing, and no other", async () => {
  const only = ["state", "resume/tokens", "greeting/wrong-token", "handling/pong"];
  const subject = server(misreads(/resume=.*/, "x"));
  const unclaimed = await conform(subject, { only });
  expect(unclaimed.ok).toBe(true);
  expect(statusOf(unclaimed, "state")).toBe("lacking");

  const report = await conform(subject, { only, profiles: ["state"] });
  expect(report.ok).toBe(false);
  expect(report.results.filter(({ verdict }) => verdict === "not-applicable").map(({ id }) => id)).toEqual([
    "greeting/wrong-token",
    "resume/tokens",
  ]);
  expect(report.causes).toMatchObject([{ requirement: { id: "PROFILE-1" } }]);
  expect(textReport(report)).toMatch(/since it claims state\n.*no state.*\n.*"profiles":\["state"\]/);
  expect(textReport(report)).toContain("profiles met: none; failed: state; lacking: resume, accounts; claimed but");
});

describe.concurrent("with its claim", { tags: ["slow"] }, () => {
  test.for([
    ["resume", misreads(/resume=.*/, "x")],
    ["calls", miswrites("calls=1", "calls=0")],
    ["lobby", misreads(/^(roomList|roomJoin)=/gm, "x=")],
    ["accounts", misreads(/^takeover=/gm, "x=")],
    ["binary", misreads(/^\xfa/, "?"), "basics"],
    ["datagram", {}, "basics"],
  ])("a server that lacks %s fails", async ([name, flaw, group = name], { expect }) => {
    const report = await conform(server(flaw), { only: [group], profiles: [name] });
    expect(report).toMatchObject({ ok: false, problems: [], causes: [{ requirement: { id: "PROFILE-1" } }] });
    expect(statusOf(report, name)).toBe("failed");
  });

  test.for([
    ["scene", {}, drawingGame],
    ["state", omits("stateSum"), statefulGame],
  ])("a server that has %s passes", async ([name, behaviour, game], { expect }) => {
    const report = await conform(server(behaviour, game), { only: [name], profiles: [name] });
    expect(report.ok, textReport(report)).toBe(true);
  });

  test("a client that does not resume fails", async ({ expect }) => {
    const client = (url) => connect(url, { resume: false });
    const report = await conform({ client }, { only: ["resume/answers"], profiles: ["resume"] });
    expect(report.causes[0].example.expected).toMatch(/^a client that asks for a resume token/);
  });
});
