import { expect, test } from "vitest";
import { createTestServer } from "../../testing/index.ts";

test.each([{ messagesPerSecond: 10 }, { bytesPerSecond: 1040 }])(
  "with %j, a flood waits, loses nothing and holds up nobody else",
  async (limits) => {
    const server = createTestServer({ name: "g" }, { limits });
    const [loud, quiet] = [await server.join({ name: "loud" }), await server.join({ name: "quiet" })];
    const count = (name) => quiet.valuesOf("chatMSG").filter(([text]) => text.startsWith(name)).length;
    for (let line = 0; line < 50; line++) loud.chat("x".repeat(100));
    quiet.chat("hi");
    await server.settle();
    expect([count("loud"), count("quiet")]).toEqual([11, 1]);
    await server.advance(2000);
    expect(count("loud")).toBe(31);
    await server.advance(2000);
    expect(count("loud")).toBe(50);
  },
);
