// The states of a MessageStream, as data. A stream runs four small state machines side by side, because sending,
// receiving and the carrier each end at their own time. The rules of the conversation (greeting, open, closed) are a
// fifth machine, which is in protocol/session.ts.

/** For each state, the events that can happen in it and the state to which each leads. Any other event is a bug. */
export type Transitions<State extends string, Event extends string> = Readonly<
  Record<State, Readonly<Partial<Record<Event, State>>>>
>;

/**
 * The sending side.
 *
 * - `open`: messages can be sent.
 * - `draining`: no new message is accepted, and the backlog is still being written.
 * - `ended`: everything has been written, and the carrier has been told to end.
 */
export type OutputState = "open" | "draining" | "ended";

export const OUTPUT: Transitions<OutputState, "end" | "drained"> = {
  open: { end: "draining" },
  draining: { drained: "ended" },
  ended: {},
};

/**
 * The receiving side.
 *
 * - `open`: more bytes can arrive.
 * - `ending`: the peer will send no more, and the bytes that have arrived are still being handled.
 * - `overflowed`: like `ending`, but the carrier has refused a message for its size, so the stream will fail at the
 *   end.
 * - `finished`: all input has been handled, and the session has been told so.
 *
 * A carrier can report several ends, such as the peer's half-close and then the close. The first one counts.
 */
export type InputState = "open" | "ending" | "overflowed" | "finished";

export const INPUT: Transitions<InputState, "end" | "too-large" | "exhausted"> = {
  open: { end: "ending", "too-large": "overflowed" },
  ending: { end: "ending", "too-large": "ending", exhausted: "finished" },
  overflowed: { end: "overflowed", "too-large": "overflowed", exhausted: "finished" },
  finished: { end: "finished", "too-large": "finished" },
};

/** Flow control of the receiving side. The carrier is `paused` while too many unread bytes wait. */
export type FlowState = "flowing" | "paused";

export const FLOW: Transitions<FlowState, "pause" | "resume"> = {
  flowing: { pause: "paused" },
  paused: { resume: "flowing" },
};

/**
 * The carrier under the stream.
 *
 * - `connected`: the carrier exists.
 * - `aborting`: the peer has not closed its side in time, so the carrier is being destroyed.
 * - `closed`: the carrier is gone.
 * - `aborted`: the carrier is gone, and the time for closing ran out. The peer may lack the last messages.
 *
 * A carrier that has been handed to another node can report its close more than once.
 */
export type CarrierState = "connected" | "aborting" | "closed" | "aborted";

export const CARRIER: Transitions<CarrierState, "timeout" | "close"> = {
  connected: { timeout: "aborting", close: "closed" },
  aborting: { timeout: "aborting", close: "aborted" },
  closed: { timeout: "aborted", close: "closed" },
  aborted: { timeout: "aborted", close: "aborted" },
};

/**
 * Looks up the state that follows an event.
 *
 * @throws An error if the table does not allow the event in that state, which is a bug in zstar.
 */
export function nextState<State extends string, Event extends string>(
  table: Transitions<State, Event>,
  state: State,
  event: NoInfer<Event>,
): State {
  const next = table[state][event];
  if (next === undefined) throw new Error(`a stream cannot take the event "${event}" in the state "${state}"`);
  return next;
}
