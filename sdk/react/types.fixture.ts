// Compiled against the built package by sdk/types.test.ts, and never run.
import { defineGame, field } from "zstar";
import { connect, joinOrCreate, watchRooms } from "zstar/client";
import { useConnection, useGameState, useMessage, useRooms } from "zstar/react";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const same = <A, B>(verdict: Same<A, B>) => verdict;

const messages = { "dice.rolled": "si" } as const;
const game = defineGame({
  name: "typed",
  messages,
  state: () => ({ deck: [1], scores: new Map<string, number>() }),
  shape: { deck: field.hidden() },
  calls: { "dice.roll": { run: () => 6 } },
});

export function useTypes(url: string): void {
  const { client } = useConnection((signal) => joinOrCreate<typeof game>(url, { signal, messages }), [url]);
  const roll = client?.call("dice.roll");
  const scores = useGameState(client, (state) => state.scores);
  const whole = useGameState(client);
  same<typeof roll, Promise<number> | undefined>(true);
  same<typeof scores, ReadonlyMap<string, number> | undefined>(true);
  same<typeof whole, NonNullable<typeof client>["state"] | undefined>(true);
  // @ts-expect-error a hidden field
  useGameState(client, (state) => state.deck);

  useMessage(client, "dice.rolled", (...values) => same<typeof values, [string, number]>(true));
  // @ts-expect-error an unknown message
  useMessage(client, "dice.lost", () => {});

  const optional = useConnection(url === "" ? undefined : () => connect(url), [url]);
  useMessage(optional.client, "chatMSG", (text) => same<typeof text, string>(true));

  const name = useRooms(() => watchRooms(url), [url]).rooms?.[0]?.name;
  same<typeof name, string | undefined>(true);
}
