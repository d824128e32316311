import type { InputsOf, NoMessages, SendableName, Sender } from "zstar";

/** Sends a player a part of its picture only when that has changed. */
export class Screen {
  private readonly to: Sender;
  private readonly shown = new Map<string, string>();

  constructor(to: Sender) {
    this.to = to;
  }

  /** The part is named by the message and its first value, if that is a number. */
  show<Name extends SendableName<NoMessages, "server">>(name: Name, ...values: InputsOf<NoMessages, Name>): void {
    const [part, text] = [`${name} ${typeof values[0] === "number" ? values[0] : ""}`, String(values)];
    if (this.shown.get(part) !== text) this.to.send(name, ...values);
    this.shown.set(part, text);
  }

  /** For a part that a removal has erased. */
  forget(name: string, id: number): void {
    this.shown.delete(`${name} ${id}`);
  }
}
