// Servers that claim the profile `scene`, with one flaw each: [requirement, case, the flaw, its hooks].
import { message } from "../wire/message.ts";
import { changes, miswrites, omits, onReading } from "./taps.fixture.ts";

export const drawingGame = {
  name: "ball",
  onCreate(room) {
    room.send("meshShape", 1, "sphere");
    room.send("object", 1, 1, [0, 0, -3]);
    room.send("objectColor", 1, [1, 0.5, 0, 1]);
  },
};

/** Leaves out a message for the second of two players. */
const omitsForLatecomers = (name) => ({
  ...onReading(/-2\n/, (io) => {
    io.isLate = true;
  }),
  ...changes(name, (_message, io) => (io.isLate ? [] : undefined)),
});

const strayTriangle = message("meshInline", "i[*f[*i", 1, Array(9).fill(0), [1, 2, 3]);

export const sceneFlaws = [
  ["PROFILE-1", "scene/each-player", "draws nothing", omits("object")],
  ["PROFILE-1", "scene/each-player", "draws only for the first player", omitsForLatecomers("object")],
  ["PROFILE-2", "scene/references", "defines its meshes only once", omitsForLatecomers("meshShape")],
  ["PROFILE-3", "scene/values", "has colours up to 255", miswrites("\n0.5\n", "\n128\n")],
  ["PROFILE-3", "scene/values", "has a shape of its own", miswrites("sphere", "ball")],
  ["PROFILE-3", "scene/values", "counts vertices from 1", changes("meshShape", () => strayTriangle)],
];
