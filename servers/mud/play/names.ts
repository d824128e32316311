import type { Device } from "../device.ts";
import { CommandError, listOf } from "../words.ts";

const isSame = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

/** Turns players' ids into the names that this player sees, and typed names back into ids. */
export class Names {
  private readonly device: Device;

  constructor(device: Device) {
    this.device = device;
  }

  /** The name that a player has chosen for itself. */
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

  /**
   * The name to show for a player: the alias if the player is a friend, or else the name that it has chosen. If two
   * players would have the same name, the start of the id is added, as in `bob#3fa2`.
   */
  of(id: string): string {
    const { saved, presence, roster, group } = this.device;
    const alias = saved.friends.get(id);
    const name = this.given(id);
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

  /**
   * Returns the one id in `among` that a typed name means, and throws if there is none or more than one. `where` ends
   * the error's sentence "Nobody of that name ...".
   */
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
    if (among.length === 0) throw new CommandError(`Nobody ${where}. Type who to see where the others are.`);
    throw new CommandError(
      found.length > 1 || word === "" ? `Say which: ${choices}.` : `Nobody of that name ${where}. Try ${choices}.`,
    );
  }
}
