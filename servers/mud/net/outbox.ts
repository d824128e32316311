import type { Message } from "zstar";
import { encode } from "zstar/protocol";
import { roll } from "../../common/random.ts";
import type { Device } from "../device.ts";
import { message } from "./messages.ts";

/**
 * The most bytes of messages in one datagram. With its header and its encryption, a datagram then stays within 1,200
 * bytes.
 */
const DATAGRAM_BYTES = 1050;

/**
 * Collects the messages that one event sends, and packs those for each address into datagrams. Each datagram starts
 * with the header `mud.from`, which names the sender.
 */
export class Outbox {
  /** A random number for this run of the program, by which peers notice a restart. */
  readonly run: number;
  /**
   * The messages that the device has sent to itself. For example, a request to buy goes to the world's controller (see
   * `WorldControl`), which can be this same device.
   */
  readonly own: Message[] = [];
  private readonly device: Device;
  private readonly waiting = new Map<string, Message[]>();
  private serial = 0;

  constructor(device: Device) {
    this.device = device;
    this.run = Math.floor(roll(device.dice, 0, 2 ** 31));
  }

  /** Queues messages for a device by its id. They are dropped if the id is undefined or its address is unknown. */
  send(id: string | undefined, ...messages: Message[]): void {
    const { saved, group } = this.device;
    const address = id === undefined ? undefined : (group.strangers.get(id)?.address ?? saved.addresses.get(id));
    if (id === saved.id) this.own.push(...messages);
    else if (address !== undefined) this.sendToAddress(address, ...messages);
  }

  sendToAddress(address: string, ...messages: Message[]): void {
    const waiting = this.waiting.get(address) ?? [];
    this.waiting.set(address, waiting);
    waiting.push(...messages);
  }

  announce(announcement: Message): void {
    this.device.output.announce([this.header(), announcement]);
  }

  flush(): void {
    for (const [address, messages] of this.waiting) {
      const datagrams: Message[][] = [];
      let room = 0;
      for (const one of messages) {
        const { length } = encode("binary", [one], { preamble: false });
        if (length > room) {
          datagrams.push([this.header()]);
          room = DATAGRAM_BYTES;
        }
        room -= length;
        datagrams.at(-1)?.push(one);
      }
      for (const datagram of datagrams) this.device.output.send(address, datagram);
    }
    this.waiting.clear();
  }

  private header(): Message {
    const { id, group } = this.device.saved;
    this.serial = (this.serial + 1) | 0;
    return message("mud.from", id, group, this.run, this.serial);
  }
}
