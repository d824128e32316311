import { randomInt } from "node:crypto";
import type { Log, Peers, Room } from "zstar";
import { Device } from "./device.ts";
import type { Saved } from "./saved.ts";
import { View } from "./view.ts";

/** Past so many events that wait for the disk, datagrams are dropped, as a busy network would. */
const MAX_WAITING = 2000;

/** Runs each of a device's events as a transaction, and lets nothing out before that is on the disk. */
export class Session {
  private readonly room: Room;
  private readonly device: Device;
  private readonly view: View;
  private readonly log: Log;
  private effects: (() => void)[] = [];
  private idlers: (() => void)[] = [];
  private waiting = 0;

  constructor(
    room: Room<{ saved: Saved | null }>,
    peers: Peers,
    { log, print, quit }: { log: Log; print(line: string): void; quit(): void },
  ) {
    [this.room, this.log, this.view] = [room, log, new View(room)];
    const later = (effect: () => void): void => void this.effects.push(effect);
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

  get isFree(): boolean {
    return this.waiting < MAX_WAITING;
  }

  /** Never rejects. */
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

  idle(): Promise<void> {
    return new Promise((resolve) => void this.run(() => this.idlers.push(resolve)));
  }
}
