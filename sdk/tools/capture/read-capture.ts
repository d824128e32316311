// Reads a capture file as a stream of events, and paces a replay of them.

import { createReadStream } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { invalidArgument, withCode } from "../../../protocol/errors.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import { type Decoded, faultIn, lineOf } from "../../../protocol/reader.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { MAX_DELAY, systemClock } from "../../core/clock.ts";
import { explainFileFailure } from "../../core/printable.ts";
import { readChunks } from "../convert.ts";
import { CAPTURE_VERSION, type Entry, FAULTY_MARK, MARKS, REDACTED_MARK, readFault } from "./format.ts";

type Mark = Pick<Entry, "connection" | "seconds" | "from">;

/** The factor by which the size limit is raised: as text, a message can be six times as long as it was in binary. */
const TEXT_FACTOR = 6;

/**
 * Yields a capture's events, one at a time. `onFault` gets the faults of the file itself, while a faulty message that
 * was recorded is an event. Throws if the file cannot be read or is not a capture.
 */
export async function* readCapture(
  file: string,
  messageBytes: number,
  onFault: (fault: WireError) => unknown,
): AsyncGenerator<Entry> {
  let events: EventReader | undefined;
  for await (const found of readChunks(bytesOf(file), "text", {
    maxMessageBytes: TEXT_FACTOR * messageBytes,
    numbered: true,
  })) {
    for (const decoded of found) {
      if (events === undefined) {
        checkOpening(file, decoded);
        events = new EventReader();
        continue;
      }
      const read = events.read(decoded);
      if (read instanceof WireError) await onFault(read);
      else if (read !== undefined) yield read;
    }
  }
  if (events === undefined) throw badCapture(`${file} is empty`);
}

/** Joins the messages of a capture with the marks that come before them. */
class EventReader {
  private mark: Mark | undefined;
  private followsRedactedMark = false;

  /** Returns the event that a message completes, or its fault. */
  read(decoded: Decoded): Entry | WireError | undefined {
    const { mark, followsRedactedMark: isRedacted } = this;
    this.followsRedactedMark = false;
    if (decoded instanceof WireError) return this.noteFault(decoded);
    const { address, port, name, signature, values } = decoded;
    const isTraffic = address === 0 && port === 0;
    if (!isTraffic && name !== FAULTY_MARK && name !== REDACTED_MARK) return this.readMark(decoded);
    if (mark === undefined || mark.from === "closed" || (!isTraffic && address !== mark.connection)) {
      return faultIn(decoded, "bad-header", `no valid mark says who sent this ${name}`);
    }
    const event = { ...mark, from: mark.from };
    if (isTraffic) return { ...event, message: direct(name, signature, values), isRedacted };
    this.followsRedactedMark = name === REDACTED_MARK;
    if (this.followsRedactedMark) return undefined;
    const fault = readFault(decoded);
    if (fault !== undefined) return { ...event, fault };
    return faultIn(
      decoded,
      "bad-value",
      `a ${name} mark has a code, an explanation, "text" or "binary", and the bytes`,
    );
  }

  private readMark(message: Message): Entry | WireError | undefined {
    const { address, name, signature, values } = message;
    const from = (["client", "server", "closed"] as const).find((side) => MARKS[side] === name);
    if (from === undefined || address === 0 || signature !== "d") {
      const cause = `a mark is written as "1 0 fromClient d", with fromServer or closed, and traffic has the header "0 0"`;
      return this.noteFault(new WireError("bad-header", cause, { line: lineOf(message) }));
    }
    this.mark = { connection: address, from, seconds: values[0] as number };
    return from === "closed" ? { ...this.mark, from } : undefined;
  }

  /** After a damaged mark the sender is unknown, so the messages that follow must not be credited to the last mark. */
  private noteFault(fault: WireError): WireError {
    const { messageName } = fault;
    if (messageName === undefined || Object.values<string>(MARKS).includes(messageName)) this.mark = undefined;
    return fault;
  }
}

/** Makes the error for a file that is not a capture, or does not hold what was asked for. */
export function badCapture(message: string): Error {
  return withCode("bad-capture", new Error(message));
}

async function* bytesOf(file: string): AsyncGenerator<Uint8Array> {
  try {
    yield* createReadStream(file);
  } catch (cause) {
    throw withCode("file-failed", new Error(`cannot read ${file}: ${explainFileFailure(cause)}`, { cause }));
  }
}

function checkOpening(file: string, first: Decoded): void {
  if (first instanceof WireError || first.name !== "capture" || !first.signature.startsWith("i")) {
    const cause = first instanceof WireError ? first.message : 'it does not start with "0 1 capture"';
    throw badCapture(`${file} is not a capture from \`zstar record\`: ${cause}`);
  }
  if (first.values[0] !== CAPTURE_VERSION) {
    throw badCapture(
      `${file} has the format ${first.values[0]}, and this zstar reads ${CAPTURE_VERSION}; use a newer one`,
    );
  }
}

/** Waits until a time in the capture is due, or until `skip` aborts. */
export type Pace = (seconds: number, skip?: AbortSignal) => Promise<void>;

/**
 * Makes a {@link Pace}. Its first call returns at once, and the times of later calls count from the first call's time.
 * Each call rejects once `signal` has aborted.
 */
export function pacer(speed: number, signal: AbortSignal | undefined): Pace {
  if (typeof speed !== "number" || !(speed > 0)) throw invalidArgument(`the speed must be above 0, but is ${speed}`);
  let origin: { seconds: number; now: number } | undefined;
  return async (seconds, skip = signal) => {
    origin ??= { seconds, now: systemClock.now() };
    const wait = origin.now + (1000 * (seconds - origin.seconds)) / speed - systemClock.now();
    if (wait >= 1) await setTimeout(Math.min(wait, MAX_DELAY), undefined, { signal: skip }).catch(() => {});
    signal?.throwIfAborted();
  };
}
