import { expect, test } from "vitest";
import { applyMutation, mutationsOf } from "./operators.mjs";
import { classify } from "./report.mjs";

const mutantsOf = (source: string, operator?: string): string[] =>
  mutationsOf(source)
    .filter((mutation) => operator === undefined || mutation.operator === operator)
    .map((mutation) => applyMutation(source, mutation));

test.for([
  ["a < b", ["a <= b", "a >= b"]],
  ["a == b", ["a != b"]],
  ["a && !b", ["a || !b", "a && b"]],
  ["a % b << c", ["a * b << c", "a % b >> c"]],
  ["a++", ["a--"]],
  ["0x7F", ["(0x7F + 1)", "(0x7F - 1)"]],
  ["'\\''", ["('\\'' + 1)", "('\\'' - 1)"]],
  ["true", ["false"]],
  ["while (f(a)) {}", ["while (!(f(a))) {}"]],
] as const)("%s has its mutants", ([source, expected]) => {
  expect(mutantsOf(source)).toEqual(expected);
});

test("comments, strings, imports, pointers and generic types are not mutated", () => {
  const source = '#include <a/b.h>\nimport a.*;\n// 1 < 2\n/* !a */ List<Item> *utf8 = &"a + \\"1";';
  expect(mutantsOf(source)).toEqual([]);
});

test("each assignment, call and jump is deleted, and no declaration or part of a loop's head", () => {
  const source = `{
    int a = f();
    List<Item> b = g();
    for (a = b; a; a = c) h(a);
    if (a) return b; else *c = (struct d){a};
    switch (a) { case A: f(); break; }
  }`;
  const deleted = mutationsOf(source)
    .filter(({ operator }) => operator === "deletion")
    .map(({ start, end }) => source.slice(start, end));
  expect(deleted).toEqual(["h(a);", "return b;", "*c = (struct d){a};", "f();", "break;"]);
});

test("a survivor counts against the runner until it is labelled, and a label cannot deny what the probe saw", () => {
  expect(classify({ compiles: true }, undefined)).toBe("unread");
  expect(classify({ compiles: true }, "same")).toBe("same");
  expect(classify({ compiles: true, difference: "a reply" }, undefined)).toBe("missed");
  expect(classify({ compiles: true, difference: "a reply" }, "same")).toBe("missed");
  expect(classify({ compiles: true, difference: "a reply" }, "free")).toBe("free");
});
