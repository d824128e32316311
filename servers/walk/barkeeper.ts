// The inn's barkeeper: the figure, and the actions that the conversation in barkeeper.xml names.
import { readFileSync } from "node:fs";
import type { Player, Room, Sender, Vector } from "zstar";
import { Conversation, type Talk } from "zstar/dialogue";
import type { Avatar } from "zstar/walk";
import { box, column } from "../common/blocks.ts";
import { meshOf } from "../common/faces.ts";
import { Figure } from "../common/figure.ts";

const CONVERSATION = Conversation.fromXml(readFileSync(new URL("barkeeper.xml", import.meta.url), "utf8"));
const PLACE: Vector = [1.9, 0, -4.3];
/**
 * The distances in metres at which a conversation starts and ends. The second is larger, so a player can step back a
 * little.
 */
const EARSHOT = { comes: 2.7, goes: 3.6 };
// The ids of objects. The mug's mesh has the mug's id.
const EYE = 0;
const BARKEEPER = 196;
const MUG = 198;
// The ids of the HUD's elements.
const CHOICES = 3;
const PANEL = 2;
/** The control by which a player chooses an answer. A player has it only while there are choices. */
const ANSWER = { name: "walk.answer", id: 100 };
const DOORSTEP: Vector = [0, 0.3, 7];

export function drawBarkeeper(room: Room): void {
  new Figure(room, BARKEEPER, [0.95, 0.92, 0.85]).place({ position: PLACE, heading: 180 }, 0);
  const mug = [
    column(0, [0, 0.09], 0, [0.035, 0.032], [0.55, 0.36, 0.2]),
    column(0, [0.09, 0.105], 0, [0.034, 0.026], [1, 0.97, 0.88]),
  ];
  room.send(
    "meshInline",
    MUG,
    ...meshOf([...mug.flat(), ...box([0.03, 0.06], [0.025, 0.07], [-0.006, 0.006], [0.35, 0.35, 0.38])]),
  );
}

/** One player's dealings with the barkeeper, who speaks to whoever comes up to the bar. */
export class Patron {
  private readonly player: Player;
  private readonly avatar: Avatar;
  private talk: Talk | undefined;
  private isNear = false;
  private hasAle = false;

  constructor(player: Player, avatar: Avatar) {
    this.player = player;
    this.avatar = avatar;
  }

  tick(): void {
    const [x, y, z] = this.avatar.position;
    const isNear =
      Math.hypot(x - PLACE[0], y - PLACE[1], z - PLACE[2]) < (this.isNear ? EARSHOT.goes : EARSHOT.comes) && y < 2;
    if (isNear === this.isNear) return;
    this.isNear = isNear;
    if (isNear) this.greet();
    else this.show(undefined);
  }

  /** Handles a line of chat. Returns true if the line was meant for the barkeeper. */
  hear(word: string): boolean {
    if (word === "talk" && !this.isNear)
      this.player.chat("The barkeeper is behind the bar in the taproom. Walk up to it.");
    else if (word === "talk") this.greet();
    else if (/^\d+$/.test(word) && this.talk?.isOver === false) this.answer(Number(word));
    else return false;
    return true;
  }

  answer(number: number): void {
    const { talk } = this;
    if (talk?.choose(number)) this.show(talk);
    else if (talk?.isOver === false) this.player.chat(`Answer with a number from 1 to ${talk.choices.length}.`);
  }

  private greet(): void {
    this.show(
      CONVERSATION.begin({
        give: () => (this.hasAle ? "still-full" : this.hold(true)),
        drink: () => this.hold(false),
        attack: () => this.throwOut(),
      }),
    );
  }

  /**
   * Shows the conversation, or hides it if `talk` is undefined. The barkeeper's words go to the chat, and the choices
   * to the HUD and the digit keys. A client that does not predict its walking, such as a console, also gets the choices
   * in the chat.
   */
  private show(talk: Talk | undefined): void {
    const { player } = this;
    const [words, ...choices] = talk?.lines("The barkeeper") ?? [];
    this.talk = talk;
    if (words !== undefined) player.chat([words, ...(this.avatar.isPredicted ? [] : choices)].join("\n"));
    if (choices.length === 0) hideChoices(player);
    else {
      player.send("hudBox", PANEL, [0, 0.09], [1, 0.03 + 0.047 * choices.length], [0.05, 0.03, 0.02, 0.6]);
      player.send(
        "hudText",
        CHOICES,
        choices.join("\n"),
        [0.1, 0.105 / (1 - 0.047 * choices.length)],
        0.047,
        [1, 0.92, 0.75, 1],
      );
      player.send("controlDef", ANSWER.name, "answer", ANSWER.id, 1, choices.length, 0);
    }
  }

  /** Puts a mug into the player's view, or takes it away. */
  private hold(hasAle: boolean): void {
    this.hasAle = hasAle;
    this.player.send("objectParent", MUG, EYE);
    this.player.send("object", MUG, hasAle ? MUG : -1, [0.17, -0.19, -0.28]);
  }

  private throwOut(): void {
    this.hold(false);
    this.player.chat("The barkeeper vaults the bar, takes you by the collar and throws you out.");
    this.avatar.place(DOORSTEP, 0);
    this.avatar.velocity = [0, 4, 9];
  }
}

function hideChoices(to: Sender): void {
  for (const id of [CHOICES, PANEL]) to.send("hudRemove", id);
  to.send("controlRemove", ANSWER.id);
}
