import { expect, test } from "vitest";
import { deferred } from "../../core/deferred.ts";
import { AssetDownloader } from "./asset-downloader.ts";

test("eight downloads run at once, and each that ends or fails lets another start", async () => {
  const routes = [];
  const assets = new AssetDownloader(() => routes[routes.push(deferred()) - 1].promise);
  const loads = Array.from({ length: 11 }, (_, at) => assets.load(new URL(`http://localhost/${at}`)));
  expect(routes).toHaveLength(8);
  routes[0].resolve("data:,a");
  routes[1].reject(new Error("no route"));
  await expect(loads[1]).rejects.toThrow("no route");
  expect([...(await loads[0])]).toEqual([97]);
  expect(routes).toHaveLength(10);
});

test("the loads that wait are bounded, and one that ends makes room", async () => {
  const routes = [];
  const assets = new AssetDownloader(() => routes[routes.push(deferred()) - 1].promise);
  const load = (at) => assets.load(new URL(`http://localhost/${at}?${"x".repeat(2 ** 20)}`));
  const loads = Array.from({ length: 128 }, (_, at) => load(at));
  await expect(loads[127]).rejects.toThrow("too many files are waiting");
  routes[0].resolve("data:,a");
  await loads[0];
  expect(await Promise.race([load(200), "waits"])).toBe("waits");
});
