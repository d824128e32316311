import { invalidArgument } from "../../protocol/errors.ts";
import { type ConversationPlan, checkPlan, type Dialogue } from "./plan.ts";
import { type Actions, Talk } from "./talk.ts";
import { readXml, writeXml } from "./xml.ts";

/** Labelled dialogues whose choices lead to each other. It never changes, so all players can share one. */
export class Conversation {
  /** The label at which it begins. */
  readonly start: string;
  /** By their labels. */
  readonly dialogues: ReadonlyMap<string, Required<Dialogue>>;

  /** Throws a `TypeError` that names what is wrong, such as a label that no dialogue has. */
  constructor(plan: ConversationPlan) {
    this.dialogues = checkPlan(plan);
    this.start = plan.start;
  }

  /** Throws a `SyntaxError` that names what is wrong, and its line. */
  static fromXml(xml: string): Conversation {
    return new Conversation(readXml(xml));
  }

  /** What {@link fromXml} reads. */
  toXml(): string {
    return writeXml(this.start, this.dialogues);
  }

  /** Starts a talk. Throws a `TypeError` if any choice has an action that is not among these. */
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
