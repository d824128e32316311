import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../sdk/sdk.fixture.ts";
import { tappedServer } from "../broken/broken.fixture.ts";
import { changes } from "../broken/taps.fixture.ts";
import { conform, htmlReport, junitReport, textReport } from "../index.ts";
import { message } from "../wire/message.ts";

const executablePath = findProgram("chromium");
const MARKUP = `</pre></code><img src=x onerror='document.title=1'>]]>&amp;`;
const HOSTILE = `${MARKUP}\x1b[2J\0\r\uffff\u202e`;

async function hostileReport() {
  const subject = tappedServer(
    changes("error", () => message("error", "ss", "bad-count", HOSTILE)),
    "text/stream",
  );
  const only = ["text/line-ends", "text/bytes", "text/counts", "text/not-finite", "gathered/sessions"];
  const found = await conform(subject, { only, knownFailures: ["text/counts", "text/line-ends"] });
  const results = found.results.map((result) => ({ ...result, standardError: `${HOSTILE}\ud800` }));
  return { ...found, results, subject: HOSTILE, standardError: HOSTILE, problems: [MARKUP] };
}

const report = await hostileReport();

test("the verbose report has each failure in full, and nothing that a terminal would obey", () => {
  const text = textReport(report, undefined, { verbose: true });
  expect(text).toMatch(
    /FAIL text\/stream text\/not-finite.*\n {2}TEXT-18 +A reader MUST.*\n {2}input +NaN\n {2}expected +error bad-value.*\n {2}actual +error ss "bad-count"/,
  );
  expect(text).toMatch(/sent .*"0 0 ping f\\nNaN\\n\\n/);
  expect(text).toContain("1 passed, 3 failed, 0 warnings, 1 not applicable, 1 known failure, 1 passed unexpectedly");
  expect(text).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
});

test.skipIf(executablePath === undefined)(
  "in Chromium, if that is installed, the page and the XML keep a server's text as text",
  async () => {
    const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.setContent(htmlReport(report));
    expect(await page.locator("img, script, link").count()).toEqual(0);
    expect(requests).toEqual([]);
    expect(await page.locator("article").first().innerText()).toContain(MARKUP);
    await page.click("table a >> nth=1");
    expect(await page.locator("article:target h3").innerText()).toContain("text/counts");

    const counts = await page.evaluate((xml) => {
      const parsed = new DOMParser().parseFromString(xml, "application/xml");
      const names = ["parsererror", "img", "testcase", "failure", "skipped", "error"];
      const totals = ["tests", "failures", "errors"].map((name) => Number(parsed.documentElement.getAttribute(name)));
      return [...names.map((name) => parsed.querySelectorAll(name).length), ...totals];
    }, junitReport(report));
    expect(counts).toEqual([0, 0, 6, 3, 2, 1, 6, 3, 1]);
  },
);
