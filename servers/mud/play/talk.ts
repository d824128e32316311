import type { Device } from "../device.ts";
import type { LetterKind } from "../net/mail.ts";
import { CommandError, isName, lineOf, listOf, NAME_RULE } from "../words.ts";

const MAX_FRIENDS = 20;

/** The commands for speech on a tile, for friendships, and for messages to friends. `Mail` delivers all of them. */
export class Talk {
  /** The ids of the players who have asked to be friends, and wait for this player's answer. */
  readonly askers = new Set<string>();
  /** The ids of the players whom this player has asked. */
  private readonly asked = new Set<string>();
  private readonly device: Device;

  constructor(device: Device) {
    this.device = device;
  }

  say(words: string): void {
    const { presence, saved, mail } = this.device;
    const text = lineOf(words, "say hello");
    const listeners = presence.at(saved.place);
    mail.checkRoom(listeners);
    for (const id of listeners) mail.send(id, "say", text);
    this.device.print(`You say${listeners.length === 0 ? ", with nobody here to hear it" : ""}: ${text}`);
  }

  send(name: string, words: string): void {
    const { presence, mail, names } = this.device;
    const id = this.friendNamed(name);
    const text = lineOf(words, `send ${name} hello`);
    if (!presence.members.has(id))
      throw new CommandError(`${names.of(id)} is not in the game now. Type who to see who is.`);
    mail.checkRoom([id]);
    mail.send(id, "send", text);
    this.device.print(`You send to ${names.of(id)}: ${text}`);
  }

  ask(name: string): void {
    const { presence, saved, mail, names } = this.device;
    const id = names.find(name, [...presence.members.keys()], "else is in the game");
    if (saved.friends.has(id)) throw new CommandError(`You are friends already. Type: send ${names.of(id)} hello`);
    this.checkRoom();
    if (this.askers.has(id)) this.answer(id, true);
    else {
      this.asked.add(id);
      mail.send(id, "friend", "ask");
      this.device.print(`You ask ${names.of(id)} to be your friend.`);
    }
  }

  answer(id: string, isYes: boolean): void {
    if (isYes) this.checkRoom();
    this.askers.delete(id);
    this.device.mail.send(id, "friend", isYes ? "yes" : "no");
    if (isYes) this.befriend(id);
    else this.device.print(`You turn ${this.device.names.of(id)} down.`);
  }

  unfriend(name: string): void {
    const id = this.friendNamed(name);
    this.device.mail.send(id, "friend", "end");
    this.part(id);
  }

  rename(name: string, alias: string): void {
    const id = this.friendNamed(name);
    if (!isName(alias)) throw new CommandError(`Add the new name, ${NAME_RULE}, as in: rename ${name} Bobby`);
    if (this.isTaken(alias, id)) throw new CommandError("You or another friend has that name. Choose a different one.");
    this.device.saved.friends.set(id, alias);
    this.device.print(`You now call them ${alias}.`);
  }

  showFriends(): void {
    const { saved, presence } = this.device;
    const all = Array.from(saved.friends, ([id, alias]) => (presence.members.has(id) ? alias : `${alias} (away)`));
    this.device.print(
      all.length === 0
        ? "You have no friends yet. Ask someone with: friend NAME"
        : `Your friends (${all.length} of ${MAX_FRIENDS}): ${listOf(all)}.`,
    );
  }

  /** Handles a letter from another player. */
  hear(from: string, kind: LetterKind, text: string): void {
    const { saved, names, mail } = this.device;
    const name = names.of(from);
    const isFriend = saved.friends.has(from);
    if (kind === "say") this.device.print(`${name} says: ${text}`);
    else if (kind === "send" && isFriend) this.device.print(`${name} sends: ${text}`);
    else if (kind === "send") mail.send(from, "friend", "end");
    else if (text === "end" && isFriend) this.part(from);
    else if (text === "no" && this.asked.delete(from)) this.device.print(`${name} has turned you down.`);
    else if (text === "ask" && isFriend) mail.send(from, "friend", "yes");
    else if (text === "yes" && !isFriend) this.onYes(from);
    else if (text === "ask" && !this.askers.has(from)) {
      this.askers.add(from);
      this.device.print(`${name} asks to be your friend. Type accept or decline.`);
    }
  }

  /** Handles an acceptance. If this player has not asked, or has no room left, the friendship is ended at once. */
  private onYes(from: string): void {
    if (this.asked.delete(from) && this.device.saved.friends.size < MAX_FRIENDS) this.befriend(from);
    else this.device.mail.send(from, "friend", "end");
  }

  private checkRoom(): void {
    if (this.device.saved.friends.size >= MAX_FRIENDS)
      throw new CommandError(`You have ${MAX_FRIENDS} friends. Make room with: unfriend NAME`);
  }

  private friendNamed(name: string): string {
    const { saved, names } = this.device;
    if (saved.friends.size === 0)
      throw new CommandError(`That is for friends, and you have none yet. Ask with: friend ${name || "NAME"}`);
    return names.find(name, [...saved.friends.keys()], "is your friend");
  }

  private isTaken(alias: string, except: string): boolean {
    const { friends, name } = this.device.saved;
    return [["", name], ...friends].some(
      ([id, other]) => id !== except && other?.toLowerCase() === alias.toLowerCase(),
    );
  }

  private befriend(id: string): void {
    const name = this.device.names.given(id);
    let alias = name;
    for (let count = 2; this.isTaken(alias, id); count++) alias = `${[...name].slice(0, 18).join("")}${count}`;
    this.device.saved.friends.set(id, alias);
    this.askers.delete(id);
    this.device.print(
      `${name} is now your friend.${alias === name ? "" : ` That name is taken, so you call them ${alias}; rename changes that.`}`,
    );
  }

  private part(id: string): void {
    this.device.print(`${this.device.names.of(id)} is no longer your friend.`);
    this.device.saved.friends.delete(id);
  }
}
