// What `zstar call` and `zstar describe` share: a connection that exists only to make calls.
import type { Command } from "commander";
import type { Decoded } from "../protocol/reader.ts";
import { openClient } from "../sdk/client/connect.ts";
import { type Answer, callJson } from "../sdk/tools/calls/make-call.ts";
import { watchForFaults } from "../sdk/tools/server-faults.ts";
import { checkUsage } from "./failure.ts";
import { Inspection } from "./inspection.ts";
import { addClientFlags, type ClientFlags, connectOptions } from "./options.ts";
import { abortOnInterrupt } from "./signals.ts";
import { addTraceFlags, type TraceFlags } from "./trace.ts";

export interface CallFlags extends ClientFlags, TraceFlags {
  json?: boolean;
}

export type Call = (name: string, input: string) => Promise<Answer>;

export function addCallFlags(command: Command): Command {
  return addClientFlags(addTraceFlags(command));
}

/** Joins the server, runs `work`, and leaves. It reports the server's faults, and whatever `work` throws. */
export async function withCalls(url: string, flags: CallFlags, work: (call: Call) => Promise<void>): Promise<void> {
  const options = await checkUsage(() => connectOptions(url, flags));
  const inspection = new Inspection(flags);
  const signal = abortOnInterrupt();
  const trace = (reply: Decoded): void => void inspection.reportReply(reply);
  const fail = (error: unknown): undefined => void inspection.reportEnd(signal.aborted ? signal.reason : error);
  const client = await openClient(inspection.dial, url, { ...options, signal, trace }).catch(fail);
  if (client === undefined) return;
  watchForFaults(client, (explanation) => {
    const reporting = inspection.reportFault(explanation);
    if (reporting !== undefined) client.connection.holdUntil("backpressure", reporting);
  });
  let id = 0;
  await work((name, input) => callJson(client, { id: ++id, name, input, timeoutMs: flags.timeout })).catch(fail);
  await client.close();
}
