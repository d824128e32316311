import type { WriterOptions } from "../../protocol/codec.ts";
import type { Role } from "../../protocol/session.ts";
import type { Vocabulary } from "../../protocol/vocabulary.ts";
import type { Clock } from "../core/clock.ts";
import type { ConnectionLimits, ListenerLimits } from "../core/limits.ts";
import { MemoryBudget } from "./fairness/memory-budget.ts";
import { Rota } from "./fairness/rota.ts";
import { Sink } from "./fairness/sink.ts";
import { Flusher } from "./outbox.ts";
import { Packer } from "./packer.ts";

/** What the connections of one server, or one client, share. */
export interface Endpoint<Limits extends ConnectionLimits = ConnectionLimits> {
  readonly role: Role;
  readonly vocabulary: Vocabulary;
  readonly limits: Limits;
  readonly clock: Clock;
  readonly packer: Packer;
  readonly flusher: Flusher;
  readonly rota: Rota;
  readonly sink: Sink;
  readonly memory: MemoryBudget;
}

export function createEndpoint<Limits extends ConnectionLimits>(
  role: Role,
  vocabulary: Vocabulary,
  limits: Limits,
  clock: Clock,
  textOptions?: WriterOptions,
): Endpoint<Limits> {
  const packer = new Packer(role, vocabulary, limits.messageBytes, textOptions);
  const flusher = new Flusher(clock, role);
  const rota = new Rota(clock, flusher);
  const sink = new Sink(clock);
  const memory = new MemoryBudget(clock, (limits as Partial<ListenerLimits>).bufferBytes ?? Number.POSITIVE_INFINITY);
  return { role, vocabulary, limits, clock, packer, flusher, rota, sink, memory };
}
