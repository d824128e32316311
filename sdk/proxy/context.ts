import { invalidArgument } from "../../protocol/errors.ts";
import { coreVocabulary, createVocabulary, type Vocabulary } from "../../protocol/vocabulary.ts";
import { createEndpoint } from "../connection/endpoint.ts";
import type { ListenerLimits } from "../core/limits.ts";
import type { Log } from "../core/log.ts";
import { serverClock } from "../transport/listen.ts";
import type { ListenerContext } from "../transport/listener-context.ts";

/**
 * Makes the context for a listener that serves players on behalf of another program, such as a proxy, a host or a
 * recorder. `unreliable` names the messages to send as unreliable. Throws a `TypeError` for a name that cannot be sent
 * that way.
 */
export function relayContext<Limits extends ListenerLimits>(
  limits: Limits,
  log: Log,
  unreliable: readonly string[] = [],
): ListenerContext<Limits> {
  return { ...createEndpoint("server", relayVocabulary(unreliable), limits, serverClock), log };
}

/**
 * Returns the standard's catalogue of messages, with some names marked as unreliable. A name that is not in the
 * catalogue is added with no signature, because a relay passes that message on without checking it.
 */
function relayVocabulary(unreliable: readonly string[]): Vocabulary {
  if (!Array.isArray(unreliable)) throw invalidArgument("`unreliable` must be a list of names");
  for (const name of unreliable) {
    const meant = [...coreVocabulary.keys()].find((core) => core !== name && core.toLowerCase() === name.toLowerCase());
    if (meant !== undefined) throw invalidArgument(`there is no message ${name}; it is spelled ${meant}`);
  }
  const declarations = unreliable.map((name) => [
    name,
    { unreliable: true, signature: coreVocabulary.has(name) ? undefined : "" },
  ]);
  const declared = [...createVocabulary(Object.fromEntries(declarations))];
  return new Map(
    declared.map(([name, entry]) => [name, coreVocabulary.has(name) ? entry : { ...entry, signature: null }]),
  );
}
