import { useEffect, useInsertionEffect, useRef } from "react";
import type { Declarations } from "../../protocol/vocabulary.ts";
import type { Client } from "../client/client.ts";
import type { GameTypes } from "../core/api/game-types.ts";
import type { ClientEventName, ValuesOf } from "../core/messages.ts";

/**
 * Listens for one kind of message while the component is mounted, as `client.on` does. The listener of the latest
 * render is called, so it needs no `useCallback`. A message does not render the component, unless the listener sets
 * state.
 *
 * @example
 * ```ts
 * useMessage(client, "chatMSG", (text) => console.log(text));
 * ```
 */
export function useMessage<
  State,
  Messages extends Declarations,
  Types extends GameTypes,
  Name extends ClientEventName<Messages>,
>(
  client: Client<State, Messages, Types> | undefined,
  name: Name,
  listener: NoInfer<(...values: ValuesOf<Messages, Name>) => void>,
): void {
  const latest = useRef(listener);
  // An insertion effect runs before all other effects, and React 18 does not warn about it on the server.
  useInsertionEffect(() => {
    latest.current = listener;
  });
  useEffect(() => client?.on(name, (...values) => latest.current(...values)), [client, name]);
}
