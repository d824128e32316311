import type { Device } from "../device.ts";
import { CommandError, listOf } from "../words.ts";
import { ROSTER } from "../world/entries.ts";

/**
 * The list of the group's members, each of which owns one world. It is kept in the sheet `roster`, where the key is a
 * member's id and the text is `in NAME` or `purged NAME`. A member stays listed even while it is absent, until another
 * player removes it with the `purge` command.
 */
export class Roster {
  private readonly device: Device;
  private listed: string[] | undefined;

  constructor(device: Device) {
    this.device = device;
    device.sheets.listeners.push(({ sheet, key, before, after }) => {
      if (sheet !== ROSTER) return;
      this.listed = undefined;
      const [was, is] = [before, after].map((entry) => entry?.text.split(" ")[0]);
      if (key === device.saved.id) this.enrol();
      else if (is === "purged") this.onPurged(key, was === "in");
      else if (was !== "in") {
        device.print(`${device.names.ofWorld(key)} ${was ? "is back on" : "is on"} the map.`);
        device.shop.recall(key);
      }
    });
  }

  /** The ids of the listed worlds, in the order in which they lie on the map. */
  get worlds(): string[] {
    this.listed ??= this.device.sheets
      .entries(ROSTER)
      .flatMap(([id, { text }]) => (text.startsWith("in ") || id === this.device.saved.id ? id : []))
      .sort();
    return this.listed;
  }

  has(id: string): boolean {
    return this.worlds.includes(id);
  }

  nameOf(id: string): string | undefined {
    return this.device.sheets.get(ROSTER, id)?.text.split(" ")[1];
  }

  /** Whether a world's owner is present. */
  isActive(world: string): boolean {
    return world === this.device.saved.id || this.device.presence.members.has(world);
  }

  /** Lists this device in the roster under its current name. This replaces a different entry from a peer. */
  enrol(): void {
    const { sheets, saved } = this.device;
    if (sheets.get(ROSTER, saved.id)?.text !== `in ${saved.name}`) sheets.write(ROSTER, saved.id, `in ${saved.name}`);
  }

  /** Drops the roster and every world but the player's own. It is called when the device changes its group. */
  clear(): void {
    const { sheets, saved } = this.device;
    for (const sheet of [ROSTER, ...this.worlds]) if (sheet !== saved.id) sheets.drop(sheet);
    this.enrol();
  }

  purge(word: string): void {
    const { names, control, sheets } = this.device;
    const inactive = this.worlds.filter((world) => !this.isActive(world));
    if (!control.hasListened)
      throw new CommandError("You have only just come. Wait a few seconds, to hear who is there.");
    if (inactive.length === 0)
      throw new CommandError("No world is inactive. One is while its owner is away; worlds shows them.");
    if (word === "")
      throw new CommandError(
        `Name its owner, as in: purge ${names.of(inactive[0] as string)}. Or take all inactive worlds with: purge *`,
      );
    const chosen = word === "*" ? inactive : [names.find(word, this.worlds, "owns a world")];
    if (!inactive.includes(chosen[0] as string))
      throw new CommandError(
        `That world is active. You can purge that of ${listOf(
          inactive.map((id) => names.of(id)),
          "or",
        )}.`,
      );
    for (const world of chosen) sheets.write(ROSTER, world, `purged ${this.nameOf(world)}`);
  }

  /**
   * Drops a world that has been purged. One side of a partition can purge a world whose owner plays on the other side,
   * so a device that hears the owner lists the world again.
   */
  private onPurged(world: string, wasListed: boolean): void {
    const { sheets, names } = this.device;
    if (this.isActive(world)) {
      sheets.write(ROSTER, world, `in ${this.nameOf(world)}`);
      return;
    }
    sheets.drop(world);
    if (wasListed) this.device.print(`${names.ofWorld(world)} has been purged.`);
  }
}
