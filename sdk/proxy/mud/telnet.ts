// Telnet's commands (RFC 854, and RFC 885 for EOR). Each follows the byte IAC, "interpret as command". GA, "go ahead",
// and EOR, "end of record", end a prompt. SB and SE enclose a subnegotiation.
const EOR = 239;
const SE = 240;
const GA = 249;
const SB = 250;
const WILL = 251;
const WONT = 252;
const DO = 253;
const DONT = 254;
const IAC = 255;

// The options that this client knows.
const BINARY = 0;
const ECHO = 1;
const TERMINAL_TYPE = 24;
const END_OF_RECORD = 25;
const WINDOW_SIZE = 31;
const CHARSET = 42;

// The kinds of subnegotiation for TERMINAL_TYPE and for CHARSET.
const TYPE_IS = 0;
const TYPE_SEND = 1;
const CHARSET_REQUEST = 1;
const CHARSET_ACCEPTED = 2;
const CHARSET_REJECTED = 3;

/**
 * The options that the MUD may turn on for itself. "Suppress go ahead" is refused, because GA marks the end of a
 * prompt.
 */
const THEIRS = [BINARY, ECHO, END_OF_RECORD, CHARSET];
/** The options that the MUD may ask this client to turn on. */
const OURS = [BINARY, TERMINAL_TYPE, END_OF_RECORD, WINDOW_SIZE, CHARSET];

/** The name of a character set has at most this many characters (RFC 2978). */
const MAX_CHARSET_NAME = 40;
/** The width of the window that the MUD is told of. */
export const WINDOW_COLUMNS = 80;
const WINDOW_ROWS = 24;
export const MAX_SUBNEGOTIATION = 65_536;

/** What `Telnet` reports to its owner, and asks of it. */
export interface TelnetEvents {
  /** Receives bytes of text, from which every command has been removed. */
  text(bytes: Uint8Array): void;
  /** The MUD has marked the text so far as a prompt. */
  prompt(): void;
  /** The MUD has said whether the client should show what is typed. It turns that off for a password. */
  echo(isShown: boolean): void;
  /** Send these bytes to the MUD. */
  reply(bytes: Uint8Array): void;
  /** A subnegotiation has gone past its limit. Nothing after it is read. */
  overflow(): void;
  /** Whether this is a name of the character set in use. */
  isOurCharset(name: string): boolean;
}

type State = "text" | "command" | "option" | "subnegotiation" | "subcommand" | "stopped";

/**
 * The client's side of telnet (RFC 854), with no I/O. It never asks for an option, so negotiation cannot loop (RFC
 * 1143).
 */
export class Telnet {
  private readonly events: TelnetEvents;
  private state: State = "text";
  /** The WILL, WONT, DO or DONT whose option is the next byte. */
  private verb = 0;
  private subnegotiation: number[] = [];
  private readonly enabled = { theirs: new Set<number>(), ours: new Set<number>() };

  constructor(events: TelnetEvents) {
    this.events = events;
  }

  push(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length && this.state !== "stopped"; at++) {
      if (this.state !== "text") {
        this.handleByte(chunk[at] as number);
        continue;
      }
      const command = chunk.indexOf(IAC, at);
      const end = command < 0 ? chunk.length : command;
      if (end > at) this.events.text(chunk.subarray(at, end));
      if (command >= 0) this.state = "command";
      at = end;
    }
  }

  private handleByte(byte: number): void {
    const { state } = this;
    this.state = "text";
    if (state === "option") this.negotiate(this.verb, byte);
    else if (state === "subnegotiation" && byte === IAC) this.state = "subcommand";
    else if (state === "subnegotiation" || (state === "subcommand" && byte === IAC)) this.addToSubnegotiation(byte);
    else if (state === "subcommand" && byte === SE) this.subnegotiate(this.subnegotiation);
    // This is an ordinary command. Inside a subnegotiation it means that the SE is missing, and that subnegotiation is
    // dropped.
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

  private addToSubnegotiation(byte: number): void {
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
    const yes = isTheirs ? DO : WILL;
    const no = isTheirs ? DONT : WONT;
    this.events.reply(Uint8Array.of(IAC, isOn ? yes : no, option));
    // Each of the window's sizes takes two bytes.
    if (isOn && option === WINDOW_SIZE) this.sendSubnegotiation([WINDOW_SIZE, 0, WINDOW_COLUMNS, 0, WINDOW_ROWS]);
    // A MUD hides a password by offering to do the echoing, and then not doing it (RFC 857).
    if (isTheirs && option === ECHO) this.events.echo(!isOn);
  }

  private subnegotiate([option, kind, ...rest]: number[]): void {
    if (option === TERMINAL_TYPE && kind === TYPE_SEND && this.enabled.ours.has(option)) {
      this.sendSubnegotiation([option, TYPE_IS, ...Buffer.from("ZSTAR")]);
    } else if (option === CHARSET && kind === CHARSET_REQUEST) {
      // The list of names starts with its own separator, which can be any byte (RFC 2066).
      const list = Buffer.from(rest)
        .toString("latin1")
        .replace(/^\[TTABLE\]./s, "");
      const chosen = list
        .slice(1)
        .split(list.charAt(0))
        .find((name) => name.length <= MAX_CHARSET_NAME && this.events.isOurCharset(name));
      this.sendSubnegotiation(
        chosen === undefined
          ? [option, CHARSET_REJECTED]
          : [option, CHARSET_ACCEPTED, ...Buffer.from(chosen, "latin1")],
      );
    }
  }

  private sendSubnegotiation(subnegotiation: number[]): void {
    this.events.reply(Uint8Array.of(IAC, SB, ...escapeTelnet(Uint8Array.from(subnegotiation)), IAC, SE));
  }
}

/** Doubles each byte that would start a command. */
export function escapeTelnet(bytes: Uint8Array): Uint8Array {
  return bytes.includes(IAC)
    ? Uint8Array.from([...bytes].flatMap((byte) => (byte === IAC ? [IAC, IAC] : byte)))
    : bytes;
}
