import type { Encoding } from "../../protocol/codec.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { type Decoded, faultIn } from "../../protocol/reader.ts";
import { canBeUnreliable, conform } from "../../protocol/vocabulary.ts";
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
  /** Who is at the link's far end, for the log. */
  readonly farEnd: string;
  /** These two write for the link. */
  readonly encoder: MessageEncoder;
  readonly encoding: Encoding;
  readonly defaultRoom?: string;
  /** A player is waiting, and there is no link. */
  onWanted?(): void;
  /** A message has been posted to the link. */
  onPosted?(): void;
}

const ADVICE: Record<string, string> = {
  "bad-header": ". All is skipped up to the next empty line; notes of your own belong on standard error",
  "bad-count": '. An empty line ends a message, so an empty string is written ""',
};

/** The host's side of a gathered link (spec/routing.md): it joins many players to one program or server. */
export class Multiplexer {
  readonly context: ListenerContext<HostLimits>;
  readonly registry: ConnectionRegistry;
  readonly defaultRoom: string | undefined;
  readonly turns = new FairQueue(() => this.link !== undefined && !this.link.isBehind);
  readonly congestion: CongestionWatch;
  stage: HostedRoom;
  /** These three can change with each link. */
  name: string;
  hasSessions = false;
  messageBytes: number;
  private readonly options: MultiplexerOptions;
  private readonly seats = new Map<number, MuxedPlayer>();
  /** Seats that wait for their messages to reach the program. */
  private readonly unconfirmed = new Map<MuxedPlayer, () => void>();
  /** Seats whose program has gone, and that the next one is to meet. */
  private readonly standing = new Set<MuxedPlayer>();
  private link: RawMessageStream | undefined;
  private lastNumber = 0;
  /** How often the link has been seen to have taken all that was posted. */
  private flushes = 0;

  constructor(context: ListenerContext<HostLimits>, options: MultiplexerOptions) {
    this.context = context;
    this.options = options;
    this.name = options.name;
    this.defaultRoom = options.defaultRoom;
    this.messageBytes = context.limits.messageBytes;
    this.stage = new HostedRoom(context);
    this.congestion = new CongestionWatch(context.clock, context.limits.bytesPerSecond, () => this.stage.room.players);
    this.registry = new ConnectionRegistry(context, options.name, (carrier, info) => {
      const seat = new MuxedPlayer(this, ++this.lastNumber, carrier, info);
      this.seats.set(pairKey(seat.pair), seat);
      return seat;
    });
  }

  // For the link's owner

  /** Players who knew an earlier link lose its scene, and are introduced anew. */
  connect(link: RawMessageStream): void {
    // Players wait for their turn before they post, so only their `bye` can queue here.
    link.queueBytes = Number.POSITIVE_INFINITY;
    this.link = link;
    for (const seat of this.standing) seat.sitDown();
    this.standing.clear();
    this.drained();
  }

  disconnect(): void {
    this.link = undefined;
    this.stage.clear();
    this.stage = new HostedRoom(this.context);
    for (const seat of this.seats.values()) if (seat.standUp()) this.standing.add(seat);
  }

  /** Says `bye` to every player, and refuses those who wait. */
  dismiss(reason: string): void {
    for (const seat of this.seats.values()) if (seat.stream.session.state !== "greeting") seat.bye(reason);
  }

  drained(): void {
    this.flushes++;
    const confirmed = [...this.unconfirmed.values()];
    this.unconfirmed.clear();
    for (const goOn of confirmed) goOn();
    this.turns.run();
  }

  /** Takes the link's output. What is faulty is logged and skipped. */
  receive(decoded: Decoded): void {
    const fault = decoded instanceof WireError ? decoded : this.distribute(decoded);
    if (fault === undefined) return;
    const message = `skipped bad output of ${this.options.farEnd}: ${fault.code}: ${fault.message}${ADVICE[fault.code] ?? ""}`;
    this.context.log({ level: "warn", message });
  }

  // For the seats

  route({ name, signature, values }: Message, { address, port }: Pair, cameUnreliably: boolean): Outgoing {
    return this.options.encoder.relay({ address, port, name, signature, values }, cameUnreliably);
  }

  sizeOf(outgoing: Outgoing): number {
    return outgoing.bytes(this.options.encoding).length;
  }

  /** Returns what `hasPassedOn` takes. */
  post(outgoing: Outgoing): number {
    this.link?.post(outgoing);
    this.options.onPosted?.();
    return this.flushes;
  }

  hasPassedOn(postedAt: number): boolean {
    if (postedAt < this.flushes) return true;
    this.link?.flush();
    if (this.link?.isBehind) return false;
    this.flushes++;
    return true;
  }

  whenPassedOn(seat: MuxedPlayer, goOn: () => void): void {
    this.unconfirmed.set(seat, goOn);
  }

  wanted(): void {
    if (this.link === undefined && this.turns.isWanted) this.options.onWanted?.();
  }

  remove(seat: MuxedPlayer): void {
    this.seats.delete(pairKey(seat.pair));
    this.unconfirmed.delete(seat);
    this.standing.delete(seat);
    this.turns.cancel(seat);
    seat.player?.room.leave(seat.player, "");
  }

  private distribute(given: Message): WireError | undefined {
    const { name, signature, address } = given;
    const entry = this.context.vocabulary.get(name);
    if (entry?.direction === "client") return faultIn(given, "not-allowed", `only a client sends ${name}`);
    const full = entry === undefined ? given : conform(given, entry);
    if (full === undefined) {
      return faultIn(given, "wrong-signature", `${name} needs the signature "${entry?.signature}", not "${signature}"`);
    }
    const message = direct(name, full.signature, full.values);
    try {
      if (address === 0) this.sendToMany(message, given.port);
      // ROUTE-3
      else if (this.seats.has(pairKey(given))) this.sendToOne(message, given);
      else
        this.context.log({ level: "debug", message: `dropped ${name} for ${address} ${given.port}, who is not here` });
      if (!entry?.key) this.congestion.noteOutput(weigh(message), address === 0);
      return undefined;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      return faultIn(given, name.startsWith("channel") ? "bad-value" : "too-large", error.message);
    }
  }

  private sendToOne(message: Message, given: Message): void {
    const seat = this.seats.get(pairKey(given)) as MuxedPlayer;
    const { name } = message;
    if (!seat.isIntroduced || (name === "pong" && seat.takePong())) return;
    if (name === "olleh") seat.admitted(message);
    else if (this.actsOn(seat, message)) return;
    else if (!seat.hasSession) seat.player?.sendMessage(message);
    else {
      // The server keeps this player's scene itself.
      const outgoing = this.context.encoder.pack(message);
      outgoing.isUnreliable ||=
        this.link?.cameUnreliably(given) === true && canBeUnreliable(this.context.vocabulary.get(name));
      seat.player?.sendBroadcast(outgoing);
    }
  }

  private sendToMany(message: Message, channelId: number): void {
    const audience = channelId === 0 ? this.stage.room : this.stage.channel(channelId);
    if (message.name === "olleh") return;
    if (!/^(bye|error|channelJoin|channelLeave)$/.test(message.name)) {
      audience.sendMessage(message);
      return;
    }
    const members = [...this.seats.values()].filter(({ player }) => player && audience.players.has(player));
    for (const seat of members) if (!this.actsOn(seat, message)) seat.player?.sendMessage(message);
  }

  /** Handles a message that changes a player's connection or channels, and returns false for any other. */
  private actsOn(seat: MuxedPlayer, message: Message): boolean {
    const { name, values } = message;
    if (name !== "channelJoin" && name !== "channelLeave") return seat.closeIfFinal(message);
    const channel = this.stage.channel(values[0] as number);
    if (seat.player === undefined) return true;
    if (name === "channelJoin") channel.addMember(seat.player, values[1] as string);
    else channel.remove(seat.player);
    return true;
  }
}
