import { Vector3 } from "three";
import { onTestFinished } from "vitest";
import { AssetDownloader } from "../assets/asset-downloader.ts";
import { Layer } from "../console/layer.ts";
import { nodeAssetLoader } from "../render/node-asset-loader.ts";
import { RenderLayer } from "../render/render-layer.ts";
import { BITMAPS } from "../render/software/bitmaps.ts";

/** Makes a viewer that predicts and animates but draws no pixels, on a clock that the test gives. */
export function screenOf(client, now) {
  const layer = new Layer(undefined, client.scene, client);
  client.onMessage((message) => layer.receive(message));
  const fail = (problem) => Promise.reject(new Error(problem));
  const renderLayer = new RenderLayer(layer, nodeAssetLoader(new AssetDownloader(), 1e6), BITMAPS, now, fail);
  onTestFinished(() => renderLayer.close());
  const placeOf = (matrix) => new Vector3().setFromMatrixPosition(matrix).toArray();
  const screen = {
    walkInput: layer.walkInput,
    /** Computes one frame, and returns the camera's position. */
    frame() {
      renderLayer.update();
      renderLayer.animator.place(now());
      return placeOf(renderLayer.animator.view(now()).world);
    },
    /** Returns the positions in the last frame of the objects that use `mesh`, except for those scaled to zero. */
    placesOf: (mesh) =>
      renderLayer.animator.placed
        .filter((object) => object.mesh === mesh && object.world.determinant() !== 0)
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
