import type { Message } from "../../../protocol/message.ts";
import {
  type CallValues,
  interrupted,
  MAX_OPEN_CALLS,
  readInput,
  refusalMessage,
  tooManyCalls,
} from "../../core/call-messages.ts";

/**
 * The calls of one player that a hosted program has not answered yet. The host uses them to keep the promise of one
 * answer for each call (CALL-3), even if the program ends, answers twice, or writes something that is not JSON.
 */
export class HostedCalls {
  private readonly send: (message: Message) => void;
  /** A player can use an id twice, so this is not a set. */
  private readonly openIds: number[] = [];

  /** `send` sends a message to the player. */
  constructor(send: (message: Message) => void) {
    this.send = send;
  }

  /** Returns whether a `call` goes on to the program. If not, it has been refused here. */
  open({ values }: Message): boolean {
    const [id, , json] = values as CallValues;
    try {
      if (this.openIds.length === MAX_OPEN_CALLS) throw tooManyCalls();
      readInput(json);
    } catch (refusal) {
      this.send(refusalMessage(id, refusal));
      return false;
    }
    this.openIds.push(id);
    return true;
  }

  /** Passes on the program's `result` or `refusal`. Returns what is wrong with it, if anything. */
  answer(message: Message): string | undefined {
    const [id, json] = message.values as [number, string];
    const at = this.openIds.indexOf(id);
    if (at < 0) return `the player has no call ${id} that waits for an answer`;
    this.openIds.splice(at, 1);
    try {
      if (message.name === "result") JSON.parse(json);
      this.send(message);
      return undefined;
    } catch (error) {
      this.send(refusalMessage(id, error));
      return error instanceof SyntaxError ? `the result of call ${id} is not JSON` : (error as Error).message;
    }
  }

  /** Refuses the open calls, because the program has ended. */
  interrupt(): void {
    for (const id of this.openIds.splice(0)) this.send(refusalMessage(id, interrupted("the game")));
  }
}
