import type { Encoding } from "../../protocol/codec.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { type Decoded, faultIn } from "../../protocol/reader.ts";
import { canBeUnreliable, conform, type Vocabulary, withCalls } from "../../protocol/vocabulary.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { MessageEncoder } from "../connection/message-encoder.ts";
import type { Outgoing } from "../connection/outgoing.ts";
import { type Pair, pairKey } from "../connection/pair.ts";
import type { RawMessageStream } from "../connection/raw-message-stream.ts";
import type { HostLimits } from "../core/limits.ts";
import { weigh } from "../core/messages.ts";
import { ConnectionRegistry } from "../transport/connection-registry.ts";
import type { ListenerContext } from "../transport/listener-context.ts";
import { CongestionWatch } from "./congestion-watch.ts";
import { FairQueue } from "./fair-queue.ts";
import { HostedRoom } from "./hosted-room.ts";
import { MuxedPlayer } from "./muxed-player.ts";

export interface MultiplexerOptions {
  /** The server's name in `olleh`. */
  readonly name: string;
  /** What the log calls the link's far end, such as "the program". */
  readonly farEnd: string;
  /** Encodes the messages that are written to the link. */
  readonly encoder: MessageEncoder;
  readonly encoding: Encoding;
  /** The room for a player that names none. */
  readonly defaultRoom?: string;
  /** Is called when a player is waiting and there is no link. */
  onLinkNeeded?(): void;
  /** Is called after each message that is queued for the link. */
  onEnqueued?(): void;
  /** Is called for each faulty message from the link. */
  onFault?: ((fault: WireError) => void) | undefined;
}

/** Hints for a program's author, which the log adds to the most common faults. */
const ADVICE: Record<string, string> = {
  "bad-header": '. A header looks like "0 0 chatMSG si", and notes of your own belong on standard error',
  "bad-count": '. An empty line ends a message, so an empty string is written ""',
};

/**
 * The host's side of a gathered link (spec/routing.md), which joins many players to one program or server.
 *
 * Each player is a `MuxedPlayer`, which marks its messages with its pair and queues them here. In the other direction,
 * this class checks each message from the link and routes it by its pair: to one player, to a channel or to everyone.
 * The owner, a `ProgramHost` or a `Gatherer`, supplies the link, and can replace it while players stay connected.
 */
export class Multiplexer {
  readonly context: ListenerContext<HostLimits>;
  readonly registry: ConnectionRegistry;
  defaultRoom: string | undefined;
  readonly turns = new FairQueue(() => this.link !== undefined && !this.link.isBehind);
  readonly congestion: CongestionWatch;
  hostedRoom: HostedRoom;
  /** The server's name in `olleh`. An `Uplink` sets this field and the next two from its server's greeting. */
  name: string;
  /** Whether the far end runs each player's session itself (`gather=sessions`, ROUTE-17). */
  hasSessions = false;
  /** The messages to check. They include those of calls if the far end is a program that answers calls. */
  vocabulary: Vocabulary;
  /** Whether the far end is a program that answers calls. */
  hasCalls = false;
  /** The size of the largest message that may be written to the link. */
  messageBytes: number;
  private readonly options: MultiplexerOptions;
  /** The players by the keys of their pairs. */
  private readonly players = new Map<number, MuxedPlayer>();
  /** The players that wait for their messages to reach the program, each with the function to call then. */
  private readonly awaitingWrite = new Map<MuxedPlayer, () => void>();
  /** The players whose program has ended, and who will be introduced to the next program. */
  private readonly awaitingRestart = new Set<MuxedPlayer>();
  private link: RawMessageStream | undefined;
  private lastNumber = 0;
  /**
   * Counts the times that the link's queue was seen empty. If a message was queued when the count was lower than it is
   * now, that message has been written.
   */
  private flushes = 0;

  constructor(context: ListenerContext<HostLimits>, options: MultiplexerOptions) {
    this.context = context;
    this.options = options;
    this.name = options.name;
    this.vocabulary = context.vocabulary;
    this.defaultRoom = options.defaultRoom;
    this.messageBytes = context.limits.messageBytes;
    this.hostedRoom = new HostedRoom(context);
    this.congestion = new CongestionWatch(
      context.clock,
      context.limits.bytesPerSecond,
      () => this.hostedRoom.room.players,
    );
    this.registry = new ConnectionRegistry(context, options.name, (carrier, info) => {
      const player = new MuxedPlayer(this, ++this.lastNumber, carrier, info);
      this.players.set(pairKey(player.pair), player);
      return player;
    });
  }

  // For the link's owner

  /** Says whether the far end is a program that answers calls, for the players who join from now on (CALL-14). */
  offerCalls(hasCalls: boolean): void {
    this.hasCalls = hasCalls;
    this.vocabulary = hasCalls ? withCalls(this.context.vocabulary) : this.context.vocabulary;
  }

  /** Starts to use a link. The players that were on an earlier link are introduced to this one. */
  connect(link: RawMessageStream): void {
    // The link needs no limit on its queue. Players wait in `turns` while it is full, so only their `bye`s can pile up.
    link.queueBytes = Number.POSITIVE_INFINITY;
    this.link = link;
    for (const player of this.awaitingRestart) player.joinAndIntroduce();
    this.awaitingRestart.clear();
    this.drained();
  }

  /** Forgets a link that has ended, and clears its scene from the players, who stay connected. */
  disconnect(): void {
    this.link = undefined;
    for (const player of this.players.values()) player.calls?.interrupt();
    this.hostedRoom.clear();
    this.hostedRoom = new HostedRoom(this.context);
    for (const player of this.players.values()) if (player.markUnknown()) this.awaitingRestart.add(player);
  }

  /** Whether a player has ever had this address. */
  hasGiven(address: number): boolean {
    return address >= 1 && address <= this.lastNumber;
  }

  /** Says `bye` to every admitted player, and refuses the players that have greeted and wait for `olleh`. */
  dismiss(reason: string): void {
    for (const player of this.players.values()) if (player.stream.session.state !== "greeting") player.bye(reason);
  }

  /** The owner calls this when the link has written everything that was queued. */
  drained(): void {
    this.flushes++;
    const callbacks = [...this.awaitingWrite.values()];
    this.awaitingWrite.clear();
    for (const callback of callbacks) callback();
    this.turns.run();
  }

  /** Handles a message from the link. A faulty message is logged and skipped (ROUTE-4). */
  receive(decoded: Decoded): void {
    const fault = decoded instanceof WireError ? decoded : this.distribute(decoded);
    if (fault === undefined) return;
    this.options.onFault?.(fault);
    const message = `skipped bad output of ${this.options.farEnd}: ${fault.code}: ${fault.message}${ADVICE[fault.code] ?? ""}`;
    this.context.log({ level: "warn", message });
  }

  // For the players

  /** Prepares a player's message for the link, by putting the player's pair on it. */
  route({ name, signature, values }: Message, { address, port }: Pair, cameUnreliably: boolean): Outgoing {
    return this.options.encoder.relay({ address, port, name, signature, values }, cameUnreliably);
  }

  sizeOf(outgoing: Outgoing): number {
    return outgoing.bytes(this.options.encoding).length;
  }

  /**
   * Queues a message for the link. Returns a mark, with which `isWritten` can tell later whether the message has left.
   */
  enqueue(outgoing: Outgoing): number {
    this.link?.enqueue(outgoing);
    this.options.onEnqueued?.();
    return this.flushes;
  }

  /** Returns whether the message with this mark has been written to the link. It flushes the link if necessary. */
  isWritten(writeMark: number): boolean {
    if (writeMark < this.flushes) return true;
    this.link?.flush();
    if (this.link?.isBehind) return false;
    this.flushes++;
    return true;
  }

  whenWritten(player: MuxedPlayer, callback: () => void): void {
    this.awaitingWrite.set(player, callback);
  }

  /** Asks the owner for a link, if there is none and a player is waiting for one. */
  requestLink(): void {
    if (this.link === undefined && this.turns.hasWaiting) this.options.onLinkNeeded?.();
  }

  remove(player: MuxedPlayer): void {
    this.players.delete(pairKey(player.pair));
    this.awaitingWrite.delete(player);
    this.awaitingRestart.delete(player);
    this.turns.cancel(player);
    player.livePlayer?.room.leave(player.livePlayer, "");
  }

  /**
   * Checks a message from the link, and sends it to the players that its pair names. Returns its fault, if it has one.
   */
  private distribute(given: Message): WireError | undefined {
    const { name, signature, address } = given;
    const entry = this.vocabulary.get(name);
    if (entry?.direction === "client") return faultIn(given, "not-allowed", `only a client sends ${name}`);
    const full = entry === undefined ? given : conform(given, entry);
    if (full === undefined) {
      return faultIn(given, "wrong-signature", `${name} needs the signature "${entry?.signature}", not "${signature}"`);
    }
    // The third string of a refusal is past the catalogue's signature, and is for the player.
    const { signature: kept, values } = name === "error" && signature === "sss" ? given : full;
    const message = direct(name, kept, values);
    if (this.hasCalls && (name === "result" || name === "refusal")) return this.passAnswer(message, given);
    try {
      if (address === 0) {
        this.sendToMany(message, given.port);
      } else if (this.players.has(pairKey(given))) {
        this.sendToOne(message, given);
      } else {
        // A message for a player who has left is dropped with no error (ROUTE-3).
        this.context.log({ level: "debug", message: `dropped ${name} for ${address} ${given.port}, who is not here` });
      }
      if (!entry?.key) this.congestion.noteOutput(weigh(message), address === 0);
      return undefined;
    } catch (error) {
      // A `RangeError` means that the message is too large for the players, or that a channel's id is out of range.
      if (!(error instanceof RangeError)) throw error;
      return faultIn(given, name.startsWith("channel") ? "bad-value" : "too-large", error.message);
    }
  }

  private passAnswer(answer: Message, given: Message): WireError | undefined {
    if (given.address === 0) return faultIn(given, "not-allowed", `${answer.name} needs the pair of the caller`);
    const problem = this.players.get(pairKey(given))?.calls?.answer(answer);
    return problem === undefined ? undefined : faultIn(given, "bad-value", problem);
  }

  private sendToOne(message: Message, given: Message): void {
    const player = this.players.get(pairKey(given)) as MuxedPlayer;
    const { name } = message;
    if (!player.isIntroduced || (name === "pong" && player.handlePong())) return;
    if (name === "olleh") {
      player.handleOlleh(message);
      return;
    }
    if (this.applyToPlayer(player, message)) return;
    if (!player.hasSession) {
      player.livePlayer?.sendMessage(message);
    } else {
      // The server stores this player's scene itself, so the message is sent without being stored here.
      const outgoing = this.context.encoder.pack(message);
      outgoing.isUnreliable ||=
        this.link?.cameUnreliably(given) === true && canBeUnreliable(this.context.vocabulary.get(name));
      player.livePlayer?.sendBroadcast(outgoing);
    }
  }

  private sendToMany(message: Message, channelId: number): void {
    const audience = channelId === 0 ? this.hostedRoom.room : this.hostedRoom.channel(channelId);
    if (message.name === "olleh") return;
    if (!/^(bye|error|channelJoin|channelLeave)$/.test(message.name)) {
      audience.sendMessage(message);
      return;
    }
    const members = [...this.players.values()].filter(
      ({ livePlayer }) => livePlayer && audience.players.has(livePlayer),
    );
    for (const player of members) if (!this.applyToPlayer(player, message)) player.livePlayer?.sendMessage(message);
  }

  /**
   * Applies a message that closes a player's connection or changes its channels. Returns false for any other message.
   */
  private applyToPlayer(player: MuxedPlayer, message: Message): boolean {
    const { name, values } = message;
    if (name !== "channelJoin" && name !== "channelLeave") return player.closeIfFinal(message);
    const channel = this.hostedRoom.channel(values[0] as number);
    if (player.livePlayer === undefined) return true;
    if (name === "channelJoin") channel.addMember(player.livePlayer, values[1] as string);
    else channel.remove(player.livePlayer);
    return true;
  }
}
