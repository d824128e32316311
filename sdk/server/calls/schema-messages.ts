// The server's side of one-way messages that have a schema. Such a message is one string, which holds JSON.

import { invalidArgument } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Vocabulary } from "../../../protocol/vocabulary.ts";
import type { Player, Room } from "../../core/api/room.ts";
import { compose, readSchemaMessage } from "../../core/messages.ts";
import type { StandardSchema } from "../../core/standard-schema.ts";
import { isAsync, type Transactions } from "../transactions/transactions.ts";
import type { CompiledCall } from "./compile-calls.ts";
import { refuseHidden } from "./hidden-data.ts";
import { checkedTask, type SendingPlayer } from "./run-checked.ts";

type Handler = (room: Room, player: Player, value: unknown) => unknown;

/** Wraps a message's handler, so that it gets the schema's output, and is not called for an invalid value. */
export function withSchema(run: Handler, schema: StandardSchema): Handler {
  const checked: CompiledCall = { input: schema, isAsync: isAsync(run), run };
  const handle: Handler = (_room, player, json) =>
    checkedTask(player as SendingPlayer, checked, json as string, () => {})();
  return checked.isAsync ? async (...values) => handle(...values) : handle;
}

/**
 * Makes the message for a game's call of `send`. If the message has a schema, this throws for a value that clients
 * would refuse, or that holds hidden state. `recipient` is undefined unless the message is for a single player.
 */
export function composeChecked(
  { vocabulary, transactions }: { readonly vocabulary: Vocabulary; readonly transactions: Transactions },
  name: string,
  values: readonly unknown[],
  recipient: Player | undefined,
): Message {
  const message = compose(vocabulary, name, values);
  const schema = message.signature === "s" ? vocabulary.get(name)?.schema : undefined;
  if (schema === undefined) return message;
  const { problem } = readSchemaMessage(message, schema as StandardSchema);
  if (problem !== undefined) throw invalidArgument(problem);
  refuseHidden(values[0], name, transactions, recipient);
  return message;
}
