import type { createReader, WriterOptions } from "../../protocol/codec.ts";
import { DEFAULT_MESSAGE_BYTES } from "../../protocol/message.ts";
import type { Protection } from "../../protocol/reader.ts";
import type { Role } from "../../protocol/session.ts";
import type { Vocabulary } from "../../protocol/vocabulary.ts";
import type { Clock } from "../core/clock.ts";
import type { ConnectionLimits, ListenerLimits } from "../core/limits.ts";
import { MemoryBudget } from "./fairness/memory-budget.ts";
import { Scheduler } from "./fairness/scheduler.ts";
import { Flusher } from "./flusher.ts";
import { MessageEncoder } from "./message-encoder.ts";

/** What all the connections of one server, proxy or client share. Each `MessageStream` is created with one. */
export interface Endpoint<Limits extends ConnectionLimits = ConnectionLimits> {
  readonly role: Role;
  readonly vocabulary: Vocabulary;
  readonly limits: Limits;
  readonly clock: Clock;
  readonly encoder: MessageEncoder;
  readonly flusher: Flusher;
  readonly scheduler: Scheduler;
  readonly memory: MemoryBudget;
  /** Whether its connections wait for the scheduler while that is busy. A lone client has nobody to wait for. */
  readonly sharesTime: boolean;
  /** On a server, how the readers guard against messages that are costly to decode. A client's readers do not. */
  readonly readerProtection: Protection | undefined;
  /** Makes each stream's reader in place of the codec's function. The recorder keeps faulty messages with it. */
  readonly createReader?: typeof createReader | undefined;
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
  const memory = new MemoryBudget(clock, (limits as Partial<ListenerLimits>).bufferBytes ?? Number.POSITIVE_INFINITY);
  // The limit on arrays is never below its default, so that a message of up to 64 KiB, which every reader must accept
  // (MSG-5), always passes.
  const maxArrayWeight = Math.max(DEFAULT_MESSAGE_BYTES, limits.messageBytes);
  const readerProtection = role === "server" ? { maxArrayWeight, inSteps: true } : undefined;
  const sharesTime = role === "server";
  return { role, vocabulary, limits, clock, encoder, flusher, scheduler, memory, sharesTime, readerProtection };
}
