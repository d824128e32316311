// Makes and reads the three messages of a call (spec/calls.md). Nothing here needs a room or a player.

import { invalidData } from "../../protocol/errors.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { truncate } from "../../protocol/truncate.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import { readJson, writeJson } from "./call-json.ts";
import { isThenable } from "./guard.ts";
import { isRefusal, Refusal } from "./refusal.ts";
import { type StandardSchema, type Validation, validateJson } from "./standard-schema.ts";

/** The option of `olleh` with which a server says that it answers calls (CALL-1). */
export const CALLS_OPTION: [name: string, value: string] = ["calls", "1"];

/** How many of one player's calls can be running at once. */
export const MAX_OPEN_CALLS = 1024;

/** A refusal's text is cut to this length, so that it fits into a message that every client takes. */
const MAX_TEXT_LENGTH = 4096;

/** The values of a `call` message that a session has checked. */
export type CallValues = readonly [id: number, name: string, input: string];

/** Whether a server's greeting says that it answers calls. */
export function offersCalls({ options }: Greeting): boolean {
  return options.get(CALLS_OPTION[0]) === CALLS_OPTION[1];
}

/**
 * Parses a call's input within the limits, and returns what the schema makes of it. It returns a promise only if the
 * schema is async. Throws, or rejects with, a `Refusal` with the code `invalid-input`.
 */
export function readInput<Output = unknown>(
  json: string,
  schema?: StandardSchema<unknown, Output>,
): Output | Promise<Output> {
  const value = valueOrRefusal(readJson(json, "the input"));
  if (schema === undefined) return value as Output;
  const validation = validateJson(schema, value);
  return isThenable(validation) ? validation.then(valueOrRefusal) : valueOrRefusal(validation);
}

/** Makes the `result` of a call. Throws a `TypeError` with the code `invalid-data` for a value that is not JSON. */
export function resultMessage(id: number, value: unknown): Message {
  return direct("result", "is", [id, writeJson(value, "result", invalidData)]);
}

/**
 * Makes the `refusal` of a call that has thrown. Only a `Refusal` is shown to the caller. Any other error can hold
 * secrets, so the caller learns nothing of it, and the server should log it.
 */
export function refusalMessage(id: number, error: unknown): Message {
  const { code, message } = isRefusal(error) ? error : { code: "internal", message: "the server failed to answer" };
  return direct("refusal", "iss", [id, code.toWellFormed(), cut(message)]);
}

/** Makes the `error` that tells a player of a `Refusal` outside any call. */
export function notAllowedMessage({ code, message }: Refusal): Message {
  return direct("error", "ss", ["not-allowed", cut(message === code ? code : `${code}: ${message}`)]);
}

/** Makes the refusal of a call whose name the server does not know. */
export function unknownCall(name: string): Refusal {
  return new Refusal("unknown-call", `there is no call ${excerpt(name)}`);
}

/** Makes the refusal of a call that is past `MAX_OPEN_CALLS`. */
export function tooManyCalls(): Refusal {
  return new Refusal("busy", `${MAX_OPEN_CALLS} of your calls have no answer yet`);
}

/** Makes the refusal of a call whose end will never be known. `what` names the thing that has stopped. */
export function interrupted(what: string): Refusal {
  return new Refusal("interrupted", `${what} stopped during the call, which may have had its effects`);
}

function valueOrRefusal<Output>(validation: Validation<Output>): Output {
  if (validation.problem !== undefined) throw new Refusal("invalid-input", validation.problem);
  return validation.value;
}

function cut(text: string): string {
  return truncate(String(text), MAX_TEXT_LENGTH).toWellFormed();
}
