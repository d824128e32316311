// Servers and clients with one flaw each in the lobby: [requirement, case, the flaw, its hooks].
import { message, optionOf } from "../wire/message.ts";
import { withOptions } from "./sessions.fixture.ts";
import { changes, misreads, miswrites } from "./taps.fixture.ts";

export const LOBBY_TOKEN = "let me in";

/** A game with a login, whose listings have the keys of the vectors. */
export const listedGame = {
  name: "tables",
  login: ({ token }) => token === LOBBY_TOKEN,
  onCreate(room) {
    room.listing = { stakes: 10, mode: "fast", a: 1, b: false, host: null, n: 10 };
  },
};

/** Changes the `roomInfo` and `roomsEnd` of every group but the first. */
const changesUpdates = (change) => ({
  writes(one, io) {
    const changed = io.isListed && one.name.startsWith("room") ? change(one, io) : undefined;
    io.isListed ||= one.name === "roomsEnd";
    return changed;
  },
});

/** Breaks the connection in place of a message. Only dropping the message would cost the runner a whole timeout. */
const breaksOff = (_one, { runner }) => {
  runner.destroy();
  return [];
};

const listFlaws = [
  ["LOBBY-1", "lobby/list", "puts the client in a room", changes("olleh", (olleh) => withOptions(olleh, "room=main"))],
  ["LOBBY-1", "lobby/list", "sends state", changes("roomsEnd", (end) => [message("stateReset"), end])],
  ["LOBBY-1", "lobby/login", "lists for any token", misreads(/token=.*\nroomList/, `token=${LOBBY_TOKEN}\nroomList`)],
  ["LOBBY-2", "lobby/list", "sends each room twice", changes("roomInfo", (info) => [info, info])],
  ["LOBBY-2", "lobby/list", "writes a listing that is not JSON", miswrites('"stakes"', "stakes")],
  ["LOBBY-2", "lobby/list", "does not end the list", changes("roomsEnd", breaksOff)],
  ["LOBBY-2", "lobby/filters", "ignores the filter", misreads("roomFilter=", "x=")],
  ["LOBBY-2", "lobby/filters", "takes a string for a number", misreads('"stakes":"10"', '"stakes":10')],
  ["LOBBY-2", "lobby/filters", "leaves out the ends of a range", misreads('"min":10,"max":10', '"min":10.5')],
  ["LOBBY-3", "lobby/watch", "sends no changes", changesUpdates(breaksOff)],
  [
    "LOBBY-3",
    "lobby/watch",
    "does not tell that a player has left",
    changesUpdates((one, io) => (one.values[1] === 0 && one.values[0] !== "main" ? breaksOff(one, io) : undefined)),
  ],
];

/** Lists the private rooms that it has seen in an `olleh`. */
function listsPrivateRooms() {
  const names = new Set();
  return {
    writes(one) {
      if (one.name === "olleh" && optionOf(one, "invitation")) names.add(optionOf(one, "room"));
      if (one.name !== "roomsEnd") return undefined;
      return [...Array.from(names, (name) => message("roomInfo", "siiis", name, 1, 0, 0, "{}")), one];
    },
  };
}

/** Shows each code as `spell` of its number, and translates that back in a greeting. */
function renamesCodes(spell) {
  const codes = [];
  return {
    reads: (chunk) =>
      chunk.replace(/(?<=invitation=).*/, (given) => codes.find((_code, at) => spell(at) === given) ?? given),
    writes: (_one, _io, text) =>
      text.replace(/(?<=invitation=).*/, (code) =>
        spell(codes.includes(code) ? codes.indexOf(code) : codes.push(code) - 1),
      ),
  };
}

/** Adds the code of a private room to each greeting that names the room and uses `roomJoin=any`. */
function needsNoCode() {
  const codes = new Map();
  return {
    ...changes("olleh", (olleh) => void codes.set(optionOf(olleh, "room"), optionOf(olleh, "invitation"))),
    reads: (chunk) =>
      chunk.replace(/room=(.*)\nroomJoin=any/, (_all, room) => `invitation=${codes.get(room)}\nroomJoin=existing`),
  };
}

const joinFlaws = [
  ["LOBBY-5", "lobby/bad-requests", "takes an unknown roomJoin as any", misreads("=zstar.unknown", "=any")],
  ["LOBBY-5", "lobby/bad-requests", "ignores options that are not JSON", misreads("roomOptions=", "x=")],
  ["LOBBY-5", "lobby/bad-requests", "takes a range with no ends", misreads('{"n":{}}', "{}")],
  ["LOBBY-6", "lobby/any-room", "joins a room whatever the filter", misreads("roomFilter=", "x=")],
  ["LOBBY-7", "lobby/any-room", "makes a room for every client", misreads("roomJoin=any", "roomJoin=new")],
  ["LOBBY-6", "lobby/new-room", "takes new as existing", misreads("roomJoin=new", "roomJoin=existing")],
  ["LOBBY-6", "lobby/new-room", "takes existing as new", misreads("roomJoin=existing", "roomJoin=new")],
  ["LOBBY-6", "lobby/named-room", "takes new as any", misreads("roomJoin=new", "roomJoin=any")],
  ["LOBBY-6", "lobby/named-room", "makes a player for a takeover", misreads("roomJoin=takeover", "roomJoin=existing")],
  [
    "LOBBY-6",
    "lobby/named-room",
    "makes a room for existing",
    misreads(/(room=zs(?!tar).*\nroomJoin=)existing/, "$1any"),
  ],
  ["LOBBY-6", "lobby/private-room", "ignores the code", misreads("invitation=", "x=")],
  ["LOBBY-2", "lobby/private-room", "lists private rooms", listsPrivateRooms()],
  ["LOBBY-8", "lobby/private-room", "tells nobody the code", miswrites("invitation=", "x=")],
  ["LOBBY-8", "lobby/private-room", "admits a player by the room's name", needsNoCode()],
  [
    "LOBBY-9",
    "lobby/private-room",
    "has codes of four letters",
    renamesCodes((at) => ["KQZM", "BXTA", "WHRD", "PLYC"][at]),
  ],
  ["LOBBY-9", "lobby/private-room", "numbers its codes", renamesCodes((at) => `invitation-number-${at}`)],
];

export const lobbyServerFlaws = [...listFlaws, ...joinFlaws];

export const lobbyClientFlaws = [
  [
    "LOBBY-4",
    "lobby/not-offered",
    "stays in the room of a server with no lobby",
    misreads("1\nversion=1", "2\nroomJoin=joined\nversion=1"),
  ],
  ["LOBBY-10", "lobby/reconnect", "asks for any room again", miswrites("roomJoin=existing", "roomJoin=any")],
  ["LOBBY-10", "lobby/reconnect", "forgets its room", miswrites(/^room=/m, "x=")],
];
