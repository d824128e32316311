// The built page in Chromium, against `zstar serve cards` as a process of its own. The deals are really random, so the
// tests play whatever cards they get.
// @module-tag slow
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { findProgram, scratchFolder } from "../../sdk/sdk.fixture.ts";
import { freePort, launch } from "../../sdk/server/persistence/bank.fixture.ts";
import { nginxPath, startNginx } from "../../sdk/transport/http/nginx.fixture.ts";
import { eventually } from "../../sdk/viewer/browser/viewer.fixture.ts";

const MAIN = fileURLToPath(new URL("../../dist/client-cli/main.js", import.meta.url));
const executablePath = findProgram("chromium");
const proxiedTest = test.skipIf(executablePath === undefined || nginxPath === undefined);
let browser: ReturnType<typeof chromium.launch> | undefined;
afterAll(async () => (await browser)?.close());

/** Returns a function that starts the server, always on the same port and store, and nginx in front of that port. */
async function deployment(nginxOptions, ...flags) {
  const port = await freePort();
  const args = ["serve", "cards", "--port", `${port}`, "--data", scratchFolder(), "--trust-proxy", "loopback"];
  return {
    nginx: await startNginx(port, nginxOptions),
    startServer: () => launch([process.execPath, MAIN, ...args, ...flags], /listening on/),
  };
}

/** Opens a page in a new browser profile. The test fails if the page throws, or breaks its security policy. */
async function visit(url, options) {
  browser ??= chromium.launch({ executablePath });
  const context = await (await browser).newContext({ reducedMotion: "reduce", ...options });
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (entry) => /Content Security/.test(entry.text()) && errors.push(entry.text()));
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const click = (page, name) => page.getByRole("button", { name }).click();
const textOf = (page, selector) => () => page.locator(selector).allTextContents();
const cardsOf = (page, selector = ".hand .card") =>
  page.locator(selector).evaluateAll((cards) => cards.map((card) => card.ariaLabel));
const isToMove = (page) => page.locator(".own[aria-current=true]").isVisible();

/** Waits until the pages agree about the table. Returns the page that is to move, or undefined if the round is over. */
async function mover(pages) {
  let turns = [];
  await eventually(async () => {
    turns = await Promise.all(pages.map(isToMove));
    const winners = await Promise.all(pages.map((page) => page.locator(".winner").isVisible()));
    return turns.filter(Boolean).length === 1 || winners.every(Boolean);
  }).toBe(true);
  return pages[turns.indexOf(true)];
}

/** Takes a turn by the keyboard. With `mayPlay` false, it draws and passes even if a card matches. */
async function takeTurn(page, mayPlay = true) {
  const findCard = async () => (mayPlay ? (await cardsOf(page, ".playable"))[0] : undefined);
  if ((await findCard()) === undefined) {
    await page.keyboard.press("d");
    await page.getByText("play or pass").waitFor();
  }
  const card = await findCard();
  if (card === undefined) {
    await page.keyboard.press("p");
  } else {
    await page.locator(".playable").first().press("Enter");
    if (card.startsWith("8")) await page.locator("dialog[open] button").first().press("Enter");
  }
  await eventually(() => isToMove(page)).toBe(false);
}

proxiedTest(
  "two players finish a round through a refusal, a reload and a restart, behind nginx on a sub-path",
  { timeout: 180_000 },
  async () => {
    const { nginx, startServer } = await deployment({ path: "/games/cards" }, "--path", "/games/cards");
    let server = await startServer();
    const restart = async () => {
      expect(await server.stop("SIGTERM")).toEqual([0, null]);
      for (const page of pages) await page.getByText("Reconnecting…").waitFor();
      server = await startServer();
    };

    // They meet through the lobby.
    const pages = await Promise.all([visit(nginx.page), visit(nginx.page)]);
    const [ada, bob] = pages;
    await ada.getByLabel("Your name").fill("<i>Ada</i>");
    await bob.getByLabel("Your name").fill("Bob");
    await click(ada, "Open a table");
    await eventually(textOf(bob, ".tables .name")).toEqual(["<i>Ada</i>"]);
    await click(bob, "Sit");
    for (const page of pages) {
      await eventually(() => cardsOf(page)).toHaveLength(7);
      await eventually(textOf(page, "#wallet")).toEqual(["190 coins"]);
    }
    expect(await textOf(bob, ".seat .name")()).toEqual(["<i>Ada</i>"]);

    // The server refuses a card that does not match. In a rare deal, nobody has such a card at first.
    let offender = await mover(pages);
    while ((await cardsOf(offender, ".hand .card:not(.playable)")).length === 0) {
      await takeTurn(offender, false);
      offender = await mover(pages);
    }
    const offenderCards = await cardsOf(offender);
    const [wrongCard] = await cardsOf(offender, ".hand .card:not(.playable)");
    await click(offender, wrongCard);
    await eventually(textOf(offender, ".refusal")).toEqual([expect.stringContaining(`${wrongCard} does not match`)]);
    expect(await cardsOf(offender)).toEqual(offenderCards);

    // One reloads in the middle of the round.
    for (let turns = 0; turns < 3; turns++) await takeTurn(await mover(pages));
    const next = await mover(pages);
    const hands = await Promise.all(pages.map((page) => cardsOf(page)));
    await ada.reload();
    await eventually(() => cardsOf(ada)).toEqual(hands[0]);

    // The server restarts, and the round goes on.
    await restart();
    for (const page of pages) await page.getByText("Reconnecting…").waitFor({ state: "detached" });
    expect(await Promise.all(pages.map((page) => cardsOf(page)))).toEqual(hands);
    expect(await mover(pages)).toBe(next);
    for (let page = next; page !== undefined; page = await mover(pages)) await takeTurn(page);
    const hasAdaWon = (await ada.textContent(".winner")).startsWith("You");
    const [winner, loser] = hasAdaWon ? [ada, bob] : [bob, ada];
    const names = hasAdaWon ? ["<i>Ada</i>", "Bob"] : ["Bob", "<i>Ada</i>"];
    expect(await winner.textContent(".winner")).toBe("You win 20 coins");
    expect(await loser.textContent(".winner")).toBe(`${names[0]} wins 20 coins`);

    // The winner's coins outlast another restart.
    await restart();
    for (const page of pages) await page.goto(nginx.page);
    await eventually(textOf(winner, "#wallet")).toEqual(["210 coins"]);
    await eventually(textOf(loser, "#wallet")).toEqual(["190 coins"]);
    expect(await textOf(loser, ".leaders li")()).toEqual([`${names[0]}210 coins`, `${names[1]}190 coins`]);
  },
);

proxiedTest("a private table, a spectator and quick play work on a phone, where nginx removes the path", async () => {
  const { nginx, startServer } = await deployment({ strips: true });
  await startServer();
  const phone = { viewport: { width: 320, height: 640 }, hasTouch: true };
  const [ada, bob] = await Promise.all([visit(nginx.page, phone), visit(nginx.page, phone)]);
  const widthOf = (page) => page.evaluate(() => document.documentElement.scrollWidth);
  await ada.getByLabel("Your name").fill("W".repeat(20));
  expect(await widthOf(ada)).toBe(320);
  await ada.getByLabel("Private").check();
  await click(ada, "Open a table");
  await bob.getByLabel("Invitation code").fill(await ada.textContent("code"));
  await click(bob, "Join");
  await click(bob, "Take a seat");
  await eventually(() => cardsOf(bob)).toHaveLength(7);
  expect(await widthOf(bob)).toBe(320);

  const eve = await visit(ada.url(), phone);
  await eventually(() => eve.locator(".seat").count()).toBe(2);
  expect(await eve.getByRole("button").allTextContents()).toEqual(["Leave"]);

  ada.once("dialog", (dialog) => dialog.accept());
  await click(ada, "Leave");
  await eventually(textOf(bob, "#wallet")).toEqual(["210 coins"]);
  await Promise.all([bob, eve].map((page) => click(page, "Leave")));

  // Three ask at once for a table of two, so one of them has to get a second table.
  const pages = [ada, bob, eve];
  await Promise.all(pages.map((page) => click(page, "Quick play")));
  const cardCounts = () => Promise.all(pages.map(async (page) => (await cardsOf(page)).length));
  await eventually(async () => (await cardCounts()).sort()).toEqual([0, 7, 7]);
  await pages[(await cardCounts()).indexOf(0)].getByRole("button", { name: "Stand up" }).waitFor();
});
