import { createSocket } from "node:dgram";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { createMessage, openPeers } from "../index.ts";

const HELLO = [createMessage("game.hello", "si", "the word", 7), createMessage("game.more", "")];
const soon = (read) => expect.poll(read, { timeout: 30_000, interval: 5 });

async function peer(options) {
  const [heard, troubles] = [[], []];
  const peers = await openPeers({
    port: 0,
    onMessages: (...all) => heard.push(all),
    onTrouble: (cause) => troubles.push(cause),
    ...options,
  });
  onTestFinished(peers.close);
  return { ...peers, heard, troubles, address: `127.0.0.1:${peers.port}` };
}

async function bareSocket() {
  const socket = createSocket("udp4");
  onTestFinished(() => void socket.close());
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return socket;
}

test.each([undefined, "sesame"])(
  "with the secret %s, an announcement reaches a seed, which can answer, even as it closes",
  async (secret) => {
    const ada = await peer({ secret });
    const bob = await peer({ secret, seeds: [`localhost:${ada.port}`] });
    bob.announce(HELLO);
    await soon(() => ada.heard).toEqual([[HELLO, bob.address]]);
    ada.send(ada.heard[0][1], HELLO.slice(1));
    await ada.close();
    await soon(() => bob.heard).toEqual([[HELLO.slice(1), ada.address]]);
    expect(bob.host).toBe("127.0.0.1");
  },
);

test("peers whose secrets differ hear nothing of each other, and are told why, once", async () => {
  const [open, one, other] = [await peer(), await peer({ secret: "one" }), await peer({ secret: "other" })];
  for (const [from, to] of [
    [open, one],
    [open, one],
    [one, open],
    [other, one],
  ])
    from.send(to.address, HELLO);
  await soon(() => [open.troubles, one.troubles.toSorted()]).toEqual([
    ["it has a secret, and this peer has none"],
    ["it has another secret", "it has no secret, and this peer has one"],
  ]);
  expect([open.heard, one.heard]).toEqual([[], []]);
});

test("a sealed datagram shows nothing, and is dropped if any byte of it changes", async () => {
  const [ada, socket] = [await peer({ secret: "one" }), await bareSocket()];
  ada.send(`127.0.0.1:${socket.address().port}`, HELLO);
  const [sealed] = await once(socket, "message");
  const changed = Array.from(sealed, (_, at) => sealed.map((byte, index) => (index === at ? byte ^ 4 : byte)));
  for (const datagram of [...changed, sealed.subarray(0, -1), sealed])
    await new Promise((sent) => socket.send(datagram, ada.port, "127.0.0.1", sent));
  await soon(() => ada.heard.length).toBe(1);
  expect(sealed.includes("the word")).toBe(false);
  expect(ada.heard[0][0]).toEqual(HELLO);
});

test("a datagram can be typed as text, and anything else is trouble", async () => {
  const [ada, socket] = [await peer(), await bareSocket()];
  for (const text of ["", "GET / HTTP/1.0\r\n\r\n", "0 0 game.more\n\n"]) socket.send(text, ada.port, "127.0.0.1");
  await soon(() => ada.heard.map(([messages]) => messages)).toEqual([HELLO.slice(1)]);
  expect(ada.troubles).toEqual(["it sends something other than z* messages"]);
});

test("bad options are refused", async () => {
  for (const seed of ["localhost", "[::1]:7777", "a:0", "a:70000", "zstar://a:1/"])
    await expect(peer({ seeds: [seed] })).rejects.toThrow("is not a peer's address");
  await expect(peer({ secret: "" })).rejects.toThrow("the secret is empty");
  await expect(peer({ port: (await peer()).port })).rejects.toMatchObject({ code: "EADDRINUSE" });
});
