import type { Device } from "../device.ts";
import { listOf, Mistake } from "../words.ts";
import { ROSTER } from "../world/entries.ts";

/** The group's members, each of which has a world. One stays listed until it is purged, whether it is there or not. */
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

  /** In the order of the map. */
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

  /** Whether its owner is there. */
  isActive(world: string): boolean {
    return world === this.device.saved.id || this.device.presence.members.has(world);
  }

  /** Lists this device under its present name, whatever a peer has said of it. */
  enrol(): void {
    const { sheets, saved } = this.device;
    if (sheets.get(ROSTER, saved.id)?.text !== `in ${saved.name}`) sheets.write(ROSTER, saved.id, `in ${saved.name}`);
  }

  /** Keeps nothing but the player's own world. */
  clear(): void {
    const { sheets, saved } = this.device;
    for (const sheet of [ROSTER, ...this.worlds]) if (sheet !== saved.id) sheets.drop(sheet);
    this.enrol();
  }

  purge(word: string): void {
    const { names, control, sheets } = this.device;
    const inactive = this.worlds.filter((world) => !this.isActive(world));
    if (!control.hasListened) throw new Mistake("You have only just come. Wait a few seconds, to hear who is there.");
    if (inactive.length === 0)
      throw new Mistake("No world is inactive. One is while its owner is away; worlds shows them.");
    if (word === "")
      throw new Mistake(
        `Name its owner, as in: purge ${names.of(inactive[0] as string)}. Or take all inactive worlds with: purge *`,
      );
    const chosen = word === "*" ? inactive : [names.find(word, this.worlds, "owns a world")];
    if (!inactive.includes(chosen[0] as string))
      throw new Mistake(
        `That world is active. You can purge that of ${listOf(
          inactive.map((id) => names.of(id)),
          "or",
        )}.`,
      );
    for (const world of chosen) sheets.write(ROSTER, world, `purged ${this.nameOf(world)}`);
  }

  /** One side of a partition can purge a world whose owner is playing on the other. The owner wins. */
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
