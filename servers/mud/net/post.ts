import type { Message } from "zstar";
import { encode } from "zstar/protocol";
import { roll } from "../../common/random.ts";
import type { Device } from "../device.ts";
import { message } from "./messages.ts";

/** With its header and a seal, a datagram then stays within 1,200 bytes. */
const DATAGRAM_BYTES = 1050;

/** Gathers what one event sends to each address into datagrams, each of which starts by naming its sender. */
export class Post {
  /** Tells this start of the program from the others. */
  readonly run: number;
  /** What the device has sent to itself, as the controller of the world that it plays in. */
  readonly own: Message[] = [];
  private readonly device: Device;
  private readonly waiting = new Map<string, Message[]>();
  private serial = 0;

  constructor(device: Device) {
    this.device = device;
    this.run = Math.floor(roll(device.dice, 0, 2 ** 31));
  }

  /** Nothing is sent to one whose address is unknown. */
  to(id: string | undefined, ...messages: Message[]): void {
    const { saved, group } = this.device;
    const address = id === undefined ? undefined : (group.strangers.get(id)?.address ?? saved.addresses.get(id));
    if (id === saved.id) this.own.push(...messages);
    else if (address !== undefined) this.toAddress(address, ...messages);
  }

  toAddress(address: string, ...messages: Message[]): void {
    const waiting = this.waiting.get(address) ?? [];
    this.waiting.set(address, waiting);
    waiting.push(...messages);
  }

  announce(announcement: Message): void {
    this.device.outside.announce([this.header(), announcement]);
  }

  flush(): void {
    for (const [address, messages] of this.waiting) {
      const datagrams: Message[][] = [];
      let room = 0;
      for (const one of messages) {
        const { length } = encode("binary", [one], { preamble: false });
        if (length > room) datagrams.push([this.header()]);
        room = (length > room ? DATAGRAM_BYTES : room) - length;
        datagrams.at(-1)?.push(one);
      }
      for (const datagram of datagrams) this.device.outside.send(address, datagram);
    }
    this.waiting.clear();
  }

  private header(): Message {
    const { id, group } = this.device.saved;
    this.serial = (this.serial + 1) | 0;
    return message("mud.from", id, group, this.run, this.serial);
  }
}
