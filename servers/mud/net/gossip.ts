import { roll } from "../../common/random.ts";
import type { Device } from "../device.ts";
import { hashOf } from "../words.ts";
import { ROSTER } from "../world/entries.ts";
import { bucketOf } from "../world/sheets.ts";
import { type Handlers, message } from "./messages.ts";

/** About how many members bring a device up to date in one beat, however many there are. */
const HELPERS = 3;

/**
 * Keeps every member's sheets alike. A change goes to all at once. What is lost, or made during a partition, shows as a
 * different checksum in a heartbeat, and is narrowed down to a sheet and then to a bucket, which is sent again.
 */
export class Gossip {
  private readonly device: Device;

  constructor(device: Device) {
    this.device = device;
    device.sheets.listeners.push(({ sheet, key, after, isOwn }) => {
      if (!isOwn) return;
      for (const id of device.presence.members.keys())
        device.post.to(id, message("mud.entry", sheet, key, after.rank, after.text));
    });
  }

  readonly on: Handlers = {
    "mud.sheets": (from, ids, sums) => {
      const { post, sheets } = this.device;
      for (const [at, sheet] of ids.entries())
        if (this.keeps(sheet) && this.sumOf(sheet) !== sums[at] && ids.indexOf(sheet) === at)
          post.to(from, message("mud.buckets", sheet, sheets.sumsOf(sheet) as never));
    },
    "mud.buckets": (from, sheet, theirs) => {
      const { post, sheets } = this.device;
      const own = this.keeps(sheet) ? sheets.sumsOf(sheet) : theirs;
      for (const [key, { rank, text }] of sheets.entries(sheet))
        if (own[bucketOf(key)] !== theirs[bucketOf(key)]) post.to(from, message("mud.entry", sheet, key, rank, text));
    },
    "mud.entry": (_from, sheet, key, rank, text) =>
      this.keeps(sheet) && this.device.sheets.merge(sheet, key, { rank, text }),
  };

  /** Of all the sheets. */
  get sum(): number {
    return hashOf(String(this.ids.map((sheet) => this.sumOf(sheet))));
  }

  compare(member: string, sum: number): void {
    const { post, presence, dice } = this.device;
    if (sum === this.sum || roll(dice) > HELPERS / presence.members.size) return;
    post.to(
      member,
      message(
        "mud.sheets",
        this.ids,
        this.ids.map((sheet) => this.sumOf(sheet)),
      ),
    );
  }

  private get ids(): string[] {
    return [ROSTER, ...this.device.roster.worlds];
  }

  private keeps(sheet: string): boolean {
    return sheet === ROSTER || this.device.roster.has(sheet);
  }

  private sumOf(sheet: string): number {
    return this.device.sheets.sumsOf(sheet).reduce((sum, part) => (sum + part) | 0);
  }
}
