import { expect, test } from "vitest";
import { Predictor } from "../index.ts";

class Vector {
  x = 0;
  add(distance) {
    this.x += distance;
  }
}
class Shot {
  at = new Vector();
  speed = 2;
  fly() {
    this.at.add(this.speed);
  }
}
class Mine {
  fuse = 3;
  fly() {
    this.fuse--;
  }
}
const flyAll = ({ things }) => {
  for (const thing of Object.values(things instanceof Map || things instanceof Set ? [...things.values()] : things))
    thing.fly();
};

test("a state and its inputs keep their classes, also through plain data from the server", () => {
  const initial = { at: new Vector() };
  const predictor = new Predictor(initial, (state, push) => state.at.add(push instanceof Vector ? push.x : 0));
  const push = Object.assign(new Vector(), { x: 1 });
  predictor.apply(push);
  predictor.apply(push);
  const fromServer = { at: { x: 10 } };
  predictor.reconcile(fromServer, 1);
  expect(predictor.state.at).toStrictEqual(Object.assign(new Vector(), { x: 11 }));
  expect(initial.at.x).toBe(0);
  expect(fromServer).toStrictEqual({ at: { x: 10 } });
});

test.each([
  ["an array", (items) => items],
  ["a Set", (items) => new Set(items)],
  ["a Map", (items) => new Map(items.entries())],
  ["an object", (items) => ({ ...items })],
])("new and moved objects in %s get the class that has their fields, even after it was empty", (_kind, collect) => {
  const predictor = new Predictor({ things: collect([new Shot(), new Mine()]) }, flyAll);
  const moved = () => ({ things: collect([{ fuse: 4 }, { at: { x: -2 }, speed: 2 }, { fuse: 4 }]) });
  const expected = { things: collect([new Mine(), new Shot(), new Mine()]) };
  predictor.apply();
  predictor.reconcile(moved(), 0);
  expect(predictor.state).toStrictEqual(expected);
  predictor.reconcile({ things: collect([]) }, 0);
  predictor.reconcile(moved(), 0);
  expect(predictor.state).toStrictEqual(expected);
});

test("an object keeps its class without its hidden fields, and a plain object stays plain", () => {
  const predictor = new Predictor({ shots: [new Shot()], goal: { x: 0 } }, () => {});
  predictor.reconcile({ shots: [{ at: { x: 1 } }, { at: { x: 2 } }], goal: { x: 5 } }, 0);
  expect(predictor.state.shots.map((shot) => shot.constructor)).toEqual([Shot, Shot]);
  expect(predictor.state.goal).toStrictEqual({ x: 5 });
});

test("classes with the same fields are told apart by id, and are never guessed", () => {
  class Cat {
    id = 1;
  }
  class Dog {
    id = 2;
  }
  const predictor = new Predictor([new Cat(), new Dog()], () => {});
  predictor.reconcile([{ id: 2 }, { id: 1 }], 0);
  expect(predictor.state).toStrictEqual([new Dog(), new Cat()]);
  expect(() => predictor.reconcile([{ id: 3 }], 0)).toThrow("it fits Dog and Cat");
  predictor.reconcile([Object.assign(new Cat(), { id: 3 })], 0);
  expect(predictor.state[0]).toBeInstanceOf(Cat);
});

test("what cannot be copied is refused before anything changes", () => {
  class Safe {
    #gold = 0;
    add() {
      return ++this.#gold;
    }
  }
  const refusal = expect.objectContaining({ code: "invalid-argument", message: expect.stringContaining("Safe") });
  expect(() => new Predictor({ safe: new Safe() }, () => {})).toThrow(refusal);
  const predictor = new Predictor({ x: 0 }, (state) => state.x++);
  expect(() => predictor.apply(new Safe())).toThrow(refusal);
  expect(predictor.state.x).toBe(0);
});
