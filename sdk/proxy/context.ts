import { invalidArgument } from "../../protocol/errors.ts";
import { coreVocabulary, createVocabulary, type Vocabulary } from "../../protocol/vocabulary.ts";
import { createEndpoint } from "../connection/endpoint.ts";
import type { ListenerLimits } from "../core/limits.ts";
import type { Log } from "../core/log.ts";
import { serverClock } from "../transport/listen.ts";
import type { ListenerContext } from "../transport/listener-context.ts";

/** For anything that listens on behalf of another program. Throws a `TypeError` for a name that cannot be unreliable. */
export function relayContext<Limits extends ListenerLimits>(
  limits: Limits,
  log: Log,
  unreliable: readonly string[] = [],
): ListenerContext<Limits> {
  return { ...createEndpoint("server", relayVocabulary(unreliable), limits, serverClock), log };
}

/** The catalogue, with some names marked unreliable. A relay needs no signature to pass a message on. */
function relayVocabulary(unreliable: readonly string[]): Vocabulary {
  if (!Array.isArray(unreliable)) throw invalidArgument("`unreliable` is a list of names");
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
