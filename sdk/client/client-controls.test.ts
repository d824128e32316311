import { expect, test } from "vitest";
import { durable } from "../server/persistence/durable.fixture.ts";

const controls = { go: { description: "", min: -9, max: 9, continuous: true }, fire: { description: "" } };

test("a held control is held again after a crash, and a shot is not repeated", async () => {
  const used = [];
  const { client, server, restart } = await durable({ controls, onControl: (_room, _player, name) => used.push(name) });
  client.control("go", 7);
  client.control("fire", 1);
  await server.settle();
  const [player] = (await restart()).players;
  expect([player.control("go"), used]).toEqual([7, ["go", "fire", "go"]]);
});

test("a control that is set on reconnecting waits for its definition", async () => {
  const { client, restart } = await durable({ controls });
  client.control("go", 7);
  client.onReconnect(() => client.control("go", -2));
  const [player] = (await restart()).players;
  expect(player.control("go")).toBe(-2);
});

test("a mistake names the controls, or the range", async () => {
  const { client } = await durable({ controls });
  expect(() => client.control("og", 1)).toThrow('no control "og"; it has "go", "fire"');
  expect(() => client.control("go", 0.5)).toThrow('"go" takes a whole number from -9 to 9, not 0.5');
});
