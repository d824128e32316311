import { expect, test } from "vitest";
import { decode } from "../protocol/index.ts";
import { examples, fromText } from "../spec/spec.fixture.ts";
import { SceneModel } from "./scene/scene-model.ts";
import { rawSocket, start } from "./sdk.fixture.ts";

test.each(examples.filter(({ forms }) => forms["zstar-conversation"]))(
  "$name is what a server says",
  async ({ forms }) => {
    const side = (mark) =>
      Array.from(forms["zstar-conversation"].matchAll(new RegExp(`^${mark}: ?(.*\n)`, "gm")), ([, line]) => line).join(
        "",
      );
    const socket = await rawSocket((await start()).port);
    let said = "";
    socket.on("data", (bytes) => {
      said += bytes;
    });
    await socket.end(side("C")).replies;
    const pattern = side("S")
      .split("...")
      .map((part) => part.replace(/[[\]*.]/g, "\\$&"))
      .join(".*");
    expect(said).toMatch(new RegExp(`^${pattern}$`));
  },
);

test.each(examples.filter(({ forms }) => forms["zstar-scene"]))("$name builds the scene that it says", ({ forms }) => {
  const scene = new SceneModel();
  for (const message of decode("text", fromText(forms["zstar-text"]))) expect(scene.apply(message)).toBe(true);
  expect(
    scene
      .messages()
      .map(({ name }) => `${name}\n`)
      .join(""),
  ).toBe(forms["zstar-scene"]);
});
