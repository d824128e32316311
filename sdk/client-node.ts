/**
 * The client, without the server's code. Start with {@link connect}. Bundled for a browser, it uses WebSocket and needs no
 * polyfill.
 *
 * @module zstar/client
 */
export type { Encoding } from "../protocol/codec.ts";
export { createMessage } from "../protocol/create-message.ts";
export type { FailureCode } from "../protocol/errors.ts";
export type { Greeting } from "../protocol/greeting.ts";
export type { Message, Scalar, Value } from "../protocol/message.ts";
export type { Ending } from "../protocol/session.ts";
export type { Inputs, Values } from "../protocol/signature.ts";
export type { Declarations, MessageDeclaration } from "../protocol/vocabulary.ts";
export { type ErrorCode, WireError } from "../protocol/wire-error.ts";
export type {
  Abortable,
  CallOptions,
  Client,
  ClientOf,
  ClientPlayer,
  ConnectOptions,
  JoinOptions,
  MessagesOf,
  StateOf,
  TypesOf,
} from "./client/client.ts";
export { connect, matchmake } from "./client/connect-node.ts";
export type { ClientEnding, EndingCode } from "./client/ending.ts";
export { Interpolator, type InterpolatorOptions } from "./client/interpolator.ts";
export { createRoom, joinOrCreate, joinRoom, listRooms, watchRooms } from "./client/lobby-node.ts";
export type { JoinFunction, ListRoomsOptions, LobbyOptions, RoomList } from "./client/lobby-options.ts";
export type { Matchmake, MatchmakeOptions } from "./client/matchmaking.ts";
export { Predictor } from "./client/predictor.ts";
export type { SessionStorage } from "./client/saved-session.ts";
export type { GameTypes } from "./core/api/game-types.ts";
export type { FilterValue, Listing, ListingValue, RoomFilter, RoomInfo } from "./core/api/lobby.ts";
export type { Control, Scene, SceneObject, Vector } from "./core/api/scene.ts";
export type { CallInput, CallName, CallResult } from "./core/call-types.ts";
export type { Cancel } from "./core/clock.ts";
export type { GameDescription, StateDescription } from "./core/game-description.ts";
export type { ClientLimits, ConnectionLimits } from "./core/limits.ts";
export type { ClientEventName, InputsOf, NoMessages, SendableName, ValuesOf } from "./core/messages.ts";
export { createPartyCode, type QueueStatus } from "./core/queue-messages.ts";
export { Refusal, type RefusalCode } from "./core/refusal.ts";
export type { StandardSchema } from "./core/standard-schema.ts";
export type { TlsTrust } from "./core/url.ts";
export { copyState, type Divergence } from "./state/compare.ts";
export type { Path } from "./state/path.ts";
export type { StateChange } from "./state/replica/changes.ts";
export type { Replicated } from "./state/replica/replicated.ts";
