import { describe, expect, test } from "vitest";
import { classFault } from "./classes.ts";
import { hasPrivateMembers } from "./private-members.ts";

const faultOf = (instance: object): string | undefined => classFault(Object.getPrototypeOf(instance));

describe("classFault", () => {
  test("accepts classes whose instances are only their fields", () => {
    class Body {
      static #count = 0;
      id = Body.#count++;
      get label(): string {
        return `#${this.id}`;
      }
    }
    class Ship extends Body {
      colour = "#fff";
    }
    function oldStyle(): void {}
    expect(faultOf(new Body())).toBeUndefined();
    expect(faultOf(new Ship())).toBeUndefined();
    expect(classFault(oldStyle.prototype)).toBeUndefined();
    expect(faultOf(Object.create({ greet: () => "hello" }))).toBeUndefined();
  });

  test.each([
    ["Date", new Date()],
    ["RegExp", /a/],
    ["Float32Array", new Float32Array()],
    ["Buffer", Buffer.alloc(1)],
    ["Promise", Promise.resolve()],
    ["TypeError", new TypeError()],
    ["URL", new URL("http://localhost")],
    ["WeakMap", new WeakMap()],
    ["EventTarget", new EventTarget()],
    ["Map Iterator", new Map().keys()],
    ["Generator", (function* () {})()],
    ["Number", Object(1)],
  ])("refuses the built-in %s", (name, instance) => {
    expect(faultOf(instance)).toContain(name);
    expect(faultOf(instance)).toContain("is built in");
  });

  test.each([Map, Set, Array, Date, Error])("refuses a subclass of %o", (Base) => {
    class Mine extends (Base as new () => object) {}
    expect(faultOf(new Mine())).toContain(`an instance of Mine, whose base class ${Base.name} is built in`);
  });

  test("refuses #private members anywhere in the chain", () => {
    class Purse {
      #gold = 0;
      add(): number {
        return this.#gold++;
      }
    }
    class Bag extends Purse {}
    expect(faultOf(new Purse())).toContain("an instance of Purse, which has #private members");
    expect(faultOf(new Bag())).toContain("an instance of Bag, whose base class Purse has #private members");
  });
});

// A section sign stands for the dollar sign of a placeholder.
describe("hasPrivateMembers", () => {
  test.each([
    "#a",
    "#m() {}",
    "get #é() {}",
    "static #a; #b",
    "m() { return `#a §{this.#b}` } #b",
    "m(a) { return a / 2 } #b = 1 / 2",
    "m(a) { return a++ / 2 } #b = 1 / 2",
    "m() { return /['`]/ } #b; c = '`'",
    "/* it's */ #b // it's",
    "constructor() { __privateAdd(this, _a, 1) }",
    'm() { return __classPrivateFieldGet(this, _A_a, "f") }',
  ])("finds one in %s", (body) => {
    expect(hasPrivateMembers(`class A { ${body.replaceAll("§", "$")}\n}`)).toBe(true);
  });

  test.each([
    'a = \'#fff\'; b = "\\" #fff"',
    "m() { return `#a §{{ b: `#c §{1}` }.b} #d` }",
    "m(a) { return /^#[a-f/]#a/.test(a) }",
    "// #a\n /* #b */",
    "static #a = 0; static async *#m() {} static get #g() {} id = A.#a++",
    "static#a=0;id=A.#a++",
  ])("finds none in %s", (body) => {
    expect(hasPrivateMembers(`class A { ${body.replaceAll("§", "$")} }`)).toBe(false);
  });
});
