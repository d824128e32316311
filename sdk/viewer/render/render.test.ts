import { describe, expect, test } from "vitest";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import { compose } from "../../core/messages.ts";
import { start } from "../../sdk.fixture.ts";
import { Layer } from "../console/layer.ts";
import { openTerminal } from "../terminal/terminal.fixture.ts";
import { assetFolder, gallery, PROBES, SCENES } from "./models.fixture.ts";
import { SceneAnimator } from "./scene-animator.ts";

test.each(SCENES.map((scene, room) => [scene[0], room, ...scene.slice(2, 4), scene[4] ?? ""]))(
  "a terminal shows %s",
  async (_name, room, above, below, reason) => {
    const { url } = await start({ ...gallery, assets: assetFolder() });
    const { colorAt, text } = await openTerminal(url + room);
    await expect.poll(() => PROBES.map((y) => colorAt(0.5, y)), { timeout: 30_000 }).toEqual([above, below]);
    expect(text()).toContain(reason);
  },
);

describe("motion", () => {
  function animate() {
    const layer = new Layer();
    let now = 0;
    const animator = new SceneAnimator(layer, () => now);
    const send = (name, ...values) => {
      const message = compose(coreVocabulary, name, values);
      layer.scene.apply(message);
      layer.receive(layer.scene.messages().findLast((kept) => kept.name === name) ?? message);
    };
    const placesAt = (time) => {
      now = time;
      animator.place(now);
      return animator.placed.map(({ world }) =>
        world.elements.slice(12, 15).map((number) => Number(number.toFixed(4)) + 0),
      );
    };
    return { animator, send, placesAt };
  }

  test("is sigmoid, and a new move starts from what is showing", () => {
    const { animator, send, placesAt } = animate();
    send("object", 1, 0, [0, 0, 0]);
    placesAt(0);
    send("objectMove", 1, 0, [32, 0, 0], 2);
    expect([500, 1000].map((time) => placesAt(time)[0][0])).toEqual([5, 16]);
    send("objectMove", 1, 0, [0, 0, 0], 1, 1);
    expect([1250, 2000, 3000].map((time) => placesAt(time)[0][0])).toEqual([12, 0, 0]);
    expect(animator.isStale).toBe(false);
  });

  test("of what has not been drawn is at its end, but a flight starts from its start", () => {
    const { send, placesAt } = animate();
    send("objectMove", 1, 0, [8, 0, 0], 5);
    send("objectLaunch", 2, 0, [0, 0, 0], [1, 10, 0], [0, -10, 0], 2);
    expect([placesAt(1000), placesAt(9000)[1]]).toEqual([
      [
        [8, 0, 0],
        [1, 5, 0],
      ],
      [2, 0, 0],
    ]);
  });

  test("follows parents, and leaves out orphans and loops", () => {
    const { animator, send, placesAt } = animate();
    for (const id of [1, 2, 3, 4, 5]) send("object", id, 0, [0, 0, -1]);
    send("objectRotation", 1, [0, 90, 0]);
    for (const pair of [
      [2, 1],
      [3, 9],
      [4, 5],
      [5, 4],
    ])
      send("objectParent", ...pair);
    send("cameraParent", 2);
    expect(placesAt(0)).toEqual([
      [0, 0, -1],
      [-1, 0, -1],
    ]);
    expect(animator.view(0).world.elements[12]).toBeCloseTo(-1);
  });
});
