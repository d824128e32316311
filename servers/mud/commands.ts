// The commands that a player can type: their table, the parsing of a line, and the help. The modules in play/ and net/
// do the work.
import type { Device } from "./device.ts";
import { banish, build, restock, setExit, setPrivate, spawn } from "./play/building.ts";
import { look, showCharacter, showGroups, showMap, showPlayers, showWorlds } from "./play/sights.ts";
import { TRADE_USAGE } from "./play/terms.ts";
import { CommandError, choose, editsBetween, listOf } from "./words.ts";
import { DIRECTIONS } from "./world/grid.ts";

/**
 * Carries out a command. `all` is the text after the command's name, `first` is its first word, and `rest` is the
 * remainder.
 */
type Run = (device: Device, words: { all: string; first: string; rest: string }) => void;
type Command = readonly [usage: string, shortcuts: string, summary: string, run: Run];

const MAX_LINE = 1000;

const TOPICS: Readonly<Record<string, readonly Command[]>> = {
  moving: [
    ["look", "l", "describe this tile", look],
    ...DIRECTIONS.map((way): Command => [way, way[0] as string, `go ${way}`, ({ travel }) => travel.go(way)]),
    ["go DIRECTION", "walk", "the same", ({ travel }, { all }) => travel.go(choose(all, DIRECTIONS, "go north"))],
    ["map", "m", "draw this world", showMap],
    ["home", "", "get out, if you are walled in", ({ travel }) => travel.escape()],
  ],
  people: [
    ["who", "", "list the players, and where they are", showPlayers],
    ["say TEXT", "'", "speak to those on this tile", ({ talk }, { all }) => talk.say(all)],
    ["send FRIEND TEXT", "t tell", "reach a friend anywhere", ({ talk }, { first, rest }) => talk.send(first, rest)],
    ["friend NAME", "", "ask to be friends", ({ talk }, { all }) => talk.ask(all)],
    ["friends", "", "list your friends", ({ talk }) => talk.showFriends()],
    [
      "rename FRIEND NAME",
      "",
      "change what you call a friend",
      ({ talk }, { first, rest }) => talk.rename(first, rest),
    ],
    ["unfriend FRIEND", "", "end a friendship", ({ talk }, { all }) => talk.unfriend(all)],
    [
      "trade NAME GOODS for GOODS",
      "give",
      `offer an item, gold or both: ${TRADE_USAGE}`,
      ({ deals }, { first, rest }) => deals.trade(first, rest),
    ],
    ["duel NAME", "", "challenge a player; the winner takes the loser's gold", ({ deals }, { all }) => deals.duel(all)],
    [
      "accept [NAME]",
      "y yes",
      "agree to a friendship, a trade or a duel",
      (device, { first, rest }) => answer(device, first, rest, true),
    ],
    ["decline [NAME]", "no", "refuse one", (device, { first, rest }) => answer(device, first, rest, false)],
    ["cancel [NAME]", "", "withdraw your own trade or duel", ({ deals }, { all }) => deals.cancel(all)],
  ],
  things: [
    ["stats", "score", "show your character", showCharacter],
    ["inventory", "i", "show what you carry and wear", ({ pack }) => pack.show()],
    ["talk", "merchant", "speak with the merchant; a number answers", ({ merchant }) => merchant.greet()],
    ["list", "shop wares", "show the merchant's wares", ({ shop }) => shop.list()],
    ["buy [COUNT] ITEM", "b", "buy from the merchant", ({ shop }, { all }) => shop.buy(all)],
    [
      "equip ITEM [left|right]",
      "wear wield",
      "take up a sword, or put on armour",
      ({ pack }, { all }) => pack.equip(all),
    ],
    ["remove ITEM", "unequip", "put it back in your pack", ({ pack }, { all }) => pack.remove(all)],
    ["use ITEM", "u eat drink read", "use a herb, a potion or a scroll", ({ pack }, { all }) => pack.use(all)],
    ["drop ITEM", "", "throw it away", ({ pack }, { all }) => pack.drop(all)],
    [
      "fight [MONSTER]",
      "f k kill attack",
      "fight until one falls or you walk away",
      ({ fights }, { all }) => fights.start(all),
    ],
  ],
  building: [
    [
      "build grass|water|forest|house TEXT",
      "",
      "change this tile of your world",
      (device, { first, rest }) => build(device, first, rest),
    ],
    ["lock", "private", "make this house private", (device) => setPrivate(device, true)],
    ["unlock", "", "open it to all", (device) => setPrivate(device, false)],
    ["close DIRECTION", "", "put a wall there", (device, { all }) => setExit(device, all, false)],
    ["open DIRECTION", "", "take a wall away", (device, { all }) => setExit(device, all, true)],
    ["spawn rat|wolf|goblin|troll", "place", "put a monster here", (device, { all }) => spawn(device, all)],
    ["banish [MONSTER]", "", "remove one from here", (device, { all }) => banish(device, all)],
    ["restock", "", "fill your merchant's shelves", restock],
  ],
  group: [
    ["groups", "", "list the other groups that you hear", showGroups],
    ["join [NAME]", "j", "join the group that this player is in", ({ group }, { all }) => group.join(all)],
    ["leave", "", "leave your group, and play on alone", ({ group }) => group.leave()],
    ["worlds", "", "list the group's worlds, and who controls each", showWorlds],
    ["purge NAME", "", "take an inactive world off the map; * takes all", ({ roster }, { all }) => roster.purge(all)],
    ["help [TOPIC|COMMAND]", "h ?", "explain", (device, { all }) => help(device, all.toLowerCase())],
    ["quit", "exit", "stop; you stay in the group, and come back where you are", ({ output }) => output.quit()],
  ],
};

const COMMANDS = Object.values(TOPICS).flat();
const nameOf = ([usage]: Command): string => usage.split(" ")[0] as string;

/** Runs one line that the player has typed. Throws a {@link CommandError} whose message is for the player. */
export function runCommand(device: Device, typed: string): void {
  if (typed.length > MAX_LINE) throw new CommandError(`That line is too long. Keep it to ${MAX_LINE} characters.`);
  const line = typed.normalize().toWellFormed().replace(/\s+/g, " ").trim().replace(/^' ?/, "say ").trim();
  const [word = "", first = "", ...others] = line.split(" ");
  if (line === "") return;
  if (/^\d+\.?$/.test(line)) {
    device.merchant.choose(Number(line));
    return;
  }
  const [, , , run] = find(word.toLowerCase());
  run(device, { all: line.slice(word.length + 1), first, rest: others.join(" ") });
}

/**
 * Finds a command by its name, a shortcut, or the start of its name. Otherwise it throws, and suggests similar names.
 */
function find(word: string): Command {
  const exact = COMMANDS.find((command) => nameOf(command) === word || command[1].split(" ").includes(word));
  const begun = exact === undefined ? COMMANDS.filter((command) => nameOf(command).startsWith(word)) : [exact];
  if (begun.length === 1) return begun[0] as Command;
  const edits = COMMANDS.map((command) => editsBetween(word.slice(0, 20), nameOf(command)));
  const near = begun.length > 1 ? begun : COMMANDS.filter((_, at) => edits[at] === Math.min(2, ...edits));
  const guess = near.length > 0 ? ` Did you mean ${listOf(near.slice(0, 6).map(nameOf), "or")}?` : "";
  throw new CommandError(`That is no command.${guess} Type help for the list, or say before words to speak them.`);
}

function help(device: Device, word: string): void {
  if (word === "") {
    for (const [topic, commands] of Object.entries(TOPICS))
      device.print(`${`${topic}:`.padEnd(10)}${commands.map(nameOf).join(" ")}`);
    device.print(
      "Type help and a topic or a command for more, as in: help building. The start of a command is enough.",
    );
    return;
  }
  for (const [usage, shortcuts, summary] of Object.hasOwn(TOPICS, word) ? (TOPICS[word] as Command[]) : [find(word)])
    device.print(`${usage}${shortcuts && ` (${shortcuts.replaceAll(" ", ", ")})`}: ${summary}`);
}

/**
 * Accepts or declines a friendship, a trade or a duel. If several are open, the player must say which, so that it never
 * stakes its gold by accident.
 */
function answer(device: Device, name: string, kind: string, isYes: boolean): void {
  const { talk, deals, names } = device;
  const open = [
    ...Array.from(talk.askers, (id) => ({ id, kind: "friend", part: talk })),
    ...Array.from(deals.asked, ([id, { offer }]) => ({ id, kind: offer.kind, part: deals })),
  ];
  if (open.length === 0)
    throw new CommandError("Nobody is waiting for your answer. To withdraw an offer of your own, type cancel.");
  const id =
    name === "" ? undefined : names.find(name, [...new Set(open.map((one) => one.id))], "has asked you anything");
  const meant = open.filter((one) => (id ?? one.id) === one.id && one.kind.startsWith(kind.toLowerCase()));
  const [only] = meant;
  if (only === undefined || meant.length > 1)
    throw new CommandError(
      `Say which: ${listOf(
        open.map((one) => `${isYes ? "accept" : "decline"} ${names.of(one.id)} ${one.kind}`),
        "or",
      )}`,
    );
  only.part.answer(only.id, isYes);
}
