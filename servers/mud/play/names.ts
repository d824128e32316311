import type { Device } from "../device.ts";
import { listOf, Mistake } from "../words.ts";

const isSame = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

/** What this player calls the others. Names can repeat, so one that does gets the start of its id. */
export class Names {
  private readonly device: Device;

  constructor(device: Device) {
    this.device = device;
  }

  /** The one that it has chosen. */
  given(id: string): string {
    const { saved, presence, roster, group } = this.device;
    if (id === saved.id) return saved.name;
    return (
      presence.members.get(id)?.name ??
      group.strangers.get(id)?.name ??
      roster.nameOf(id) ??
      saved.offers.get(id)?.partner ??
      "someone"
    );
  }

  of(id: string): string {
    const { saved, presence, roster, group } = this.device;
    const [alias, name] = [saved.friends.get(id), this.given(id)];
    if (alias !== undefined || id === saved.id) return alias ?? name;
    const others = new Set([
      saved.id,
      ...roster.worlds,
      ...presence.members.keys(),
      ...group.strangers.keys(),
      ...saved.friends.keys(),
    ]);
    const clashes = [...others].filter(
      (other) => other !== id && isSame(saved.friends.get(other) ?? this.given(other), name),
    );
    const digits = clashes.some((other) => other.startsWith(id.slice(0, 4))) ? id.length : 4;
    return clashes.length > 0 ? `${name}#${id.slice(0, digits)}` : name;
  }

  ofWorld(id: string): string {
    return id === this.device.saved.id ? "your world" : `${this.of(id)}'s world`;
  }

  /** `where` ends the sentence "Nobody of that name ...". */
  find(word: string, among: readonly string[], where: string): string {
    const tests = [
      (id: string) => isSame(this.of(id), word),
      (id: string) => isSame(this.given(id), word),
      (id: string) => word !== "" && this.of(id).toLowerCase().startsWith(word.toLowerCase()),
    ];
    const found = tests.map((test) => among.filter(test)).find(({ length }) => length > 0) ?? [];
    if (found.length === 1) return found[0] as string;
    const choices = listOf(
      (found.length > 1 ? found : among).map((id) => this.of(id)),
      "or",
    );
    if (among.length === 0) throw new Mistake(`Nobody ${where}. Type who to see where the others are.`);
    throw new Mistake(
      found.length > 1 || word === "" ? `Say which: ${choices}.` : `Nobody of that name ${where}. Try ${choices}.`,
    );
  }
}
