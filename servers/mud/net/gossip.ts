import { roll } from "../../common/random.ts";
import type { Device } from "../device.ts";
import { hashOf } from "../words.ts";
import { ROSTER } from "../world/entries.ts";
import { bucketOf } from "../world/sheets.ts";
import { type Handlers, message } from "./messages.ts";

/**
 * How many members, on average, start to repair a device's sheets after one heartbeat with a different checksum. Each
 * member that hears the heartbeat decides at random, so the number does not grow with the group.
 */
const REPAIRING_MEMBERS = 3;

/**
 * Keeps all members' copies of the sheets equal. The sheets are the group's shared data (see world/sheets.ts). A change
 * is sent to all members at once. A change that is lost, or made during a network partition, shows as a different
 * checksum in a heartbeat. The two devices then compare the checksums of each sheet (`mud.sheets`) and of each bucket
 * of keys (`mud.buckets`), and the entries of a bucket that differs are sent again.
 */
export class Gossip {
  private readonly device: Device;

  constructor(device: Device) {
    this.device = device;
    device.sheets.listeners.push(({ sheet, key, after, isOwn }) => {
      if (!isOwn) return;
      for (const id of device.presence.members.keys())
        device.outbox.send(id, message("mud.entry", sheet, key, after.rank, after.text));
    });
  }

  readonly on: Handlers = {
    "mud.sheets": (from, ids, checksums) => {
      const { outbox, sheets } = this.device;
      for (const [at, sheet] of ids.entries())
        if (this.keeps(sheet) && this.checksumOf(sheet) !== checksums[at] && ids.indexOf(sheet) === at)
          outbox.send(from, message("mud.buckets", sheet, sheets.checksumsOf(sheet) as never));
    },
    "mud.buckets": (from, sheet, theirs) => {
      const { outbox, sheets } = this.device;
      const own = this.keeps(sheet) ? sheets.checksumsOf(sheet) : theirs;
      for (const [key, { rank, text }] of sheets.entries(sheet))
        if (own[bucketOf(key)] !== theirs[bucketOf(key)])
          outbox.send(from, message("mud.entry", sheet, key, rank, text));
    },
    "mud.entry": (_from, sheet, key, rank, text) => {
      if (this.keeps(sheet)) this.device.sheets.merge(sheet, key, { rank, text });
    },
  };

  /** One checksum of all the sheets, which goes into each heartbeat. */
  get checksum(): number {
    return hashOf(String(this.ids.map((sheet) => this.checksumOf(sheet))));
  }

  /** Takes the checksum from a member's heartbeat, and may start a repair if it differs from this device's. */
  compare(member: string, checksum: number): void {
    const { outbox, presence, dice } = this.device;
    if (checksum === this.checksum || roll(dice) > REPAIRING_MEMBERS / presence.members.size) return;
    const checksums = this.ids.map((sheet) => this.checksumOf(sheet));
    outbox.send(member, message("mud.sheets", this.ids, checksums));
  }

  private get ids(): string[] {
    return [ROSTER, ...this.device.roster.worlds];
  }

  private keeps(sheet: string): boolean {
    return sheet === ROSTER || this.device.roster.has(sheet);
  }

  private checksumOf(sheet: string): number {
    return this.device.sheets.checksumsOf(sheet).reduce((checksum, part) => (checksum + part) | 0);
  }
}
