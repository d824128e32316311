// How the tools and the console learn of a server's faults, and word them.

import { withCalls } from "../../protocol/vocabulary.ts";
import type { WireError } from "../../protocol/wire-error.ts";
import type { LiveClient } from "../client/live-client.ts";
import { offersCalls } from "../core/call-messages.ts";

/**
 * Reports each message that is malformed, wrongly directed or wrongly signed, and each faulty patch or snapshot. Call
 * this as soon as the client has opened. A fault that closes the connection is in the client's ending instead.
 */
export function watchForFaults(client: LiveClient, report: (explanation: string) => void): void {
  const { session } = client.connection;
  if (offersCalls(client.server)) session.vocabulary = withCalls(session.vocabulary);
  client.onFault((error) => report(explainFault(error)));
  client.replica.receiver.onFault = (explanation) => report(`the server's state cannot be used: ${explanation}`);
}

export function explainFault(fault: WireError | string): string {
  return `the server's reply is faulty: ${typeof fault === "string" ? fault : `${fault.code}: ${fault.message}`}`;
}
