// The types with which `defineGame` infers the input and the result of each call.

import type { Declarations } from "../../../protocol/vocabulary.ts";
import type { GameTypes, Settled } from "../../core/api/game-types.ts";
import type { Player, Room } from "../../core/api/room.ts";
import type { Jsonified, NotJsonIn } from "../../core/call-json.ts";
import type { SchemaInput, SchemaOutput, StandardSchema } from "../../core/standard-schema.ts";

/**
 * A game's `calls` as `defineGame` takes them. The compiler settles a type parameter as soon as a function's parameter
 * needs it. So the schemas, which `run` needs, are inferred apart from the whole `Calls`, which have the results of `run`.
 */
export type CallsArgument<
  Names extends string,
  Schemas,
  Calls,
  State,
  Messages extends Declarations,
  Data,
  Types extends GameTypes,
> = { readonly [Name in keyof Schemas]: { readonly input?: Schemas[Name] } } & {
  readonly [Name in keyof Calls]: Calls[Name];
} & {
  readonly [Name in keyof Settled<Calls>]: ResultCheck<Settled<Calls>[Name]>;
} & {
  readonly [Name in Names]: {
    readonly description?: string;
    readonly input?: StandardSchema;
    readonly run: (
      room: Room<State, Messages, Data, Types>,
      player: Player<Messages, Data, Types>,
      input: SchemaOutput<MemberOf<Schemas, Name>>,
    ) => unknown;
  };
};

/** For each call, what a client gives and what it gets. */
export type InferredCalls<Names extends string, Schemas, Calls> = {
  [Name in Names]: "~types" extends keyof MemberOf<Calls, Name>
    ? NonNullable<MemberOf<MemberOf<Calls, Name>, "~types">>
    : { input: SchemaInput<MemberOf<Schemas, Name>>; result: ResultOf<MemberOf<Calls, Name>> };
};

/** Makes a call whose result JSON cannot carry fail to compile. The compiler's message shows the missing member. */
type ResultCheck<Call> = Call extends { run: (...values: never) => infer Result }
  ? [NotJsonIn<Awaited<Result>>] extends [never]
    ? unknown
    : { "the result must be plain JSON, but has": NotJsonIn<Awaited<Result>> }
  : unknown;

type MemberOf<All, Name> = Name extends keyof All ? All[Name] : unknown;

type ResultOf<Call> = Call extends { run: (...values: never) => infer Result } ? Jsonified<Awaited<Result>> : unknown;
