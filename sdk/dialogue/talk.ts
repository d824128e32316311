import { invalidArgument } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import type { Choice, Dialogue } from "./plan.ts";

/**
 * A function for each action name, which is called with the choice's `value`. If the function returns a string, the
 * talk goes to that label in place of the choice's `goto`.
 */
export type Actions = Readonly<Record<string, (value: string) => unknown>>;

/** One player's position in a conversation. {@link Conversation.begin} creates it. */
export class Talk {
  private readonly dialogues: ReadonlyMap<string, Required<Dialogue>>;
  private readonly actions: Actions;
  private current: string | undefined;

  /** @internal */
  constructor(dialogues: Talk["dialogues"], actions: Actions, label: string) {
    this.dialogues = dialogues;
    this.actions = actions;
    this.goTo(label);
  }

  /**
   * The label of the current dialogue, or undefined after a choice that ended the talk. Pass the label to
   * {@link Conversation.begin} to continue from there later.
   */
  get label(): string | undefined {
    return this.current;
  }

  /** What the character said last, or undefined after a choice that ended the talk. */
  get text(): string | undefined {
    return this.dialogues.get(this.current as string)?.text;
  }

  /** What the player can answer now. */
  get choices(): readonly Choice[] {
    return this.dialogues.get(this.current as string)?.choices ?? [];
  }

  /** True when there is nothing left to choose. */
  get isOver(): boolean {
    return this.choices.length === 0;
  }

  /**
   * Formats the current dialogue for a chat: the speaker's name and words, and then a numbered line for each choice.
   */
  lines(speaker: string): string[] {
    const choices = this.choices.map(({ text }, at) => `  ${at + 1}. ${text}`);
    return this.text === undefined ? [] : [`${speaker}: ${this.text}`, ...choices];
  }

  /**
   * Takes a choice by its number, counted from 1. Returns false, and does nothing, if there is no such choice. If the
   * choice's action throws, the error is passed on and the talk stays where it was.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the action returns a label that no dialogue has.
   */
  choose(number: number): boolean {
    const choice = this.choices[number - 1];
    if (choice === undefined) return false;
    const detour = choice.action === undefined ? undefined : this.actions[choice.action]?.(choice.value ?? "");
    this.goTo(typeof detour === "string" ? detour : choice.goto);
    return true;
  }

  private goTo(label: string | undefined): void {
    if (label !== undefined && !this.dialogues.has(label))
      throw invalidArgument(`no dialogue has the label ${excerpt(label)}`);
    this.current = label;
  }
}
