// The types that let the compiler check `client.call` against a game's `calls`.

import type { PartOf } from "./api/game-types.ts";
import type { GameDescription } from "./game-description.ts";

/** The calls that the standard defines. */
interface StandardCalls {
  describe: { input: undefined; result: GameDescription };
}

type OwnCalls<Types> = PartOf<Types, "calls", Record<string, { input: unknown; result: unknown }>>;

/** The names of a game's own calls. */
export type OwnCallName<Types> = keyof OwnCalls<Types> & string;

/** The names that `client.call` takes. */
export type CallName<Types> = OwnCallName<Types> | keyof StandardCalls;

type CallOf<Types, Name> = Name extends keyof StandardCalls
  ? StandardCalls[Name]
  : OwnCalls<Types>[Name & keyof OwnCalls<Types>];

/** What a client gives to a call. */
export type CallInput<Types, Name> = CallOf<Types, Name>["input" & keyof CallOf<Types, Name>];

/** What a call resolves to. */
export type CallResult<Types, Name> = CallOf<Types, Name>["result" & keyof CallOf<Types, Name>];
