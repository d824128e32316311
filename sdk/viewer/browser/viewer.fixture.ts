import { chromium } from "playwright-core";
import { PNG } from "pngjs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../sdk.fixture.ts";

import { nameOf } from "../terminal/terminal.fixture.ts";
import { makeBrowserOld } from "./old-browser.fixture.ts";

const executablePath = findProgram("chromium");
let browser: ReturnType<typeof chromium.launch> | undefined;
afterAll(async () => (await browser)?.close());

export const browserTest = test.skipIf(executablePath === undefined);

/** Polls `read` until an expectation holds. Use it to wait for an effect in another process. */
export const eventually = (read) => expect.poll(read, { timeout: 45_000, interval: 30 });

/**
 * Opens the viewer in a new browser context, and returns the page once it has connected. `where` is a listener or a
 * URL. The page has only the functions of the oldest browsers that the viewer supports. The test fails if it throws.
 */
export async function openViewer(where, { path = "", before, ...options } = {}) {
  browser ??= chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP elsewhere.test 127.0.0.1"] });
  const context = await (await browser).newContext({ viewport: { width: 480, height: 300 }, ...options });
  const page = await context.newPage();
  const [errors, requests] = [[], []];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (entry) => /Content Security|THREE\.WebGL/.test(entry.text()) && errors.push(entry.text()));
  context.on("request", (request) => requests.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  await page.addInitScript(makeBrowserOld);
  await before?.(page);
  await page.goto(typeof where === "string" ? where : `http://127.0.0.1:${where.port}/${path}`);
  await page.waitForSelector("#status[data-state=open]");
  return Object.assign(page, { asked: requests });
}

/** Takes a screenshot of the scene. `at(x, y)` returns a pixel's colour, with x and y from 0 to 1. */
export async function sceneOf(page) {
  const { width, height, data } = PNG.sync.read(
    await page.screenshot({ clip: await page.locator("#view").boundingBox() }),
  );
  const at = (x, y) => {
    const start = 4 * (Math.floor(y * height) * width + Math.floor(x * width));
    return [...data.subarray(start, start + 3)];
  };
  return { at, data };
}

/** Returns the name of the pure colour that is nearest to the scene's colour at x and y, which run from 0 to 1. */
export async function colorAt(page, x = 0.5, y = 0.5) {
  return nameOf((await sceneOf(page)).at(x, y));
}

export async function type(page, line) {
  await page.keyboard.press("Enter");
  await page.fill("#line", line);
  await page.keyboard.press("Enter");
  if (line.startsWith("!")) await page.keyboard.press("Escape");
}

export async function inspect(page) {
  await page.keyboard.press("Escape");
  await page.click("#toggle-inspector");
  await page.keyboard.press("Escape");
  return async (what) => Number(new RegExp(`(\\d+) ${what}`).exec(await page.textContent("#traffic"))?.[1]);
}
