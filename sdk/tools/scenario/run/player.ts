import type { Greeting } from "../../../../protocol/greeting.ts";
import { direct, type Message } from "../../../../protocol/message.ts";
import type { Decoded } from "../../../../protocol/reader.ts";
import { conform, coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { WireError } from "../../../../protocol/wire-error.ts";
import { type OpenOptions, openClient } from "../../../client/connect.ts";
import { isBarrier, type LiveClient } from "../../../client/live-client.ts";
import { MAX_DELAY } from "../../../core/clock.ts";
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
    openClient(gatedDial, url, { ...options, limits: LIMITS, signal: this.stop.signal, trace, traceSent }).then(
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

  /** Says `bye`, or stops connecting. */
  leave(reason = ""): void {
    this.status = "left";
    void this.client?.close(reason);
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
    client.onDrop((reason) => this.end(reason));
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
    // This runs as each message is read, so the replies that follow a `pong` are put down to the next line.
    if (isBarrier(message)) this.unconfirmed.shift();
    else if (this.isAnswer(message)) this.answer = message;
    else this.inbox.add(message, this.cause, this.setup.currentLine());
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
