import { createReader } from "../../../../protocol/codec.ts";
import type { Greeting } from "../../../../protocol/greeting.ts";
import { direct, type Message } from "../../../../protocol/message.ts";
import type { Decoded } from "../../../../protocol/reader.ts";
import { conform, coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { WireError } from "../../../../protocol/wire-error.ts";
import { type OpenOptions, openClient } from "../../../client/connect.ts";
import { isBarrier, type LiveClient } from "../../../client/live-client.ts";
import { SKIPPED } from "../../../connection/skipped-messages.ts";
import { offersCalls } from "../../../core/call-messages.ts";
import { MAX_DELAY, systemClock } from "../../../core/clock.ts";
import { deferred } from "../../../core/deferred.ts";
import { messageOf } from "../../../core/printable.ts";
import type { Dial } from "../../../transport/dial-with-timeout.ts";
import type { Place } from "../steps.ts";
import type { Inbox } from "./inbox.ts";
import type { Waiter } from "./waiter.ts";

/** The scenario keeps its own time, so the client must neither give up nor reconnect by any timer of its own. */
const LIMITS = { greetingMs: MAX_DELAY, reconnectMs: MAX_DELAY, silenceMs: MAX_DELAY };

/** The ids of `calls` lines start here, far from those that a person writes into a `call` message. */
const FIRST_CALL_ID = 1_000_000_001;

export interface PlayerSetup {
  readonly name: string;
  readonly inbox: Inbox;
  readonly waiter: Waiter;
  /** The line on which the player joins. */
  readonly place: Place;
  /** The number of the running line. */
  currentLine(): number;
  /** Sees each message that the player gets. */
  onMessage(message: Message): void;
}

/** Something that has happened to a connection, and the line that has probably caused it. */
export interface Incident {
  readonly what: string;
  readonly cause: Place;
}

/**
 * One stay of a scenario's player, from its join to its end. It drives the SDK's client, which checks the server's
 * messages, keeps the scene and the state, and resumes. The client's attempts to reconnect wait here until a line asks
 * for one.
 */
export class Player {
  readonly name: string;
  readonly inbox: Inbox;
  /** It is undefined until the server has admitted the player. */
  client: LiveClient | undefined;
  /** `ended` is for an end that no line of this player has caused. */
  status: "joining" | "open" | "dropped" | "resuming" | "left" | "ended" = "joining";
  /** Why the status is `ended`. */
  ending: Incident | undefined;
  /** Whether a line has expected that end. */
  isEndExpected = false;
  /** The first rule of the standard that the server has broken. */
  fault: Incident | undefined;
  /** Whether the server went on with the session after the last break. */
  wasResumed = false;
  /** Whether the last socket is gone. */
  isReleased = false;
  /** The `result` or `refusal` of the last `calls` line, once it has come. */
  answer: Message | undefined;
  /** The lines whose messages the server has not confirmed with a `pong` yet, oldest first. */
  readonly unconfirmed: Place[] = [];
  private readonly setup: PlayerSetup;
  private readonly stop = new AbortController();
  /** The ids of the calls that have no answer yet. A scenario can use an id twice, so this is not a set. */
  private readonly openCalls: unknown[] = [];
  /** The fault for a message that the end of the last connection has cut short, if there is one. */
  private cutShort: readonly Decoded[] = [];
  private lastAction: Place;
  private redialGate = deferred<void>();
  private callId = FIRST_CALL_ID - 1;
  private isSending = false;

  constructor(setup: PlayerSetup) {
    this.setup = setup;
    this.name = setup.name;
    this.inbox = setup.inbox;
    this.lastAction = setup.place;
  }

  /** The number of the line on which this stay began. */
  get joinedOn(): number {
    return this.setup.place.line;
  }

  /** The server's last `olleh`. It is empty if the server has not admitted the player. */
  get greeting(): Greeting {
    return this.client?.server ?? { name: "", options: new Map() };
  }

  /** Whether the server keeps this player after a break. */
  get canResume(): boolean {
    return this.greeting.options.has("resume") && !this.isReleased;
  }

  /** Starts to join. The status shows how that ends. */
  connect(dial: Dial, url: string, options: OpenOptions): void {
    const gatedDial: Dial = async (target, dialOptions, onOpen) => {
      if (this.client !== undefined) await this.redialGate.promise;
      dialOptions.signal.throwIfAborted();
      await dial(target, dialOptions, onOpen);
    };
    const trace = (decoded: Decoded): void => this.receive(decoded);
    const traceSent = ({ name }: Message): void => {
      // The client asks for a snapshot by itself only if it cannot trust its replica, as after a wrong checksum.
      if (name === "stateResend" && !this.isSending) this.noteFault("a patch of the state, or its checksum, is wrong");
    };
    const createWatchedReader: typeof createReader = (...given) => {
      const reader = createReader(...given);
      const end = reader.end.bind(reader);
      reader.end = () => {
        const found = end();
        this.cutShort = found;
        return found;
      };
      return reader;
    };
    const hooks = { trace, traceSent, createReader: createWatchedReader };
    openClient(gatedDial, url, { ...options, ...hooks, limits: LIMITS, signal: this.stop.signal }).then(
      (client) => this.watch(client),
      (error) => {
        this.isReleased = true;
        if (error instanceof WireError && this.inbox.arrivals[0]?.message.name !== "error")
          this.noteFault(error.message);
        this.end(messageOf(error));
      },
    );
  }

  /** Sends a message, even one that the standard forbids. */
  send(message: Message, place: Place): void {
    if (message.name === "call") this.openCalls.push(message.values[0]);
    this.isSending = true;
    this.client?.sendUnchecked(message);
    this.isSending = false;
    this.lastAction = place;
    this.confirm(place);
  }

  call(name: string, input: string, place: Place): void {
    this.answer = undefined;
    this.send(direct("call", "iss", [++this.callId, name, input]), place);
  }

  /** Sends a `ping`, whose `pong` follows the replies to all earlier messages. `place` is unconfirmed until then. */
  confirm(place: Place): void {
    this.unconfirmed.push(place);
    // The promise rejects if the client ends, which `watch` notices by itself.
    this.client?.ping().catch(() => {});
  }

  /** Breaks the connection with no `bye`. */
  drop(): void {
    this.status = "dropped";
    this.client?.connection.session.abandon("the scenario has dropped the connection");
    this.client?.connection.destroy();
  }

  resume(place: Place): void {
    this.status = "resuming";
    this.ending = undefined;
    this.isEndExpected = false;
    this.lastAction = place;
    this.redialGate.resolve();
  }

  /** Says `bye`, and reads on until the server closes. The client's own `close` would discard what still comes. */
  leave(place: Place, reason = ""): void {
    const client = this.client as LiveClient;
    this.status = "left";
    this.lastAction = place;
    client.sendUnchecked(direct("bye", "s", [reason.toWellFormed()]));
    if (client.connection.canHalfClose) client.connection.endOutput();
  }

  /** Says `bye` if the client still can, and stops connecting. */
  close(): void {
    this.status = "left";
    void this.client?.close();
    this.stop.abort();
    this.redialGate.resolve();
  }

  private watch(client: LiveClient): void {
    const { waiter } = this.setup;
    this.client = client;
    if (this.status === "joining") this.status = "open";
    client.onFault((error) => this.noteFault(`${error.code}: ${error.message}`));
    client.replica.receiver.onFault = (explanation) => this.noteFault(explanation);
    client.onPatch(waiter.checkNow);
    client.onMessage(waiter.checkSoon);
    client.onDrop((reason) => {
      this.end(reason);
      if (this.status !== "left") return;
      // The client excuses a message that is cut short, because resuming would repeat it. After a `bye` nothing does.
      for (const decoded of this.cutShort) this.receive(decoded);
      systemClock.defer(() => this.close());
    });
    client.onReconnect((isResumed) => {
      this.redialGate = deferred();
      this.wasResumed = isResumed;
      if (this.status === "resuming") this.status = "open";
      waiter.checkSoon();
    });
    void client.closed.then(({ by, error, reason }) => {
      this.isReleased = true;
      if (by === "self" && error !== undefined) this.noteFault(`${error.code}: ${error.message}`);
      this.end(by === "peer" && error === undefined ? `the server said bye${reason && `: ${reason}`}` : reason);
    });
    waiter.checkSoon();
  }

  private receive(decoded: Decoded): void {
    this.setup.waiter.checkSoon();
    if (decoded instanceof WireError) {
      this.noteFault(`${decoded.code}: ${decoded.message}`);
      return;
    }
    const message = withOptionalItems(decoded);
    this.setup.onMessage(message);
    if (message.name === SKIPPED.name)
      this.noteFault(`${SKIPPED.name}, which a proxy sends in place of a malformed message; its log has the cause`);
    if ((message.name === "result" || message.name === "refusal") && offersCalls(this.greeting))
      this.closeCall(message);
    // This runs as each message is read, so the replies that follow a `pong` are put down to the next line.
    if (isBarrier(message)) this.unconfirmed.shift();
    else if (this.isAnswer(message)) this.answer = message;
    else this.inbox.add(message, this.cause, this.setup.currentLine());
  }

  private closeCall({ name, values: [id] }: Message): void {
    const at = this.openCalls.indexOf(id);
    if (at >= 0) this.openCalls.splice(at, 1);
    else this.noteFault(`a ${name} for a call that has its answer already, or was never made (CALL-3)`);
  }

  private isAnswer({ name, values }: Message): boolean {
    const isAwaited = this.answer === undefined && this.callId >= FIRST_CALL_ID;
    return isAwaited && (name === "result" || name === "refusal") && values[0] === this.callId;
  }

  private get cause(): Place {
    return this.unconfirmed[0] ?? this.lastAction;
  }

  private noteFault(what: string): void {
    this.fault ??= { what, cause: this.cause };
    this.setup.waiter.checkSoon();
  }

  private end(what: string): void {
    if (this.status === "joining" || this.status === "open" || this.status === "resuming") {
      this.status = "ended";
      this.ending = { what, cause: this.cause };
    }
    this.setup.waiter.checkSoon();
  }
}

/** Gives a core message the optional items that its sender has left out. Any further items stay. */
function withOptionalItems(message: Message): Message {
  const expected = coreVocabulary.get(message.name);
  return (expected?.signature?.startsWith(message.signature) && conform(message, expected)) || message;
}
