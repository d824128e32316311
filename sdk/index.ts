/**
 * The main entry point. Define a game with {@link defineGame}, run it with {@link serve}, and join it with {@link connect}.
 * The proxies and the tools for recording and replaying are here too.
 *
 * @module zstar
 */

export {
  type Abortable,
  type CallInput,
  type CallName,
  type CallOptions,
  type CallResult,
  type Cancel,
  type Client,
  type ClientEnding,
  type ClientEventName,
  type ClientLimits,
  type ClientOf,
  type ClientPlayer,
  type ConnectionLimits,
  type ConnectOptions,
  type Control,
  connect,
  copyState,
  createMessage,
  createPartyCode,
  createRoom,
  type Declarations,
  type Divergence,
  type Encoding,
  type Ending,
  type EndingCode,
  type ErrorCode,
  type FailureCode,
  type FilterValue,
  type GameDescription,
  type GameTypes,
  type Greeting,
  type Inputs,
  type InputsOf,
  Interpolator,
  type InterpolatorOptions,
  type JoinFunction,
  type JoinOptions,
  joinOrCreate,
  joinRoom,
  type Listing,
  type ListingValue,
  type ListRoomsOptions,
  type LobbyOptions,
  listRooms,
  type Matchmake,
  type MatchmakeOptions,
  type Message,
  type MessageDeclaration,
  type MessagesOf,
  matchmake,
  type NoMessages,
  type Path,
  Predictor,
  type QueueStatus,
  Refusal,
  type RefusalCode,
  type Replicated,
  type RoomFilter,
  type RoomInfo,
  type RoomList,
  type Scalar,
  type Scene,
  type SceneObject,
  type SendableName,
  type SessionStorage,
  type StandardSchema,
  type StateChange,
  type StateDescription,
  type StateOf,
  type TlsTrust,
  type TypesOf,
  type Value,
  type Values,
  type ValuesOf,
  type Vector,
  WireError,
  watchRooms,
} from "./client-node.ts";
export type { ListNamedOptions, NamedPage, NamedTransaction } from "./core/api/named.ts";
export type {
  Audience,
  Channel,
  Match,
  Place,
  Player,
  Room,
  Schedule,
  Seat,
  Sender,
  Sweepable,
} from "./core/api/room.ts";
export type { Rgba, Thing, ThingOptions, Xyz } from "./core/api/thing.ts";
export type { HostLimits, ListenerLimits, ServerLimits } from "./core/limits.ts";
export type { Log, LogEntry } from "./core/log.ts";
export { openPeers, type Peers, type PeersOptions } from "./peers/peers.ts";
export { type Host, type HostOptions, host } from "./proxy/host/host.ts";
export { type MudProxyOptions, mudProxy } from "./proxy/mud/mud-proxy.ts";
export { type ProxyOptions, proxy } from "./proxy/proxy.ts";
export type { UpstreamOptions } from "./proxy/upstream.ts";
export type { Drainable, DrainOptions } from "./server/admission/drain-types.ts";
export type { Candidate, LoginRequest, LoginResult } from "./server/admission/login-types.ts";
export type { ClusterOptions } from "./server/cluster/options.ts";
export { defineGame } from "./server/define-game.ts";
export type { AnyGame, CallDeclaration, ControlDeclaration, Failure, Game, Handlers } from "./server/game.ts";
export type { Queue, QueueRequest, SkillWindow } from "./server/matchmaking/queue.ts";
export type { GameChoice, NamedAccess } from "./server/outside/server-named.ts";
export type { Rooms } from "./server/rooms/rooms.ts";
export { type ServeOptions, type Server, serve } from "./server/serve.ts";
export { reveal } from "./state/reveal.ts";
export { type EntryFilter, type FieldShape, field, type Shape, type Visibility } from "./state/shape.ts";
export type { FieldFunctions, TypedShape } from "./state/shape-types.ts";
export { type Recording, type RecordOptions, record, type WatchOptions, watch } from "./tools/capture/record.ts";
export { type ReplayOptions, replay } from "./tools/capture/replay.ts";
export { type ServeReplayOptions, serveReplay } from "./tools/capture/serve-replay.ts";
export type { AttachOptions, Listener, ListenOptions } from "./transport/listener.ts";
export { type LoadedModel, readModel } from "./viewer/assets/read-model.ts";
