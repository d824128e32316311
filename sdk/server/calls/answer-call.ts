// The server's side of spec/calls.md: it gives each call of a player exactly one answer.

import type { Message } from "../../../protocol/message.ts";
import { type CallValues, refusalMessage, resultMessage, unknownCall } from "../../core/call-messages.ts";
import { isRefusal } from "../../core/refusal.ts";
import type { LivePlayer } from "../players/live-player.ts";
import type { CompiledCall } from "./compile-calls.ts";
import { checkedTask } from "./run-checked.ts";

/** Handles a player's `call` message, as a job of the player's room. */
export function answerCall(player: LivePlayer, [id, name, json]: CallValues): void {
  const { game, transactions, log } = player.context;
  const call: CompiledCall | undefined = game.calls?.get(name);
  if (call === undefined) {
    player.sendMessage(refusalMessage(id, unknownCall(name)));
    return;
  }
  let isAnswered = false;
  const { restarts } = player.link;
  const answer = (message: Message): void => {
    // A client that has taken the player over has calls of its own, with the same ids (ACCOUNT-5).
    if (player.link.restarts === restarts) player.sendMessage(message);
    transactions.onCommit(() => {
      isAnswered = true;
    });
  };
  const task = checkedTask(player, call, json, (result) => answer(resultMessage(id, result)));
  player.runCall(name, task, (error) => {
    if (!isRefusal(error))
      log({ level: "error", message: `${name} failed for ${player.label}`, error, ...player.subject });
    if (!isAnswered) answer(refusalMessage(id, error));
  });
}
