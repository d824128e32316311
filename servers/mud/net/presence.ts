import type { Device } from "../device.ts";
import { levelOf } from "../play/character.ts";
import { isSamePlace, type Place } from "../world/grid.ts";
import { type Handlers, message } from "./messages.ts";

/**
 * The time between two beats. A beat is one tick of the device's timer, in which it also sends a heartbeat. A device
 * counts all times in its own beats, so peers never read or compare clocks.
 */
export const BEAT_MS = 500;
/** A member that has been silent for this many beats is absent. */
export const TIMEOUT_BEATS = 8;
const MAX_KNOWN = 256;
const ADDRESSES_PER_BEAT = 4;

/** Another member of the group, as its last heartbeat described it. */
export interface Member {
  readonly name: string;
  readonly level: number;
  readonly place: Place;
  /** The worlds that the member claims to control, each with the number of beats for which it has done so. */
  readonly holds: ReadonlyMap<string, number>;
  readonly run: number;
  readonly serial: number;
  silentBeats: number;
}

/**
 * Sends this device's heartbeats, and tracks from the others' heartbeats which members are present. It also passes
 * members' addresses on, so that all members can reach each other.
 */
export class Presence {
  readonly members = new Map<string, Member>();
  private readonly device: Device;
  /**
   * The header of each member's `mud.bye`. An older heartbeat can arrive after the goodbye, and must not bring its
   * sender back.
   */
  private readonly farewells = new Map<string, { readonly run: number; readonly serial: number }>();

  constructor(device: Device) {
    this.device = device;
  }

  readonly on: Handlers = {
    "mud.beat": (from, name, level, world, tile, checksum, held, tenures) => {
      const { device, members } = this;
      const { run, serial } = device.sender;
      const known = members.get(from);
      const last = known ?? this.farewells.get(from);
      const isStale = last?.run === run && ((serial - last.serial) | 0) <= 0;
      const isFull = known === undefined && members.size >= MAX_KNOWN;
      if (isStale || isFull) return;
      if (known?.run !== run) {
        this.remember(from, device.sender.address);
        device.talk.askers.delete(from);
      }
      const holds = new Map(held.map((id, at) => [id, tenures[at] as number]));
      const place = { world, tile };
      members.set(from, { name, level, place, holds, run, serial, silentBeats: 0 });
      device.gossip.compare(from, checksum);
      const [was, is] = [known?.place, place].map((one) => one !== undefined && isSamePlace(one, device.saved.place));
      if (known === undefined)
        device.print(`${device.names.of(from)} is in the game${is ? ", and here with you" : ""}.`);
      else if (was !== is) device.print(`${device.names.of(from)} ${is ? "comes" : "goes"}.`);
    },
    "mud.bye": (from) => {
      if (this.members.get(from)?.run !== this.device.sender.run) return;
      this.lose(from, "has left the game");
      this.farewells.set(from, this.device.sender);
    },
    "mud.address": (_from, id, address) => {
      const { saved, sender, roster } = this.device;
      // A loopback address from another machine means that machine, so the sender's host takes its place.
      const reachable = sender.address.startsWith("127.")
        ? address
        : address.replace(/^127[^:]*/, sender.address.split(":")[0] as string);
      if (id !== saved.id && !this.members.has(id) && roster.has(id)) this.remember(id, reachable);
    },
  };

  at(place: Place): string[] {
    return [...this.members].filter(([, member]) => isSamePlace(member.place, place)).map(([id]) => id);
  }

  in(world: string): string[] {
    return [...this.members].filter(([, { place }]) => place.world === world).map(([id]) => id);
  }

  remember(id: string, address: string): void {
    const { addresses } = this.device.saved;
    if (addresses.get(id) !== address && (addresses.has(id) || addresses.size < MAX_KNOWN)) addresses.set(id, address);
  }

  tick(): void {
    const { saved, outbox, beats } = this.device;
    for (const [id, member] of this.members)
      if (++member.silentBeats > TIMEOUT_BEATS) this.lose(id, "no longer answers");
    this.beat();
    const present = [...this.members.keys()];
    for (let at = 0; at < Math.min(ADDRESSES_PER_BEAT, present.length); at++) {
      const id = present[(ADDRESSES_PER_BEAT * beats + at) % present.length] as string;
      for (const other of present)
        if (other !== id && saved.addresses.has(id))
          outbox.send(other, message("mud.address", id, saved.addresses.get(id) as string));
    }
  }

  /**
   * Sends a heartbeat. Absent members get it too, so that the group comes together again after a network partition. A
   * member that has been purged from the roster gets one only every `TIMEOUT_BEATS` beats.
   */
  beat(): void {
    const { saved, outbox, gossip, control, roster, beats } = this.device;
    const { name, character, place } = saved;
    const beat = message(
      "mud.beat",
      name,
      levelOf(character),
      place.world,
      place.tile,
      gossip.checksum,
      [...control.held.keys()],
      [...control.held.values()],
    );
    const isDue = (id: string): boolean =>
      this.members.has(id) || roster.nameOf(id) === undefined || roster.has(id) || beats % TIMEOUT_BEATS === 0;
    for (const address of new Set([...saved.addresses].flatMap(([id, address]) => (isDue(id) ? address : []))))
      outbox.sendToAddress(address, beat);
  }

  sayBye(): void {
    for (const id of this.members.keys()) this.device.outbox.send(id, message("mud.bye"));
    this.members.clear();
    this.farewells.clear();
  }

  private lose(id: string, how: string): void {
    this.device.print(`${this.device.names.of(id)} ${how}.`);
    this.members.delete(id);
    this.device.talk.askers.delete(id);
  }
}
