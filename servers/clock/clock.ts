// The clock game: it shows each player the time as 3D digits, in that player's own time zone. face.ts works out the
// digits, and this file turns them into scene messages.
import { defineGame, type NoMessages, type Player, type Room } from "zstar";
import { type Face, faceAt, findZone, type Preferences, UTC, type Zone } from "./face.ts";

/** What the game keeps in each player's `data`. */
interface Watcher {
  hours: Preferences["hours"];
  /**
   * The name of `zone`. A `Zone` has a method, so it cannot be stored. After the room is loaded, the zone is looked up
   * again by this name.
   */
  zoneName: string;
  zone: Zone;
  /** What this player's digits show, or are turning to. */
  face: Face | undefined;
}

type ClockRoom = Room<undefined, NoMessages, Watcher>;
type ClockPlayer = Player<NoMessages, Watcher>;

// Meshes 0 to 9 are the digits, and mesh 10 is the colon. Objects 0 to 5 are the six positions that show a digit.
const COLON = 10;
/** The mesh id for a position that shows no digit. */
const NO_MESH = -1;
const DIGIT_X = [-9.6, -6.4, -1.6, 1.6, 6.4, 9.6];
const COLON_X = [-4, 4];
const DISTANCE = 24;
/** The HUD id of the text below the digits. */
const CAPTION = 0;

/**
 * A digit takes this long to turn until only its edge is seen. The next digit then replaces it, exactly on the second,
 * and takes as long to turn to the front.
 */
const HALF_TURN_MS = 200;
const EASE_IN_AND_OUT = 0;

export default defineGame({
  name: "clock",
  expireAfterMs: 30_000,
  playerData: (): Watcher => ({ hours: 24, zoneName: UTC.name, zone: UTC, face: undefined }),
  controls: { "clock.hours": { description: "12 or 24 hours", min: 0, max: 24 } },

  onCreate(room) {
    for (const [mesh, text] of [..."0123456789:"].entries()) room.send("meshText", mesh, text, 3.25, 1);
    for (const [index, x] of COLON_X.entries()) room.send("object", COLON + index, COLON, [x, 0, -DISTANCE]);
    for (const digit of DIGIT_X.keys())
      room.send("objectColor", digit, digit < 4 ? [1, 0.85, 0.4, 1] : [0.4, 0.85, 1, 1]);
    room.send("camera", [0, 0, 0], [0, 0, 0], 42);
    room.send("sky", [0, 0.0625, 0.125]);
    room.send(
      "hudText",
      1,
      "Say a city or a time zone, such as Tokyo or UTC+2",
      [0.5, 0.875],
      0.04,
      [0.6, 0.7, 0.85, 1],
    );
    // A room that is loaded from a store already has its players, and `onJoin` does not run for them.
    for (const player of room.players) start(room, player);
  },

  onJoin: start,

  onTick(room) {
    for (const player of room.players) update(room, player);
  },

  onControl(_room, player, _name, value) {
    if (value === 12 || value === 24) player.data.hours = value;
    else player.data.hours = player.data.hours === 24 ? 12 : 24;
  },

  on: {
    chatMSG(_room, player, text, channel) {
      player.say(text, channel);
      const command = /^\/?(?:tz|zone|time ?zone)\s+(.*)/is.exec(text);
      const zone = findZone(command?.[1] ?? text);
      if (zone !== undefined) {
        player.data.zone = zone;
        player.data.zoneName = zone.name;
        player.chat(`Your clock now shows ${zone.name}.`);
      } else if (command !== null) {
        player.chat("I do not know that time zone. Try Tokyo, America/New_York or UTC+2.");
      }
    },
  },
});

/** Shows the time at once, to a player whose scene is empty. */
function start(room: ClockRoom, player: ClockPlayer): void {
  player.data.zone = findZone(player.data.zoneName) ?? UTC;
  player.data.face = undefined;
  const face = faceAt(room.now(), player.data);
  for (const [place, digit] of face.digits.entries()) placeDigit(player, place, digit);
  showCaption(player, face);
}

/** Starts to turn each digit that will be different in `HALF_TURN_MS` from now. */
function update(room: ClockRoom, player: ClockPlayer): void {
  const shown = player.data.face;
  const face = faceAt(room.now() + HALF_TURN_MS, player.data);
  for (const [place, digit] of face.digits.entries()) {
    if (digit === shown?.digits[place]) continue;
    player.send("objectTurn", place, [90, 0, 0], HALF_TURN_MS / 1000, EASE_IN_AND_OUT);
    room.after(HALF_TURN_MS, () => {
      placeDigit(player, place, digit);
      player.send("objectRotation", place, [-90, 0, 0]);
      player.send("objectTurn", place, [0, 0, 0], HALF_TURN_MS / 1000, EASE_IN_AND_OUT);
    });
  }
  showCaption(player, face);
}

function placeDigit(player: ClockPlayer, place: number, digit: number | null): void {
  player.send("object", place, digit ?? NO_MESH, [DIGIT_X[place] ?? 0, 0, -DISTANCE]);
}

function showCaption(player: ClockPlayer, face: Face): void {
  player.sendIfChanged("hudText", CAPTION, face.caption, [0.5, 0.75], 0.0625);
  player.data.face = face;
}
