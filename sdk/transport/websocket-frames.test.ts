import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { start } from "../sdk.fixture.ts";
import { WebSocketCarrier } from "./websocket-carrier.ts";
import { readSmallFrame, SMALL_FRAME_BYTES, writeSmallFrame } from "./websocket-frames.ts";

const MASK = [0x37, 0xfa, 0x21, 0x3d];

/** Makes a client's frame. The first byte says by default that it holds a whole text message. */
function clientFrame(payload: string | number[], first = 0x81): Buffer {
  const bytes = Buffer.from(payload as string);
  const length = bytes.length < 126 ? [0x80 + bytes.length] : [0xfe, bytes.length >> 8, bytes.length & 0xff];
  return Buffer.from([first, ...length, ...MASK, ...bytes.map((byte, at) => byte ^ MASK[at % 4])]);
}

test("the frames are those of RFC 6455, section 5.7", () => {
  expect(writeSmallFrame(Buffer.from("Hello"), false).toString("hex")).toBe("810548656c6c6f");
  expect(writeSmallFrame(new Uint8Array(256), true).toString("hex")).toBe(`827e0100${"00".repeat(256)}`);
  expect(readSmallFrame(Buffer.from("818537fa213d7f9f4d5158", "hex"))?.toString()).toBe("Hello");
});

test.each(["", "é😀", "a".repeat(125), "a".repeat(126), "a".repeat(SMALL_FRAME_BYTES)])(
  "reads small frame %#",
  (text) => {
    expect(readSmallFrame(clientFrame(text))?.toString()).toBe(text);
  },
);

test("each of a client's frames has a new mask, and reads back as its payload", () => {
  const payloads = Array.from({ length: 1500 }, (_, length) => Buffer.from("abcdefg".repeat(length).slice(0, length)));
  const frames = payloads.map((payload) => writeSmallFrame(payload, false, true));
  const masks = frames.map((frame, length) => frame.readUInt32BE(frame.length - length - 4));
  expect(new Set(masks).size).toBeGreaterThan(1490);
  expect(frames.map((frame) => readSmallFrame(frame)?.toString())).toEqual(payloads.map(String));
});

test.each([
  ["a frame that is cut short", clientFrame("Hello").subarray(0, -1)],
  ["two frames", Buffer.concat([clientFrame("a"), clientFrame("b")])],
  ["a frame with no mask", writeSmallFrame(Buffer.from("Hello"), false)],
  ["a fragment", clientFrame("Hello", 0x01)],
  ["a ping", clientFrame("Hello", 0x89)],
  ["a compressed frame", clientFrame("Hello", 0xc1)],
  ["text that is not UTF-8", clientFrame([0x61, 0xff])],
  ["long text that is not UTF-8", clientFrame([0x61, 0x61, 0xff, ...Array(200).fill(0x61)])],
  ["a large frame", clientFrame("a".repeat(SMALL_FRAME_BYTES + 1))],
])("leaves %s to ws, unchanged", (_what, chunk) => {
  const before = Buffer.from(chunk);
  expect(readSmallFrame(chunk)).toBeUndefined();
  expect(chunk).toEqual(before);
});

test("a read takes the shortcut only between messages", async () => {
  const shortcut = vi.spyOn(WebSocketCarrier.prototype, "deliverSmallFrame");
  onTestFinished(() => shortcut.mockRestore());
  const heard: string[] = [];
  const server = await start({ name: "g", on: { chatMSG: (_room, _player, text) => heard.push(text) } });
  const client = new WebSocket(`ws://127.0.0.1:${server.port}/`);
  onTestFinished(() => client.terminate());
  const [[{ socket }]] = await Promise.all([once(client, "upgrade"), once(client, "open")]);
  const send = async (bytes: Buffer): Promise<boolean> => {
    shortcut.mockClear();
    socket.write(bytes);
    await vi.waitFor(() => expect(shortcut).toHaveBeenCalled(), { interval: 1 });
    return shortcut.mock.results[0].value;
  };
  const chat = (text: string): string => `0 0 chatMSG si\n${text}\n0\n\n`;

  expect(await send(clientFrame(chat("first")))).toBe(true);
  // The second read of this frame looks like a whole frame of its own.
  const lookalike = clientFrame(chat("hidden"));
  expect(await send(Buffer.from([0x89, 0x80 + lookalike.length, 0, 0, 0, 0]))).toBe(false);
  expect(await send(lookalike)).toBe(false);
  expect(await send(clientFrame(chat("second"), 0x01))).toBe(false);
  expect(await send(clientFrame("", 0x80))).toBe(false);
  expect(await send(clientFrame(chat("third")))).toBe(true);
  await vi.waitFor(() => expect(heard).toEqual(["first", "second", "third"]));
});
