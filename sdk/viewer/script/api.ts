/**
 * All that a client script can reach. A viewer gives this module to the script in its sandbox; the package has it for the types.
 *
 * @module zstar/script
 */

import type { CoreMessages } from "../../../protocol/catalogue-data.ts";
import { checkFinite, describe, listen, request } from "./sandbox-runtime.ts";

/** A value in the JSON form: an `l` is a string of digits, and a `b` is base64. */
export type ScriptValue = number | string | readonly (number | string)[];

/** A message of the server. */
export interface ScriptMessage {
  /** Such as `chatMSG`. */
  readonly name: string;
  /** Such as `si`. */
  readonly signature: string;
  /** One for each item. */
  readonly values: readonly ScriptValue[];
}

/** Where a player that walks looks from. */
export interface ScriptEye {
  /** In metres. */
  readonly position: readonly [number, number, number];
  /** A y angle in degrees. */
  readonly heading: number;
  /** An x angle in degrees. */
  readonly pitch: number;
}

/** The query of the script's URL: `fire.js?x=2` has `{ x: "2" }`. */
export const parameters: Record<string, string | undefined> = {};

/** Applies a scene message to the script's own scene, which is drawn with the server's and has ids of its own. */
export function emit<Name extends keyof CoreMessages>(name: Name, ...values: CoreMessages[Name]["inputs"]): void {
  request("emit", name, checkFinite(values));
}

/** Sends the server a message of its game, such as `send("dice.roll", "si", "mine", 6)`. */
export function send(name: string, signature = "", ...values: ScriptValue[]): void {
  request("send", name, signature, checkFinite(values));
}

/** Says something in the server's chat, as the player. */
export function chat(text: string, channel = 0): void {
  request("send", "chatMSG", "si", [text, channel]);
}

/** Sets one of the server's controls, as the player. */
export function control(name: string, value: number): void {
  request("control", name, value);
}

/** Shows a line to the player alone, under the script's name. `console.log` does the same. */
export function print(...values: unknown[]): void {
  request("print", values.map(describe).join(" "));
}

/** Listens for one kind of message from the server. A listener that is added while the script loads first hears of the scene. */
export function on<Values extends unknown[] = ScriptValue[]>(
  name: string,
  listener: (...values: Values) => unknown,
): () => void {
  return listen(`message ${name}`, (message: ScriptMessage) => listener(...(message.values as Values)));
}

/** The same for every message. Like the others, it returns a function that stops listening. */
export function onMessage(listener: (message: ScriptMessage) => unknown): () => void {
  return listen("message", listener);
}

/** Listens for the player using a control: the server's, or after {@link takeOver} the script's own. */
export function onControl(listener: (name: string, value: number) => unknown): () => void {
  return listen("control", listener);
}

/** Listens for frames, each with the seconds since the last, which are at most 0.25, and the player's eye if it has a body. */
export function onFrame(listener: (seconds: number, eye: ScriptEye | null) => unknown): () => void {
  return listen("frame", listener);
}

/** Shows the script's scene in place of the server's, with its own camera, sky and controls, until the script ends. */
export function takeOver(): void {
  request("takeOver");
}

/** Ends the script, and removes what it has drawn. What it asks for after this call is ignored. */
export function exit(): void {
  request("exit");
}
