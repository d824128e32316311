import { invalidArgument } from "../../protocol/errors.ts";
import { type ConversationPlan, checkPlan, type Dialogue } from "./plan.ts";
import { type Actions, Talk } from "./talk.ts";
import { readXml, writeXml } from "./xml.ts";

/**
 * A branching conversation: a set of labelled dialogues whose choices lead to each other. A conversation never changes,
 * so all players can share one. {@link Conversation.begin} gives each player a {@link Talk}, which holds that player's
 * position.
 *
 * @example
 * ```ts
 * const guard = new Conversation({
 *   start: "gate",
 *   dialogues: {
 *     gate: { text: "Who goes there?", choices: [{ text: "A friend.", goto: "friend" }] },
 *     friend: { text: "Pass, then." },
 *   },
 * });
 * const talk = guard.begin();
 * talk.choose(1);
 * console.log(talk.text); // Pass, then.
 * ```
 */
export class Conversation {
  /** The label of the first dialogue. */
  readonly start: string;
  /** The dialogues, by their labels. */
  readonly dialogues: ReadonlyMap<string, Required<Dialogue>>;

  /**
   * Checks a plan and makes a conversation from it.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the plan is wrong, such as a choice that leads to a label
   * which no dialogue has.
   */
  constructor(plan: ConversationPlan) {
    this.dialogues = checkPlan(plan);
    this.start = plan.start;
  }

  /**
   * Reads a conversation from the text of an XML file.
   *
   * @throws A `SyntaxError` with the code `bad-syntax`, which names the fault and its line.
   * @throws A `TypeError` with the code `invalid-argument` if `xml` is not a string.
   *
   * @example
   * ```ts
   * const barkeeper = Conversation.fromXml(await readFile("barkeeper.xml", "utf8"));
   * ```
   */
  static fromXml(xml: string): Conversation {
    return new Conversation(readXml(xml));
  }

  /** Writes the conversation as XML that {@link fromXml} can read. */
  toXml(): string {
    return writeXml(this.start, this.dialogues);
  }

  /**
   * Starts one player's talk, at `label` or else at the start.
   *
   * @throws A `TypeError` with the code `invalid-argument` if a choice names an action that `actions` lacks, or if no
   * dialogue has the label.
   */
  begin(actions: Actions = {}, label = this.start): Talk {
    const needed = [...this.dialogues.values()].flatMap(({ choices }) => choices.flatMap(({ action }) => action ?? []));
    const missing = new Set(
      needed.filter((name) => !Object.hasOwn(actions, name) || typeof actions[name] !== "function"),
    );
    if (missing.size > 0)
      throw invalidArgument(`the conversation needs a function for the action ${[...missing].join(", and for ")}`);
    return new Talk(this.dialogues, actions, label);
  }
}
