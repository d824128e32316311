import { expect, test } from "vitest";
import { parseUrl } from "./url.ts";

test.each([
  ["zstar://host", { carrier: "tcp", encoding: "text", host: "host", port: 7777, room: "", secure: false }],
  ["ZSTAR+BIN://[::1]:9/a%20b/c", { encoding: "binary", host: "::1", port: 9, room: "a b/c" }],
  ["zstar+bin+tls://host/?room=x+y", { carrier: "tcp", encoding: "binary", secure: true, room: "x y" }],
  ["zstar+unix:///run/my%20game.sock?room=r", { carrier: "unix", host: "/run/my game.sock", room: "r" }],
  ["zstar+bin+unix:///run/g", { carrier: "unix", encoding: "binary", room: "" }],
  ["zstar+bin+udp://host/r", { carrier: "udp", encoding: "binary", port: 7777, room: "r" }],
  ["ws://host/r", { carrier: "websocket", encoding: "text", port: 80, room: "r" }],
  ["wss://user:secret@host/", { secure: true, port: 443, label: "wss://host/" }],
])("%s", (url, parts) => {
  expect(parseUrl(url)).toMatchObject(parts);
});

test.each([
  ["localhost:7777", undefined, "is not a z* URL"],
  ["http://host/", undefined, "is not a z* URL"],
  ["zstar://host:99999/", undefined, "bad host, port"],
  ["zstar://host/%zz", undefined, "percent escape"],
  ["zstar:///room", undefined, "has no host"],
  ["zstar+unix://run/g", undefined, "three slashes"],
  ["zstar://host/", "binary", "zstar+bin:// is binary"],
  ["ws://host/", "json", "cannot have the encoding json"],
])("%s with encoding %s is refused", (url, encoding, cause) => {
  expect(() => parseUrl(url, encoding)).toThrow(cause);
});
