/**
 * The z* codecs and the rules of a connection. Nothing here does I/O, reads a clock or imports another package.
 *
 * - {@link encode} and {@link decode} convert whole streams, and {@link createWriter} and {@link createReader} work in
 *   pieces.
 * - {@link Session} follows the rules of greeting, errors and closing.
 * - {@link DatagramConnection} and {@link DatagramListener} carry a connection over UDP.
 *
 * @module zstar/protocol
 */
export { type CoreMessages, catalogue } from "./catalogue-data.ts";
export type { CatalogueEntry, KeyRule } from "./catalogue-entry.ts";
export {
  createReader,
  createWriter,
  decode,
  type Encoding,
  encode,
  type Format,
  type ReaderOptions,
  type WriterOptions,
} from "./codec.ts";
export { createMessage } from "./create-message.ts";
export {
  DatagramConnection,
  type DatagramEvents,
  type DatagramOptions,
  type DatagramState,
} from "./datagram/connection.ts";
export { DatagramListener, type DatagramListenerEvents, type SocketAddress } from "./datagram/listener.ts";
export type { Chunk, DataPacket, Packet } from "./datagram/packet.ts";
export { readPacket, writePacket } from "./datagram/packet-codec.ts";
export type { FailureCode } from "./errors.ts";
export type { Greeting } from "./greeting.ts";
export type { Message, Scalar, Value } from "./message.ts";
export type { Decoded, Reader, Source } from "./reader.ts";
export {
  type Ending,
  type Role,
  Session,
  type SessionEvents,
  type SessionOptions,
  type SessionState,
  type Settling,
} from "./session.ts";
export type { Inputs, Values } from "./signature.ts";
export { createVocabulary, type Declarations, type MessageDeclaration, type Vocabulary } from "./vocabulary.ts";
export { type ErrorCode, type FaultDetails, WireError } from "./wire-error.ts";
export type { Writer } from "./writer.ts";
