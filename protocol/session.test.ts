import { describe, expect, test } from "vitest";
import { catalogue, createReader, createVocabulary, Session } from "./index.ts";

const greeting = { name: "n", options: new Map() };

/** A session whose events are noted as short lines. A server accepts at once unless told not to. */
function open(role, { accepts = true, ...options } = {}) {
  const events = [];
  const reader = createReader("text", { source: "connection", maxMessageBytes: 200 });
  const session = new Session(
    role,
    {
      send: ({ name, values }) => events.push(`send ${name === "error" ? values[0] : name}`),
      greeted: (given) => {
        events.push(`greeted ${given.name}`.trim());
        if (role === "server" && accepts) session.accept(greeting);
      },
      deliver: ({ address, name, signature, values }) =>
        events.push(`${address} ${name} ${signature} ${JSON.stringify(values)}`),
      fault: () => {},
      closed: ({ by, error }) => events.push(`closed by ${by} ${error?.code ?? ""}`.trim()),
    },
    options,
  );
  const feed = (text) => {
    session.receive(reader.push(Buffer.from(text)));
    return events.splice(0);
  };
  return { session, feed };
}

function greeted(role, options) {
  const peer = open(role, options);
  peer.feed("0 0 olleh\n\n");
  return peer;
}

describe("a server's first message", () => {
  test.each([
    ["hello", "0 0 hello s\nada\n\n", ["greeted ada", "send olleh"]],
    ["olleh, from a contact", "0 0 olleh\n\n", ["greeted", "send olleh"]],
    ["chat", "0 0 chatMSG si\nhi\n0\n\n", ["greeted", "send olleh", '0 chatMSG si ["hi",0]']],
    ["a faulty message", "0 0 ping i\nx\n\n", ["greeted", "send olleh", "send bad-value"]],
    ["bye", "0 0 bye\n\n", ["greeted", "send olleh", '0 bye s [""]', "closed by peer"]],
    ["a faulty hello", "0 0 hello s[*s\nada\n2\ntoken=x\n\n", ["send bad-count", "closed by self bad-count"]],
    [
      "a hello of the wrong signature",
      "0 0 hello i\n1\n\n",
      ["send wrong-signature", "closed by self wrong-signature"],
    ],
    ["no header", "get /\n\n0 0 ping\n\n", ["send bad-header", "closed by self bad-header"]],
    ["too large", `0 0 t s\n${"x".repeat(200)}`, ["send too-large", "closed by self too-large"]],
  ])("%s", (_name, input, events) => {
    expect(open("server").feed(input)).toEqual(events);
  });
});

describe("a client's first reply", () => {
  test.each([
    ["olleh", "0 0 olleh s\ngame\n\n", ["greeted game"]],
    ["error", "0 0 error ss\nrefused\nfull\n\n", ["closed by peer refused"]],
    ["chat", "0 0 chatMSG si\nhi\n0\n\n", ["send not-allowed", "closed by self not-allowed"]],
    ["its own hello, echoed", "0 0 hello\n\n", ["send not-allowed", "closed by self not-allowed"]],
    ["another protocol", "SSH-2.0\r\n", ["send bad-header", "closed by self bad-header"]],
  ])("%s", (_name, input, events) => {
    expect(open("client").feed(input)).toEqual(events);
  });
});

test.each([
  ["an unknown name is passed on", "0 0 some.thing i\n1\n\n", ["0 some.thing i [1]"]],
  ["a route is ignored", "7 9 control ii\n1\n2\n\n", ["0 control ii [1,2]"]],
  ["extra items are cut", "0 0 control iis\n1\n2\nx\n\n", ["0 control ii [1,2]"]],
  ["a missing item", "0 0 control i\n1\n\n", ["send wrong-signature"]],
  ["an item of another type", "0 0 control if\n1\n2\n\n", ["send wrong-signature"]],
  ["a game's message with another signature", "0 0 dice.roll s\nx\n\n", ["send wrong-signature"]],
  ["a second greeting", "0 0 hello\n\n0 0 olleh\n\n", ["send not-allowed", "send not-allowed"]],
  ["an error is not answered", "0 0 error ss\na\nb\n\n", ['0 error ss ["a","b"]']],
  ["nor is a faulty one", "0 0 error i\n1\n\n0 0 error ss\na\n\n0 0 error x\n\n", []],
  ["a fault loses no neighbour", "0 0 ping\n\n?\n\n0 0 ping\n\n", ["send pong", "send bad-header", "send pong"]],
  ["nothing is handled after bye", "0 0 bye s\nx\n\n0 0 ping\n\n", ['0 bye s ["x"]', "closed by peer"]],
])("an open server: %s", (_name, input, events) => {
  expect(greeted("server", { vocabulary: createVocabulary({ "dice.roll": "si" }) }).feed(input)).toEqual(events);
});

test("each side refuses what only it may send", () => {
  for (const { name, direction } of catalogue.filter(({ direction }) => direction !== "both")) {
    expect(greeted(direction).feed(`0 0 ${name}\n\n`)).toEqual(["send not-allowed"]);
  }
});

test("missing optional items take their defaults", () => {
  expect(greeted("client").feed("0 0 meshShape is\n1\nbox\n\n")).toEqual(['0 meshShape is[3f [1,"box",[1,1,1]]']);
});

test("messages and the end of input wait for a slow login", () => {
  const { session, feed } = open("server", { accepts: false });
  expect(feed("0 0 hello\n\n0 0 ping\n\n")).toEqual(["greeted"]);
  session.endInput();
  expect(session.state).toBe("admitting");
  expect(session.ready).toBe(false);
  session.accept(greeting);
  expect(feed("")).toEqual(["send olleh", "send pong", "closed by lost"]);
});

test("a held session handles nothing until it is released", () => {
  const { session, feed } = greeted("server");
  session.hold();
  expect(feed("0 0 ping\n\n")).toEqual([]);
  session.release();
  expect(feed("")).toEqual(["send pong"]);
});

test("the deadline holds only until the session opens", () => {
  const late = open("server", { deadline: 100 });
  late.session.advance(99);
  expect(late.feed("0 0 hel")).toEqual([]);
  late.session.advance(100);
  expect(late.feed("lo\n\n")).toEqual(["send timeout", "closed by self timeout"]);

  const prompt = greeted("server", { deadline: 100 });
  prompt.session.advance(100);
  expect([prompt.session.state, prompt.session.deadline]).toEqual(["open", undefined]);
});

test("an error just before the end of input is the reason for the close", () => {
  const { session, feed } = greeted("client");
  feed("0 0 error ss\ntoo-slow\nx\n\n");
  session.endInput();
  expect(feed("")).toEqual(["closed by peer too-slow"]);
});

test("a step that the table lacks is the caller's mistake", () => {
  expect(() => open("client").session.accept(greeting)).toThrow("a client cannot accept while it is greeting");
});
