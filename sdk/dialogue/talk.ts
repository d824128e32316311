import { invalidArgument } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import type { Choice, Dialogue } from "./plan.ts";

/** A function for each action, which gets the choice's `value`. If it returns a string, the talk goes to that label instead. */
export type Actions = Readonly<Record<string, (value: string) => unknown>>;

/** One player's way through a conversation. */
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

  /** Where it stands. Keep it to begin there later. Undefined after a choice that has ended it. */
  get label(): string | undefined {
    return this.current;
  }

  /** What the character has last said. Undefined after a choice that has ended it. */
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

  /** For a chat: the character's words under its name, and a numbered line for each choice. */
  lines(speaker: string): string[] {
    const choices = this.choices.map(({ text }, at) => `  ${at + 1}. ${text}`);
    return this.text === undefined ? [] : [`${speaker}: ${this.text}`, ...choices];
  }

  /** Takes a choice by its number, from 1. Returns false, and does nothing, if there is none. If its action throws, the talk stays where it was. */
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
