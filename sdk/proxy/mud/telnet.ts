const [EOR, SE, GA, SB, WILL, WONT, DO, DONT, IAC] = [239, 240, 249, 250, 251, 252, 253, 254, 255];
const [BINARY, ECHO, TERMINAL_TYPE, END_OF_RECORD, WINDOW_SIZE, CHARSET] = [0, 1, 24, 25, 31, 42];
const [TYPE_IS, TYPE_SEND] = [0, 1];
const [CHARSET_REQUEST, CHARSET_ACCEPTED, CHARSET_REJECTED] = [1, 2, 3];

/** Options that the MUD may turn on. Not "suppress go ahead", since that marks the end of a prompt. */
const THEIRS = [BINARY, ECHO, END_OF_RECORD, CHARSET];
/** Options that it may ask of us. */
const OURS = [BINARY, TERMINAL_TYPE, END_OF_RECORD, WINDOW_SIZE, CHARSET];

/** RFC 2978 */
const MAX_CHARSET_NAME = 40;
export const MAX_SUBNEGOTIATION = 65_536;

export interface TelnetEvents {
  /** Bytes of text, with every command taken out. */
  text(bytes: Uint8Array): void;
  /** The text so far ends a prompt. */
  prompt(): void;
  /** Send these bytes to the MUD. */
  reply(bytes: Uint8Array): void;
  /** A subnegotiation has gone past its limit. Nothing after it is read. */
  overflow(): void;
  /** Whether this is a name of the character set in use. */
  isOurCharset(name: string): boolean;
}

type State = "text" | "command" | "option" | "subnegotiation" | "subcommand" | "stopped";

/** The client's side of telnet (RFC 854), with no I/O. It asks for no option itself, and so cannot loop (RFC 1143). */
export class Telnet {
  private readonly events: TelnetEvents;
  private state: State = "text";
  private verb = 0;
  private subnegotiation: number[] = [];
  private readonly enabled = { theirs: new Set<number>(), ours: new Set<number>() };

  constructor(events: TelnetEvents) {
    this.events = events;
  }

  push(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length && this.state !== "stopped"; at++) {
      if (this.state !== "text") {
        this.take(chunk[at] as number);
        continue;
      }
      const command = chunk.indexOf(IAC, at);
      const end = command < 0 ? chunk.length : command;
      if (end > at) this.events.text(chunk.subarray(at, end));
      if (command >= 0) this.state = "command";
      at = end;
    }
  }

  private take(byte: number): void {
    const { state } = this;
    this.state = "text";
    if (state === "option") this.negotiate(this.verb, byte);
    else if (state === "subnegotiation" && byte === IAC) this.state = "subcommand";
    else if (state === "subnegotiation" || (state === "subcommand" && byte === IAC)) this.keep(byte);
    else if (state === "subcommand" && byte === SE) this.subnegotiate(this.subnegotiation);
    // Any other command inside a subnegotiation shows that its end is missing.
    else this.command(byte);
  }

  private command(byte: number): void {
    if (byte === IAC) {
      this.events.text(Uint8Array.of(IAC));
    } else if (byte === GA || byte === EOR) {
      this.events.prompt();
    } else if (byte === SB) {
      this.state = "subnegotiation";
      this.subnegotiation = [];
    } else if (byte >= WILL) {
      this.state = "option";
      this.verb = byte;
    }
  }

  private keep(byte: number): void {
    this.state = this.subnegotiation.push(byte) > MAX_SUBNEGOTIATION ? "stopped" : "subnegotiation";
    if (this.state === "stopped") this.events.overflow();
  }

  private negotiate(verb: number, option: number): void {
    const isTheirs = verb === WILL || verb === WONT;
    const enabled = isTheirs ? this.enabled.theirs : this.enabled.ours;
    const wantsOn = verb === WILL || verb === DO;
    if (wantsOn === enabled.has(option)) return;
    const isOn = wantsOn && (isTheirs ? THEIRS : OURS).includes(option);
    if (isOn) enabled.add(option);
    else enabled.delete(option);
    const [yes, no] = isTheirs ? [DO, DONT] : [WILL, WONT];
    this.events.reply(Uint8Array.of(IAC, isOn ? yes : no, option));
    if (isOn && option === WINDOW_SIZE) this.send([WINDOW_SIZE, 0, 80, 0, 24]);
  }

  private subnegotiate([option, kind, ...rest]: number[]): void {
    if (option === TERMINAL_TYPE && kind === TYPE_SEND && this.enabled.ours.has(option)) {
      this.send([option, TYPE_IS, ...Buffer.from("ZSTAR")]);
    } else if (option === CHARSET && kind === CHARSET_REQUEST) {
      // RFC 2066: the list starts with its separator, which can be any byte.
      const list = Buffer.from(rest)
        .toString("latin1")
        .replace(/^\[TTABLE\]./s, "");
      const chosen = list
        .slice(1)
        .split(list.charAt(0))
        .find((name) => name.length <= MAX_CHARSET_NAME && this.events.isOurCharset(name));
      this.send(
        chosen === undefined
          ? [option, CHARSET_REJECTED]
          : [option, CHARSET_ACCEPTED, ...Buffer.from(chosen, "latin1")],
      );
    }
  }

  private send(subnegotiation: number[]): void {
    this.events.reply(Uint8Array.of(IAC, SB, ...escapeTelnet(Uint8Array.from(subnegotiation)), IAC, SE));
  }
}

/** Doubles each byte that would start a command. */
export function escapeTelnet(bytes: Uint8Array): Uint8Array {
  return bytes.includes(IAC)
    ? Uint8Array.from([...bytes].flatMap((byte) => (byte === IAC ? [IAC, IAC] : byte)))
    : bytes;
}
