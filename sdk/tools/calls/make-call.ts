// Makes calls for `zstar call` and `zstar describe`. Unlike `client.call`, it passes JSON on as text in both
// directions, so that a number past 2^53 or a repeated key reaches the server and the user as it was written.

import { withCode } from "../../../protocol/errors.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import { excerpt } from "../../../protocol/wire-error.ts";
import { errorOf } from "../../client/ending.ts";
import type { LiveClient } from "../../client/live-client.ts";
import { offersCalls } from "../../core/call-messages.ts";
import { type Cancel, systemClock } from "../../core/clock.ts";
import { explainFault } from "../server-faults.ts";

export interface JsonCall {
  readonly id: number;
  readonly name: string;
  readonly input: string;
  readonly timeoutMs: number;
}

/** A result as JSON, or a refusal. */
export type Answer = { readonly json: string } | { readonly code: string; readonly text: string };

export function isAnswer({ name, values }: Message, id: number): boolean {
  return (name === "result" || name === "refusal") && values[0] === id;
}

/**
 * Makes one call on a client that `watchForFaults` watches. Rejects if the server offers no calls, or if no good answer
 * comes.
 */
export async function callJson(client: LiveClient, { id, name, input, timeoutMs }: JsonCall): Promise<Answer> {
  if (!offersCalls(client.server)) {
    const cause = "the server answers no calls, because its greeting lacks calls=1; zstar send works without them";
    throw withCode("unsupported", new Error(cause));
  }
  const stops: Cancel[] = [];
  const answer = new Promise<Message>((resolve, reject) => {
    const noAnswer = (why: string): string => `the call ${excerpt(name)} had no answer${why}`;
    stops.push(
      client.onMessage((message) => isAnswer(message, id) && resolve(message)),
      client.onFault(({ messageName }) => {
        if (messageName === "result" || messageName === "refusal")
          reject(withCode("bad-syntax", new Error(noAnswer(" that can be read"))));
      }),
      systemClock.after(timeoutMs, () => reject(withCode("timeout", new Error(noAnswer(` in ${timeoutMs / 1000} s`))))),
    );
    void client.closed.then((ending) => reject(errorOf(ending)));
    client.sendMessage(direct("call", "iss", [id, name, input]));
  });
  try {
    return readAnswer(await answer);
  } finally {
    for (const stop of stops) stop();
  }
}

function readAnswer({ name, values }: Message): Answer {
  const [, first, second] = values as [number, string, string];
  if (name === "refusal") return { code: first, text: second };
  try {
    JSON.parse(first);
  } catch {
    throw withCode("bad-syntax", new SyntaxError(explainFault(`the result ${excerpt(first)} is not JSON`)));
  }
  return { json: first };
}
