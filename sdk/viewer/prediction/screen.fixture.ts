import { Vector3 } from "three";
import { onTestFinished } from "vitest";
import { Assets } from "../assets/assets.ts";
import { Layer } from "../console/layer.ts";
import { nodeWorkshop } from "../picture/node-workshop.ts";
import { BITMAPS } from "../picture/paint/bitmaps.ts";
import { Stage } from "../picture/stage.ts";

/** All of a viewer but its pixels, on a clock that the test gives. */
export function screenOf(client, now) {
  const layer = new Layer(undefined, client.scene, client);
  client.onMessage((message) => layer.take(message));
  const fail = (problem) => Promise.reject(new Error(problem));
  const stage = new Stage(layer, nodeWorkshop(new Assets(), 1e6), BITMAPS, now, fail);
  onTestFinished(() => stage.close());
  const placeOf = (matrix) => new Vector3().setFromMatrixPosition(matrix).toArray();
  const screen = {
    steering: layer.steering,
    /** Draws one, and gives the camera's place. */
    frame() {
      stage.update();
      stage.animation.place(now());
      return placeOf(stage.animation.view(now()).world);
    },
    /** Where the objects with a mesh are in the last frame, but for those of no size. */
    placesOf: (mesh) =>
      stage.animation.placed
        .filter((actor) => actor.mesh === mesh && actor.world.determinant() !== 0)
        .map(({ world }) => placeOf(world)),
    control: (name, value) =>
      layer.control(
        client.scene.controls().find((control) => control.name.endsWith(name)),
        value,
      ),
  };
  screen.frame();
  return screen;
}
