import { invalidArgument, invalidCall, withCode } from "../../protocol/errors.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { isStateMessage } from "../../protocol/vocabulary.ts";
import { excerpt, WireError } from "../../protocol/wire-error.ts";
import type { Connection } from "../connection/connection.ts";
import type { Endpoint } from "../connection/endpoint.ts";
import { offersCalls } from "../core/call-messages.ts";
import type { Cancel } from "../core/clock.ts";
import { deferred } from "../core/deferred.ts";
import type { ClientLimits } from "../core/limits.ts";
import { compose, readSchemaMessage } from "../core/messages.ts";
import type { StandardSchema } from "../core/standard-schema.ts";
import { wellFormed, wellFormedMessage } from "../core/well-formed.ts";
import { SceneModel } from "../scene/scene-model.ts";
import { refuseClass } from "../state/classes.ts";
import type { Divergence } from "../state/compare.ts";
import type { StateChange } from "../state/replica/changes.ts";
import type { Abortable, CallOptions, Client, ClientPlayer } from "./client.ts";
import { ClientCalls } from "./client-calls.ts";
import { ClientControls } from "./client-controls.ts";
import { ClientLink, type LinkOptions } from "./client-link.ts";
import { ClientState } from "./client-state.ts";
import { type ClientEnding, closeUnconfirmed, errorOf, isFailure } from "./ending.ts";
import { Listeners } from "./listeners.ts";
import { Mailbox } from "./mailbox.ts";
import { ServerClock } from "./server-clock.ts";

type ChangeListener = (change: StateChange) => void;

/** How many round trips `syncClock` measures. */
const CLOCK_SAMPLES = 5;

/**
 * The first value of each ping that `ping()` sends. Such a ping is a barrier: its pong shows that the server has
 * handled everything before it. The program's listeners do not get these pongs.
 */
const BARRIER = "zstar.barrier";

const NOT_RESUMED = "the client has come back as a new player, and its earlier messages may be lost";

/** Whether this is the `ping` of a call to `ping()`, or its `pong`. */
export function isBarrier({ name, signature, values }: Message): boolean {
  return (name === "pong" || name === "ping") && signature === "si" && values[0] === BARRIER;
}

/**
 * The implementation of {@link Client}, which documents the public members.
 *
 * Its ClientLink owns the connections and resumes after a break. This class sorts the messages that the link delivers:
 * state messages go to ClientState, clock replies to ServerClock, and the rest to the scene, the listeners and the
 * mailbox that `for await` reads.
 */
export class LiveClient implements Client {
  server: Greeting = { name: "", options: new Map() };
  readonly scene: SceneModel;
  readonly link: ClientLink;
  /** Resolves on the server's first `olleh`, and rejects if the connection ends before that. */
  readonly opened: Promise<void>;
  readonly closed: Promise<ClientEnding>;
  private readonly endpoint: Endpoint<ClientLimits>;
  private readonly arrivals = new Listeners<Message>();
  private readonly faults = new Listeners<WireError>();
  private readonly drains = new Listeners<void>();
  private readonly drops = new Listeners<string>();
  private readonly reconnects = new Listeners<boolean>();
  private readonly calls: ClientCalls;
  private readonly controls: ClientControls;
  readonly replica: ClientState;
  private readonly serverClock: ServerClock;
  private readonly endings = new Listeners<ClientEnding>();
  /** The pending `ping()` calls, by their numbers. */
  private readonly pings = new Map<number, (isAnswered: boolean) => void>();
  /** What the schemas have made of the messages that have one. */
  private readonly checkedValues = new WeakMap<Message, [unknown]>();
  private readonly mailbox = new Mailbox();
  private ending: ClientEnding | undefined;
  private pingsSent = 0;
  /** How many calls of `wait` have not settled. */
  private pendingWaits = 0;
  /** Whether a `for await` loop is reading the mailbox. */
  private isLooping = false;
  /** Whether the link is held because the mailbox is full. */
  private isHolding = false;

  constructor(endpoint: Endpoint<ClientLimits>, options: LinkOptions) {
    const opened = deferred<void>();
    const released = deferred<ClientEnding>();
    this.endpoint = endpoint;
    this.scene = new SceneModel(endpoint.vocabulary);
    this.controls = new ClientControls(this.scene, (id, value) => this.send("control", id, value));
    this.calls = new ClientCalls({
      clock: endpoint.clock,
      callMs: endpoint.limits.callMs,
      checkReady: () => this.checkCanCall(),
      send: (message) => this.sendMessage(message),
      waitingChanged: () => this.updateFlow(),
    });
    this.serverClock = new ServerClock(endpoint.clock);
    this.replica = new ClientState(
      endpoint.limits.stateBytes,
      (message) => this.sendMessage(message),
      (time) => this.serverClock.notePatchTime(time),
    );
    this.opened = opened.promise;
    this.closed = released.promise;
    this.link = new ClientLink(endpoint, options, {
      greeted: (server, how) => {
        this.server = server;
        if (how !== "first") {
          this.onReconnected(how === "resumed");
          return;
        }
        // Messages wait for one turn of the event loop, because the caller cannot add listeners until its `await` has
        // returned.
        this.link.hold();
        endpoint.clock.after(0, () => this.link.release());
        opened.resolve();
      },
      deliver: (message) => this.deliver(message),
      fault: (error) => {
        if (error.messageName !== undefined && isStateMessage(error.messageName))
          this.replica.receiver.receiveFaulty(error.messageName);
        this.faults.emit(error);
      },
      drained: () => this.drains.emit(),
      silent: () => {
        // Both a `timeAsk` and a `ping` are sent, because a `pong` can be delayed by a bandwidth budget, and not every
        // server answers `timeAsk`.
        this.askTime();
        this.sendBarrier(0);
      },
      dropped: (reason) => this.drops.emit(reason),
      closed: (ending) => {
        this.ending = ending;
        opened.reject(errorOf(ending));
        this.calls.rejectAll(errorOf(ending));
        this.endings.emit(ending);
      },
      released: (isInDoubt) => {
        const ending = this.ending as ClientEnding;
        const hasFailed = isInDoubt && ending.by === "self" && ending.error === undefined;
        released.resolve(hasFailed ? closeUnconfirmed(ending) : ending);
      },
    });
  }

  get connection(): Connection {
    return this.link.connection;
  }

  get player(): ClientPlayer {
    const { options } = this.server;
    const id = options.get("id") ?? "";
    const player = {
      id: /^\d+$/.test(id) ? Number(id) : undefined,
      name: options.get("player"),
      room: options.get("room"),
    };
    return options.has("invitation") ? { ...player, invitation: options.get("invitation") } : player;
  }

  get away(): boolean {
    return this.link.isAway;
  }

  /**
   * Whether the last `olleh` has reset the scene and the state, as it does for a new player or after the server's
   * restart.
   */
  get hasNewScene(): boolean {
    const { options } = this.server;
    return options.get("resumed") !== "1" || options.get("scene") === "new";
  }

  get state(): unknown {
    return this.replica.receiver.state;
  }

  onChange(...args: [ChangeListener] | [string, ChangeListener]): Cancel {
    return args.length === 1 ? this.replica.onChange("**", args[0]) : this.replica.onChange(...args);
  }

  onPatch(listener: (serverTime: number) => void): Cancel {
    return this.replica.patches.add(listener);
  }

  onDivergence(listener: (divergence: Divergence) => void): Cancel {
    return this.replica.comparisons.add((divergence) => {
      if (divergence !== undefined) listener(divergence);
    });
  }

  async checkState({ signal }: Abortable = {}): Promise<Divergence | undefined> {
    await this.ping({ signal });
    if (this.state === undefined) return undefined;
    return this.wait(signal, (resolve) => {
      const stops = [
        this.replica.comparisons.add(resolve),
        this.reconnects.add(() => {
          if (this.hasNewScene) resolve(undefined);
        }),
      ];
      this.replica.receiver.requestSnapshot();
      return () => {
        for (const stop of stops) stop();
      };
    });
  }

  onDrop(listener: (reason: string) => void): Cancel {
    return this.drops.add(listener);
  }

  onReconnect(listener: (isResumed: boolean) => void): Cancel {
    return this.reconnects.add(listener);
  }

  serverNow(): number {
    return this.serverClock.now();
  }

  async syncClock({ signal }: Abortable = {}): Promise<number> {
    for (let sample = 0; sample < CLOCK_SAMPLES; sample++) {
      this.askTime();
      await this.ping({ signal });
    }
    const { uncertainty } = this.serverClock;
    if (uncertainty === undefined) throw withCode("unsupported", new Error("the server does not tell its time"));
    return uncertainty;
  }

  send(name: string, ...values: readonly unknown[]): void {
    this.sendMessage(compose(this.endpoint.vocabulary, name, values));
  }

  call(name: string, input?: unknown, options?: CallOptions): Promise<never> {
    return this.calls.call(name, input, options) as Promise<never>;
  }

  sendMessage(message: Message): void {
    const outgoing = this.endpoint.encoder.pack(message);
    this.endpoint.encoder.checkSize(outgoing, this.connection.encoding);
    this.link.enqueue(outgoing);
  }

  /** Sends a message without checking that a client may send it. The console uses this, to test how a server reacts. */
  sendUnchecked({ name, signature, values }: Message): void {
    this.link.enqueue(this.endpoint.encoder.wrap(wellFormedMessage(direct(name, signature, values))));
  }

  chat(text: string, channel: number | string = 0): void {
    const isNamed = (id: number | string): boolean =>
      this.scene.get("channel", id, "membership")?.values[1] === wellFormed(channel);
    const id = typeof channel === "string" ? this.scene.ids("channel").find(isNamed) : channel;
    if (id === undefined) throw invalidArgument(`the player is in no channel ${excerpt(String(channel))}`);
    this.send("chatMSG", text, id);
  }

  control(name: string, value: number): void {
    this.controls.set(wellFormed(name), value);
  }

  on(name: string, listener: (...values: never) => void): Cancel {
    this.requireKnown(name);
    return this.arrivals.add((message) => {
      if (message.name === name) listener(...(this.valuesIn(message) as never));
    });
  }

  /** Returns the values that a listener gets for a message that this client has received. */
  valuesIn(message: Message): readonly unknown[] {
    return this.checkedValues.get(message) ?? message.values;
  }

  onMessage(listener: (message: Message) => void): Cancel {
    return this.arrivals.add(listener);
  }

  onFault(listener: (error: WireError) => void): Cancel {
    return this.faults.add(listener);
  }

  once(name: string, { signal }: Abortable = {}): Promise<never> {
    return this.wait(signal, (resolve) => this.on(name, (...values: never) => resolve(values)));
  }

  is(message: Message, name: string): message is never {
    return message.name === name;
  }

  async ping({ signal }: Abortable = {}): Promise<number> {
    const { clock } = this.endpoint;
    const start = clock.now();
    const number = ++this.pingsSent | 0;
    const roundTrip = await this.wait<number | undefined>(signal, (resolve) => {
      this.pings.set(number, (isAnswered) => resolve(isAnswered ? clock.now() - start : undefined));
      if (!this.away) this.sendBarrier(number);
      return () => this.pings.delete(number);
    });
    if (roundTrip === undefined) throw withCode("not-resumed", new Error(NOT_RESUMED));
    return roundTrip;
  }

  async drained(): Promise<void> {
    while ((this.away || this.connection.isBehind) && this.ending === undefined) {
      await this.wait<void>(undefined, (resolve) => this.drains.add(resolve)).catch(() => {});
    }
  }

  async *messages({ signal }: Abortable = {}): AsyncIterableIterator<Message> {
    if (this.isLooping) throw invalidCall("another loop is reading this client's messages");
    this.isLooping = true;
    try {
      for (;;) {
        signal?.throwIfAborted();
        const message = this.mailbox.take();
        this.updateFlow();
        if (message !== undefined) yield message;
        else if (this.ending === undefined) await this.nextArrival(signal);
        else if (isFailure(this.ending)) throw errorOf(this.ending);
        else return;
      }
    } finally {
      this.isLooping = false;
      this.updateFlow();
    }
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Message> {
    return this.messages();
  }

  async close(reason = ""): Promise<void> {
    this.link.close(reason);
    await this.closed;
  }

  private checkCanCall(): void {
    if (this.ending !== undefined) throw errorOf(this.ending);
    if (!offersCalls(this.server)) throw withCode("unsupported", new Error("the server answers no calls"));
  }

  private askTime(): void {
    this.sendMessage(direct("timeAsk", "d", [this.endpoint.clock.now()]));
  }

  private sendBarrier(number: number): void {
    this.connection.sendUnchecked(direct("ping", "si", [BARRIER, number]));
  }

  private onReconnected(isResumed: boolean): void {
    if (this.hasNewScene) {
      this.controls.beforeSceneReset(isResumed);
      // The scene starts empty (SCENE-3). The state stays until the new snapshot replaces it, so that its listeners get
      // only the differences.
      this.scene.clear();
      this.replica.receiver.resetForNewSession();
      this.serverClock.reset();
    }
    if (!isResumed) {
      for (const settlePing of this.pings.values()) settlePing(false);
      this.calls.rejectAll(withCode("not-resumed", new Error(NOT_RESUMED)));
    }
    // A ping belongs to one connection and is not resent by the link, so the pending ones are sent again here.
    for (const number of this.pings.keys()) this.sendBarrier(number);
    this.drains.emit();
    this.reconnects.emit(isResumed);
  }

  private receiveState(message: Message): void {
    try {
      this.replica.receiver.receive(message);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.connection.session.fail("too-large", error.message);
    }
  }

  private deliver(message: Message): void {
    if (isStateMessage(message.name)) this.receiveState(message);
    else if (message.name === "timeNow") this.serverClock.addSample(...(message.values as [number, number]));
    else if (isBarrier(message)) this.pings.get(message.values[1] as number)?.(true);
    else if (!this.calls.receive(message) && this.checkSchema(message)) this.deliverToProgram(message);
  }

  /** Returns false, and reports a fault, if a message does not fit its schema. */
  private checkSchema(message: Message): boolean {
    const schema = this.endpoint.vocabulary.get(message.name)?.schema;
    if (schema === undefined) return true;
    const validation = readSchemaMessage(message, schema as StandardSchema);
    if (validation.problem === undefined) this.checkedValues.set(message, [validation.value]);
    else this.faults.emit(new WireError("bad-value", validation.problem, { messageName: message.name }));
    return validation.problem === undefined;
  }

  private deliverToProgram(message: Message): void {
    const { sceneBytes, unreadBytes, queueBytes } = this.endpoint.limits;
    this.scene.apply(message);
    if (message.name === "controlDef") this.controls.onDefined(message.values[0] as string);
    this.mailbox.put(message);
    if (!this.isLooping) this.mailbox.trim(unreadBytes);
    this.arrivals.emit(message);
    this.updateFlow();
    if (this.scene.stored.size > sceneBytes) {
      this.connection.session.fail("too-large", `the scene is larger than the limit of ${sceneBytes} bytes`);
    } else if (this.isLooping && this.mailbox.size > unreadBytes + queueBytes) {
      this.connection.session.fail("too-slow", "messages arrive faster than the loop reads them");
    }
  }

  /**
   * Stops reading from the connection while the mailbox is full, and starts again when it is not. It never stops while
   * a call such as `ping` is pending, because the loop's body may be awaiting a message that has not been read yet.
   */
  private updateFlow(): void {
    const isWaiting = this.pendingWaits > 0 || this.calls.isWaiting;
    const hold = this.isLooping && !isWaiting && this.mailbox.size > this.endpoint.limits.unreadBytes;
    if (hold === this.isHolding) return;
    this.isHolding = hold;
    if (hold) this.link.hold();
    else this.endpoint.clock.defer(() => this.link.release());
  }

  /**
   * Resolves on the next message, an abort or the ending. It never rejects, because the loop checks for those itself.
   */
  private nextArrival(signal: AbortSignal | undefined): Promise<unknown> {
    return this.wait(signal, (resolve) => this.arrivals.add(resolve)).catch(() => {});
  }

  /**
   * The basis of every call that waits. It resolves when the callback given to `subscribe` is called, and rejects when
   * the signal aborts or the client ends. It removes its listeners in each case.
   */
  private wait<T>(signal: AbortSignal | undefined, subscribe: (resolve: (value: T) => void) => Cancel): Promise<T> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.ending !== undefined) throw errorOf(this.ending);
      const settle =
        <V>(how: (value: V) => void) =>
        (value: V): void => {
          unsubscribe();
          stopWatching();
          signal?.removeEventListener("abort", onAbort);
          this.pendingWaits--;
          how(value);
        };
      const unsubscribe = subscribe(settle(resolve));
      const onEnd = settle<ClientEnding>((ending) => reject(errorOf(ending)));
      const stopWatching = this.endings.add(onEnd);
      const onAbort = settle<Event>(() => reject(signal?.reason));
      signal?.addEventListener("abort", onAbort);
      this.pendingWaits++;
      // `subscribe` can send a message, and a send that overflows the queue ends the client.
      if (this.ending !== undefined) onEnd(this.ending);
      this.updateFlow();
    });
  }

  private requireKnown(name: string): void {
    if (!this.endpoint.vocabulary.has(name)) {
      if (name === "close") throw invalidArgument("there is no close event: await client.closed");
      throw invalidArgument(
        `${excerpt(String(name))} is not a known message: declare it in \`messages\`, or use onMessage`,
      );
    }
  }
}

refuseClass(LiveClient.prototype, "a client", "data");
