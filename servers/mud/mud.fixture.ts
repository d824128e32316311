// Devices on a simulated network. Each has a clock of its own, and a crash keeps only what it had saved.

import { expect } from "vitest";
import { decode, encode } from "zstar/protocol";
import { createNetwork } from "zstar/testing";
import { roll } from "../common/random.ts";
import { Device } from "./device.ts";
import { BEAT_MS } from "./net/presence.ts";
import { createSaved } from "./saved.ts";
import { xOf, yOf } from "./world/grid.ts";

export function createParty(names, { seed = 1, skew = 0, ...conditions } = {}) {
  const network = createNetwork({ seed, delayMs: 10, ...conditions });
  const dice = { seed };
  const hex = () =>
    Math.floor(roll(dice, 0, 2 ** 32))
      .toString(16)
      .padStart(8, "0");
  const party = {
    network,
    dice,
    largest: 0,
    /** Says whether a datagram gets through. */
    passes: (_from, _to, _messages) => true,
    peers: names.map((name, at) => ({
      name,
      host: `10.0.0.${at + 1}`,
      lines: [],
      saved: createSaved(hex() + hex(), name, dice),
    })),
    run: (seconds) => network.advance(1000 * seconds),
    /**
     * Splits the network. Each argument is the list of peers on one side. With no arguments, the network is whole
     * again.
     */
    split(...sides) {
      party.passes = (from, to) => sides.length === 0 || sides.some((side) => side.includes(from) && side.includes(to));
    },
    /** Makes all the peers join the group of the first. */
    async gather(peers = party.peers) {
      for (const peer of peers.slice(1)) {
        while (!peer.device.group.strangers.has(peers[0].id)) await party.run(0.5);
        peer.type(`join ${peer.device.names.of(peers[0].id)}`);
      }
      await party.run(8);
    },
  };

  for (const peer of party.peers) {
    const socket = network.socket(peer.host, (bytes, from) =>
      peer.device?.receive(decode("binary", bytes), `${from.address}:${from.port}`),
    );
    const send = (address, messages) => {
      const to = party.peers.find((other) => other.address === address);
      const bytes = encode("binary", messages);
      party.largest = Math.max(party.largest, bytes.length);
      if (to !== undefined && party.passes(peer, to, messages)) socket.send(bytes, to.socket.address);
    };
    const announce = (messages) => (party.seeds ?? party.peers).map(({ address }) => send(address, messages));
    const beatMs = BEAT_MS * roll(dice, 1 - skew, 1 + skew);
    const beat = () => network.after(beatMs, beat) && peer.device?.tick();
    network.after(roll(dice, 0, beatMs), beat);
    Object.assign(peer, {
      id: peer.saved.id,
      socket,
      address: `${peer.host}:${socket.address.port}`,
      start() {
        peer.saved = structuredClone(peer.saved);
        peer.device = new Device(
          peer.saved,
          { send, announce, print: (line) => peer.lines.push(line), quit() {} },
          { seed: Math.floor(roll(dice, 0, 2 ** 31)) },
        );
        peer.device.start();
      },
      crash: () => Object.assign(peer, { device: undefined }),
      /** Types lines, and returns what they have printed at once. */
      type(...lines) {
        const before = peer.lines.length;
        for (const line of lines) peer.device.type(line);
        return peer.lines.slice(before).join("\n");
      },
      /** Returns what was printed since the last call. */
      read: () => peer.lines.splice(0).join("\n"),
      /** Walks to a tile in the owner's world. The way must have no walls. */
      walkTo(tile, owner = peer) {
        for (let steps = 0; peer.saved.place.world !== owner.id; steps++)
          expect([peer.type("east"), steps < 400]).toContain(true);
        const ways = [
          [xOf, "west", "east"],
          [yOf, "north", "south"],
        ];
        for (const [of, back, on] of ways)
          for (let left = of(tile) - of(peer.saved.place.tile); left !== 0; left -= Math.sign(left))
            peer.type(left < 0 ? back : on);
        expect(peer.saved.place.tile).toBe(tile);
      },
    });
  }
  for (const peer of party.peers) peer.start();
  return party;
}

/** A group that has settled, with all that was printed so far forgotten. */
export async function createGroup(names, options) {
  const party = createParty(names, options);
  await party.gather();
  for (const peer of party.peers) peer.read();
  return party;
}

export const sheetsOf = ({ saved }) =>
  Object.fromEntries(
    [...saved.sheets].filter(([, sheet]) => sheet.size > 0).map(([id, sheet]) => [id, Object.fromEntries(sheet)]),
  );
