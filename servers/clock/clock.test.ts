import { expect, test } from "vitest";
import { createTestServer } from "zstar/testing";
import clock from "./clock.ts";
import { faceAt, findZone, UTC } from "./face.ts";

const at = (time) => Date.parse(`2001-07-20T${time}Z`);

/** Reads the digits off a client's scene, from left to right. */
function reading({ scene }) {
  const objects = scene.objects().toSorted((a, b) => a.position[0] - b.position[0]);
  const time = objects.map(({ mesh }) => scene.get("mesh", mesh, "source")?.values[1] ?? " ").join("");
  return `${time} ${scene.get("hud", 0, "content").values[1]}`;
}

test.each([
  ["00:05:09", 24, [0, 0, 0, 5, 0, 9], "UTC"],
  ["00:05:09", 12, [1, 2, 0, 5, 0, 9], "AM  UTC"],
  ["12:00:00", 12, [1, 2, 0, 0, 0, 0], "PM  UTC"],
  ["21:30:59", 12, [null, 9, 3, 0, 5, 9], "PM  UTC"],
])("%s on a %i-hour face", (time, hours, digits, caption) => {
  expect(faceAt(at(time), { hours, zone: UTC })).toEqual({ digits, caption });
});

test.each([
  ["Asia/Tokyo", [0, 0, 0]],
  [" new york ", [11, 0, 0]],
  ["europe/london", [16, 0, 0]],
  ["UTC+5:30", [20, 30, 0]],
  ["gmt-3", [12, 0, 0]],
])("at 15:00 UTC in July, %j tells its own time", (text, time) => {
  expect(findZone(text).timeAt(at("15:00:00"))).toEqual(time);
});

test.each(["hi", "art", "and/or", "UTC+15", "", "constructor"])("%j is no zone", (text) => {
  expect(findZone(text)).toBeUndefined();
});

test("only the digits that change turn, and they are swapped edge-on, on the second", async () => {
  const server = createTestServer(clock, { now: at("23:59:58") });
  const ada = await server.join();
  expect(reading(ada)).toBe("23:59:58 UTC");
  ada.received.length = 0;
  await server.advance(999);
  expect([reading(ada), ada.received.map(({ values }) => values)]).toEqual([
    "23:59:58 UTC",
    [[5, [90, 0, 0], Math.fround(0.2), 0]],
  ]);
  await server.advance(1);
  expect(reading(ada)).toBe("23:59:59 UTC");
  expect(ada.received.slice(1).map(({ name }) => name)).toEqual(["object", "objectRotation", "objectTurn"]);
  await server.advance(1000);
  expect(reading(ada)).toBe("00:00:00 UTC");
  expect(ada.scene.objects().map(({ rotation }) => rotation)).toEqual(new Array(8).fill([0, 0, 0]));
});

test("each player has their own hours and zone", async () => {
  const server = createTestServer(clock, { now: at("12:00:00") });
  const [ada, bob] = [await server.join({ name: "ada" }), await server.join()];
  ada.chat("Tokyo");
  ada.control("clock.hours", 12);
  await server.advance(500);
  expect([reading(ada), reading(bob)]).toEqual([" 9:00:00 PM  Asia/Tokyo", "12:00:00 UTC"]);
  expect(bob.valuesOf("chatMSG")).toEqual([["ada: Tokyo", 0]]);

  ada.control("clock.hours", 1);
  ada.chat("tz Atlantis");
  await server.advance(250);
  expect(reading(ada)).toBe("21:00:00 Asia/Tokyo");
  expect(ada.valuesOf("chatMSG").at(-1)[0]).toContain("not know that time zone");
});

test("a flood of changes costs no more than one", async () => {
  const server = createTestServer(clock, { now: at("13:00:00") });
  const ada = await server.join();
  ada.received.length = 0;
  for (let count = 0; count < 1001; count++) ada.control("clock.hours", 1);
  await server.advance(500);
  expect(reading(ada)).toBe(" 1:00:00 PM  UTC");
  expect(ada.received.length).toBeLessThan(10);
});

test.each([
  ["Tokyo", " 9:00:02 PM  Asia/Tokyo"],
  ["utc-5:30", " 6:30:02 AM  UTC-5:30"],
])("after a crash, a player in %s has the same clock", async (zone, expected) => {
  const server = createTestServer(clock, { now: at("12:00:00"), durable: true });
  const ada = await server.join();
  ada.chat(zone);
  ada.control("clock.hours", 12);
  await server.advance(500);
  await server.restart();
  await server.advance(2000);
  expect(reading(ada)).toBe(expected);
});
