import { randomInt } from "node:crypto";
import type { Message } from "../../../protocol/message.ts";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import type { LiveClient } from "../../client/live-client.ts";
import { didYouMean } from "../suggest.ts";
import { namesOf } from "./format-description.ts";
import { callJson, isAnswer } from "./make-call.ts";
import { membersOf } from "./members.ts";

const MAX_NAMES = 100;
/** A warning is not worth a long wait for a server that offers calls and does not answer them. */
const DESCRIBE_MS = 2000;

/**
 * Finds the sent messages whose names the server does not know. A server ignores those in silence (CONN-12), so only its
 * answer to the call `describe` can tell.
 */
export class UnknownNames {
  private readonly names = new Set<string>();
  /** The id is random, so that it differs from those of the user's own calls. */
  private readonly callId = -randomInt(2 ** 20, 2 ** 31);

  noteSent(client: LiveClient, name: string): void {
    if (!client.connection.session.vocabulary.has(name) && this.names.size < MAX_NAMES) this.names.add(name);
  }

  /** Whether a message answers the call that `warnings` has made, and so is not for the user. */
  isOwnAnswer(message: Message): boolean {
    return isAnswer(message, this.callId);
  }

  /** Asks the server if any sent name is not the standard's, and returns a warning for each unknown one. */
  async warnings(client: LiveClient): Promise<string[]> {
    if (this.names.size === 0) return [];
    const declared = await this.declaredNames(client);
    return [...this.names].flatMap((name) => {
      if (declared?.includes(name)) return [];
      const hint = didYouMean(name, [...coreVocabulary.keys(), ...(declared ?? [])]);
      if (declared !== undefined)
        return [`the server does not know the message ${name}${hint || "; zstar describe lists its messages"}`];
      // Without a description, any name can be the game's own, and only a likely slip is worth a warning.
      return hint === "" ? [] : [`the standard has no message ${name}${hint}`];
    });
  }

  private async declaredNames(client: LiveClient): Promise<string[] | undefined> {
    const call = { id: this.callId, name: "describe", input: "null", timeoutMs: DESCRIBE_MS };
    const answer = await callJson(client, call).catch(() => undefined);
    const description = answer !== undefined && "json" in answer ? membersOf(JSON.parse(answer.json)) : {};
    return "messages" in description ? namesOf(description, "messages") : undefined;
  }
}
