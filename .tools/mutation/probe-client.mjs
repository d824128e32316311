// One connection of the probe. It records what a server sends, less the parts that differ from run to run or that the
// standard leaves free: the scene, and the wording of errors.
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";

/** Bytes are held in strings here, with one character for each byte. */
export const PREAMBLE = "\xfaz*1\n";

const TIMEOUT_MS = 4000;
const MAX_RECEIVED = 40_000_000;
/** Matches the start of a scene message, in text or in the literal form of a frame. */
const SCENE = /^(0 0 |\0.)(object|mesh|hud|camera|light|sound|sky|fog|texture)/s;
const ERROR_TAG = 8;
const FIRST_SCENE_TAG = 16;

export class ProbeClient {
  received = "";
  /** @type {"open" | "closed" | "reset"} */
  state = "open";
  isLate = false;

  /** @param {number} port */
  constructor(port) {
    this.socket = connect({ host: "127.0.0.1", port, allowHalfOpen: true, noDelay: true }).setEncoding("latin1");
    this.socket.on("data", (bytes) => {
      this.received += bytes;
      if (this.received.length > MAX_RECEIVED) this.socket.destroy(new Error("the server sends too much"));
    });
    this.socket.on("end", () => {
      this.state = "closed";
    });
    this.socket.on("error", () => {
      this.state = "reset";
    });
  }

  /** @param {string} bytes */
  send(bytes) {
    this.socket.write(bytes, "latin1");
    return this;
  }

  /**
   * Waits until the server has sent this text or has closed. With no text, it waits for the close.
   *
   * @param {string} [text]
   */
  async until(text) {
    const deadline = performance.now() + TIMEOUT_MS;
    while (this.state === "open" && !(text !== undefined && this.received.includes(text))) {
      this.isLate ||= performance.now() > deadline;
      if (this.isLate) return;
      await setTimeout(1);
    }
  }

  /** Closes the sending side, and waits for the server's close. */
  async finish() {
    this.socket.end();
    await this.until();
  }

  /** Returns the messages that came, and then how the connection ended. */
  transcript() {
    const messages = this.received.startsWith(PREAMBLE) ? frames(this.received) : textMessages(this.received);
    return [...messages, this.isLate ? "(timeout)" : `(${this.state})`];
  }
}

/** An error's text should give the place of the fault (TEXT-19, BIN-14), so that part is kept. */
const placeIn = (/** @type {string} */ explanation) => /(line|offset) -?\d+/.exec(explanation)?.[0] ?? "";

/** @param {string} bytes */
function textMessages(bytes) {
  return bytes
    .split(/(?<=\n\n)/)
    .filter((message) => !SCENE.test(message))
    .map((message) => message.replace(/^(0 0 error ss\n.*\n)(.+)/, (_, head, text) => head + placeIn(text)));
}

/** @param {string} bytes */
function frames(bytes) {
  const found = [];
  for (let start = PREAMBLE.length; start < bytes.length; ) {
    let length = 0;
    let at = start;
    for (let isLast = false; !isLast; at++) {
      length += (bytes.charCodeAt(at) & 0x7f) * 128 ** (at - start);
      isLast = !(bytes.charCodeAt(at) >= 0x80);
    }
    const body = bytes.slice(at, at + length);
    const tag = body.charCodeAt(0);
    if (tag === ERROR_TAG) found.push(body.slice(0, 2 + body.charCodeAt(1)) + placeIn(body));
    else if (tag < FIRST_SCENE_TAG && !SCENE.test(body)) found.push(bytes.slice(start, at + length));
    start = at + length;
  }
  return found;
}
