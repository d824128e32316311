import { randomInt } from "node:crypto";
import type { Log, Peers, Room } from "zstar";
import { Device } from "./device.ts";
import type { Saved } from "./saved.ts";
import { View } from "./view.ts";

/**
 * While this many events wait for the disk, incoming datagrams and beats (the device's timer ticks) are dropped, as a
 * busy network would drop them.
 */
const MAX_WAITING = 2000;

/**
 * Runs each of a device's events as a transaction of the room that holds its saved data. The datagrams and the printed
 * lines of an event are held back until its changes are on the disk.
 */
export class DeviceRunner {
  private readonly room: Room;
  private readonly device: Device;
  private readonly view: View;
  private readonly log: Log;
  /** The output of the current event, which is released when its transaction is durable. */
  private effects: (() => void)[] = [];
  /** The callers of `idle` that still wait. */
  private idlers: (() => void)[] = [];
  private waiting = 0;

  constructor(
    room: Room<{ saved: Saved | null }>,
    peers: Peers,
    { log, print, quit }: { log: Log; print(line: string): void; quit(): void },
  ) {
    this.room = room;
    this.log = log;
    this.view = new View(room);
    const later = (effect: () => void): void => {
      this.effects.push(effect);
    };
    this.device = new Device(
      room.state.saved as Saved,
      {
        send: (address, datagram) => later(() => peers.send(address, datagram)),
        announce: (datagram) => later(() => peers.announce(datagram)),
        quit: () => later(quit),
        print(line) {
          room.chat(line);
          later(() => print(line));
        },
      },
      { seed: randomInt(2 ** 32) },
    );
  }

  get hasCapacity(): boolean {
    return this.waiting < MAX_WAITING;
  }

  /** Runs one event. The promise never rejects: an event that throws is undone and logged. */
  async run(event: (device: Device) => void): Promise<void> {
    const { room, device } = this;
    this.waiting++;
    try {
      const effects = await room.transaction(() => {
        this.effects = [];
        event(device);
        if (room.players.size > 0) this.view.refresh(device);
        if (!device.shop.isBusy && !device.fights.isOn && !device.group.isBusy)
          this.effects.push(...this.idlers.splice(0));
        return this.effects;
      });
      for (const effect of effects) effect();
    } catch (error) {
      this.log({ level: "error", message: "an event has failed, and is undone", error });
    } finally {
      this.waiting--;
    }
  }

  /** Resolves when no purchase, fight or join is under way. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      void this.run(() => this.idlers.push(resolve));
    });
  }
}
