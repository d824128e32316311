import { expect, test } from "vitest";
import { createMessage } from "../../protocol/index.ts";
import { SceneModel } from "./scene-model.ts";

function sceneOf(...messages) {
  const scene = new SceneModel();
  for (const message of messages) scene.apply(createMessage(...message));
  return scene;
}

test("an object needs a position, and takes its other aspects in any order", () => {
  const scene = sceneOf(["objectColor", "i[4f", 7, [1, 0, 0, 1]], ["objectParent", "ii", 7, 3]);
  expect(scene.objects()).toEqual([]);
  scene.apply(createMessage("object", "ii[3f", 7, 2, [0, 0, -30]));
  expect(scene.objects()).toEqual([
    {
      id: 7,
      mesh: 2,
      position: [0, 0, -30],
      rotation: [0, 0, 0],
      scale: [1, 1, 1],
      color: [1, 0, 0, 1],
      texture: -1,
      glow: 0,
      parent: 3,
    },
  ]);
});

test("a removal erases every aspect of its id, in its own family only", () => {
  const scene = sceneOf(
    ["meshShape", "is", 7, "box"],
    ["object", "ii[3f", 7, 7, [0, 0, 0]],
    ["objectScale", "i[3f", 7, [2, 2, 2]],
    ["objectRemove", "i", 7],
    ["object", "ii[3f", 7, 7, [1, 1, 1]],
  );
  expect(scene.object(7).scale).toEqual([1, 1, 1]);
  expect(scene.messages().map(({ name }) => name)).toEqual(["meshShape", "object"]);
});

test("load3DS and mesh -1 are one key", () => {
  const scene = sceneOf(["meshVRML", "si", "a.wrl", -1], ["load3DS", "s", "b.3ds"]);
  expect(scene.messages()).toEqual([scene.get("mesh", -1, "source")]);
  expect(scene.messages()[0].values).toEqual(["b.3ds"]);
});

test("chat, sounds and messages of the wrong signature are no part of a scene", () => {
  expect(sceneOf(["chatMSG", "si", "hi", 0], ["soundPlay", "i", 1], ["object", "i", 1]).messages()).toEqual([]);
});

test("a scene that is emptied holds no memory", () => {
  const scene = sceneOf(
    ["object", "ii[3f", 1, 0, [0, 0, 0]],
    ["object", "ii[3f", 1, 0, [1, 0, 0]],
    ["objectRemove", "i", 1],
  );
  expect([scene.stored.size, scene.ids("object")]).toEqual([0, []]);
});
