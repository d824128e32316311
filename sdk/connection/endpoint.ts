import type { WriterOptions } from "../../protocol/codec.ts";
import type { Role } from "../../protocol/session.ts";
import type { Vocabulary } from "../../protocol/vocabulary.ts";
import type { Clock } from "../core/clock.ts";
import type { ConnectionLimits, ListenerLimits } from "../core/limits.ts";
import { DiscardThrottle } from "./fairness/discard-throttle.ts";
import { MemoryBudget } from "./fairness/memory-budget.ts";
import { Scheduler } from "./fairness/scheduler.ts";
import { MessageEncoder } from "./message-encoder.ts";
import { Flusher } from "./outbox.ts";

/** What the connections of one server, or one client, share. */
export interface Endpoint<Limits extends ConnectionLimits = ConnectionLimits> {
  readonly role: Role;
  readonly vocabulary: Vocabulary;
  readonly limits: Limits;
  readonly clock: Clock;
  readonly encoder: MessageEncoder;
  readonly flusher: Flusher;
  readonly scheduler: Scheduler;
  readonly discardThrottle: DiscardThrottle;
  readonly memory: MemoryBudget;
}

export function createEndpoint<Limits extends ConnectionLimits>(
  role: Role,
  vocabulary: Vocabulary,
  limits: Limits,
  clock: Clock,
  textOptions?: WriterOptions,
): Endpoint<Limits> {
  const encoder = new MessageEncoder(role, vocabulary, limits.messageBytes, textOptions);
  const flusher = new Flusher(clock, role);
  const scheduler = new Scheduler(clock, flusher);
  const discardThrottle = new DiscardThrottle(clock);
  const memory = new MemoryBudget(clock, (limits as Partial<ListenerLimits>).bufferBytes ?? Number.POSITIVE_INFINITY);
  return { role, vocabulary, limits, clock, encoder, flusher, scheduler, discardThrottle, memory };
}
