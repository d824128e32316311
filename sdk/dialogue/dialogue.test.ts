import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Conversation } from "./index.ts";

const XML = `<?xml version="1.0" encoding="UTF-8"?>
<conversation start="gate">
  <dialogue label="gate">
    <text>Halt! Who goes there, in the café's &lt;best&gt; coat?</text>
    <choice goto="friend" action="give" value="a &quot;key&quot;">A friend.</choice>
    <choice action="attack">Your doom.</choice>
    <choice>Nobody.</choice>
  </dialogue>
  <dialogue label="friend">
    <text>Pass, then.</text>
  </dialogue>
</conversation>
`;
const guard = Conversation.fromXml(XML);

test("choices lead on, end the talk, and run actions", () => {
  const actions = { give: vi.fn(), attack: vi.fn() };
  const [friendly, hostile, shy] = [1, 2, 3].map(() => guard.begin(actions));
  expect(friendly.lines("Guard")).toEqual([
    "Guard: Halt! Who goes there, in the café's <best> coat?",
    "  1. A friend.",
    "  2. Your doom.",
    "  3. Nobody.",
  ]);
  expect([0, 4, 1.5, Number.NaN].map((number) => friendly.choose(number))).toEqual([false, false, false, false]);
  expect(friendly.choose(1)).toBe(true);
  expect(hostile.choose(2)).toBe(true);
  expect(shy.choose(3)).toBe(true);
  expect(shy.choose(1)).toBe(false);
  expect([friendly, hostile, shy].map(({ label, text, isOver }) => [label, text, isOver])).toEqual([
    ["friend", "Pass, then.", true],
    [undefined, undefined, true],
    [undefined, undefined, true],
  ]);
  expect([actions.give.mock.calls, actions.attack.mock.calls]).toEqual([[['a "key"']], [[""]]]);
});

test("an action can turn the talk aside, and one that throws leaves it where it was", () => {
  const talk = guard.begin({ give: () => "gate", attack: () => expect.fail("no room") });
  talk.choose(1);
  expect(() => talk.choose(2)).toThrow("no room");
  expect([talk.label, guard.begin({ give() {}, attack() {} }, "friend").text]).toEqual(["gate", "Pass, then."]);
  expect(() => guard.begin({ give() {} })).toThrow("a function for the action attack");
  expect(() => guard.begin({ give: () => "moat", attack() {} }).choose(1)).toThrow('no dialogue has the label "moat"');
});

test("what is saved is what was loaded", () => expect(guard.toXml()).toBe(XML));

test("any conversation that is built in code comes back from XML", () => {
  const text = fc
    .string({ unit: fc.constantFrom(..."a<>&\"' ]\n\té🙂\u00a0\u2028"), minLength: 1 })
    .map((words) => `x${words}x`);
  const labels = ["__proto__", "b", "constructor", "é-1"];
  const choice = fc.record(
    { text, goto: fc.constantFrom(...labels), action: fc.constant("give"), value: text },
    { requiredKeys: ["text", "action"] },
  );
  const dialogues = fc.tuple(...labels.map(() => fc.record({ text, choices: fc.array(choice) })));
  fc.assert(
    fc.property(dialogues, (all) => {
      const built = new Conversation({
        start: "b",
        dialogues: Object.fromEntries(all.map((one, at) => [labels[at], one])),
      });
      expect(Conversation.fromXml(built.toXml())).toEqual(built);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  ["a byte-order mark and CRLF", `\ufeff${XML.replaceAll("\n", "\r\n")}`],
  ["an empty first line", `\n  ${XML}`],
  ["no declaration, and no start", XML.replace(/<\?.*\n/, "").replace(' start="gate"', "")],
  [
    "wrapped text, comments and CDATA",
    XML.replace("Who goes", "Who\n\t  goes<!-- or comes -->").replace("&lt;best&gt;", "<![CDATA[<best>]]>"),
  ],
  [
    "single quotes, and a schema",
    XML.replace('"friend"', "' friend '").replace(
      "<conversation",
      '<conversation xmlns:xsi="urn:x" xsi:schemaLocation="x"',
    ),
  ],
])("a file with %s is the same", (_what, xml) => expect(Conversation.fromXml(xml)).toEqual(guard));

test.each([
  [
    XML.replace('goto="friend"', 'goto="freind"'),
    'choice 1 of "gate" (line 5) leads to "freind", but no dialogue has that label',
  ],
  [
    XML.replace('start="gate"', 'start="door"').replace('label="friend"', 'label="x"'),
    /the start leads to "door", and choice 1 .* leads to "friend"/,
  ],
  [XML.replace('label="friend"', 'label="gate"'), 'line 9: the label "gate" is already that of line 3'],
  [XML.replace("goto=", "next="), 'line 5: <choice> has no attribute "next"; it can have goto, action, value'],
  [
    XML.replace("<choice>Nobody.</choice>", "<option>Nobody.</option>"),
    "line 7: <dialogue> holds only <text> and <choice>, and not <option>",
  ],
  [XML.replace("<text>Pass, then.</text>", "Pass."), /line \d+: <dialogue> holds only .* and not "Pass."/],
  [XML.replace("Pass, then.", "<b>Pass</b>"), "<text> holds only text"],
  [XML.replace("Nobody.", " "), 'choice 3 of "gate" (line 7) has no text'],
  [XML.replace("Nobody.", "&#27;[2J"), /control character|line 7/],
  [XML.replace("Nobody.", "a < b"), /^line \d+: /],
  [XML.replace("</choice>", ""), /^line \d+: .*mismatch/],
  [XML.slice(0, 200), /^line \d+: /],
  [XML.replace('"gate">', "gate>"), /^line \d+: /],
  [
    XML.replace("<conversation", '<!DOCTYPE c [<!ENTITY e SYSTEM "file:///none">]><conversation').replace(
      "Nobody.",
      "&e;",
    ),
    /entity/,
  ],
  [Buffer.from(XML, "latin1").toString(), "line 4: this is not UTF-8"],
  [Buffer.from(`\ufeff${XML}`, "utf16le").toString(), "line 1: this is not UTF-8"],
  ["", /^line 1: /],
  ["<story/>", "the outermost element is <conversation>"],
  ["<conversation/>", "needs a <dialogue>"],
  [" ".repeat(2 ** 20 + 1), "at most 1048576 characters"],
])("a faulty file is refused with its cause: %#", (xml, cause) => {
  expect(() => Conversation.fromXml(xml)).toThrow(cause);
  expect(() => Conversation.fromXml(xml)).toThrow(SyntaxError);
  expect(() => Conversation.fromXml(xml)).toThrow(expect.objectContaining({ code: "bad-syntax" }));
});

test("a faulty plan is refused with its cause", () => {
  const build = (choice) => () =>
    new Conversation({ start: "a", dialogues: { a: { text: "Hm?", choices: [choice] } } });
  expect(build({ text: "On.", goto: "toString" })).toThrow('choice 1 of "a" leads to "toString"');
  expect(build({ text: "On.", next: "a" })).toThrow("has no member next");
  expect(build({ text: "On.", value: "ale" })).toThrow("a value but no action");
});
