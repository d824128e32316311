// The server's side of spec/calls.md: it gives each call of a player exactly one answer.
//
// A call that is one transaction needs nothing more for that. Its changes, its answer and the count that tells the
// client not to send it again all reach the store in the same commit. A call that is still running when its job ends is
// "open". The store keeps its id, so that the process which loads the player after a crash can refuse it.

import type { Message } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import {
  type CallValues,
  interrupted,
  MAX_OPEN_CALLS,
  refusalMessage,
  resultMessage,
  tooManyCalls,
  unknownCall,
} from "../../core/call-messages.ts";
import { isThenable } from "../../core/guard.ts";
import { isRefusal } from "../../core/refusal.ts";
import type { ServerContext } from "../context.ts";
import type { PlayerLink } from "../players/player-link.ts";
import type { AsyncCall } from "../transactions/transactions.ts";
import type { CompiledCall } from "./compile-calls.ts";
import { describeCall } from "./describe.ts";
import { refuseHidden } from "./hidden-data.ts";
import { checkedTask, type SendingPlayer } from "./run-checked.ts";

/** What a call uses of its `LivePlayer`. */
interface Caller extends SendingPlayer {
  readonly context: ServerContext;
  readonly link: PlayerLink;
  readonly label: string;
  readonly subject: { room: string; player: number };
  openCalls: number[] | undefined;
  sendOutgoing(outgoing: Outgoing): void;
  runCall(what: string, task: () => unknown, report: (error: unknown) => void): void;
}

/** Handles a player's `call` message. */
export function answerCall(player: Caller, [id, name, json]: CallValues): void {
  const { game } = player.context;
  const call = name === "describe" ? describeCall(game) : game.calls?.get(name);
  if (call === undefined) player.sendMessage(refusalMessage(id, unknownCall(name)));
  else if (player.openCalls?.length === MAX_OPEN_CALLS) player.sendMessage(refusalMessage(id, tooManyCalls()));
  else new RunningCall(player, id, name).start(call, json);
}

/** Refuses the calls that were open when a player was last stored. The process that ran them is gone. */
export function interruptCalls(player: Caller, ids: readonly number[] = []): void {
  for (const id of ids) player.sendMessage(refusalMessage(id, interrupted("the server")));
}

/** One call, from its arrival to its answer. */
class RunningCall {
  private readonly player: Caller;
  private readonly id: number;
  private readonly name: string;
  /** The link's count of takeovers when the call came. */
  private readonly restarts: number;
  /** The list that has this call's id while the call is open. */
  private openIn: number[] | undefined;
  private isAnswered = false;

  constructor(player: Caller, id: number, name: string) {
    this.player = player;
    this.id = id;
    this.name = name;
    this.restarts = player.link.restarts;
  }

  start(call: CompiledCall, json: string): void {
    const task = checkedTask(this.player, call, json, (result) => this.succeed(result));
    const run = call.isAsync ? async () => this.runAsync(task) : () => this.runPlain(task);
    this.player.runCall(this.name, run, (error) => this.fail(error));
  }

  private runPlain(task: () => unknown): unknown {
    const outcome = task();
    if (isThenable(outcome)) this.player.context.transactions.onCommit(() => this.open());
    return outcome;
  }

  /**
   * Async code can have effects that no store undoes, such as a payment. So it starts only when the store has the call as
   * open. A crash before that makes the client send the call again, and a crash after it interrupts the call.
   */
  private runAsync(task: () => unknown): unknown {
    const { player } = this;
    const { groupCommit, transactions } = player.context;
    (transactions.asyncCall as AsyncCall).caller = player;
    this.open();
    if (groupCommit === undefined || player.link.journal === undefined) return task();
    return groupCommit.durable().then((isDurable) => (isDurable ? task() : undefined));
  }

  private succeed(result: unknown): void {
    const message = resultMessage(this.id, result);
    refuseHidden(result, "result", this.player.context.transactions, this.player);
    this.answer(message);
  }

  private fail(error: unknown): void {
    const { player, name } = this;
    if (!isRefusal(error))
      player.context.log({ level: "error", message: `${name} failed for ${player.label}`, error, ...player.subject });
    if (!this.isAnswered) this.answer(refusalMessage(this.id, error));
  }

  /** Sends the answer after the transaction's other messages, but before it kicks the caller or closes the room. */
  private answer(message: Message): void {
    const { player } = this;
    const { encoder, transactions } = player.context;
    // This throws if the message is too large, while the transaction can still be undone.
    const outgoing = encoder.pack(message);
    outgoing.detach();
    transactions.onCommitBeforeEnd([player, player.room], () => {
      this.close();
      // A client that has taken the player over has calls of its own, perhaps with the same ids (ACCOUNT-5).
      if (player.link.restarts === this.restarts) player.sendOutgoing(outgoing);
    });
  }

  private open(): void {
    const { player } = this;
    if (player.link.restarts !== this.restarts) return;
    player.openCalls ??= [];
    this.openIn = player.openCalls;
    this.openIn.push(this.id);
    player.link.observer?.changed(true);
  }

  private close(): void {
    const { openIn } = this;
    this.isAnswered = true;
    if (openIn === undefined) return;
    openIn.splice(openIn.indexOf(this.id), 1);
    this.player.link.observer?.changed(true);
  }
}
