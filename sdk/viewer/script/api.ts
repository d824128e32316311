/**
 * The API of client scripts, and all that a script can reach. A viewer provides this module inside the script's
 * sandbox. The package exports it only for its types.
 *
 * The viewer checks a script's requests after each turn. A bad request, such as an unknown control, does not throw: it
 * stops the script and shows the reason to the player.
 *
 * @example
 * ```js
 * import { emit, onFrame } from "zstar/script";
 *
 * emit("meshShape", 1, "box", [1, 1, 1]);
 * let time = 0;
 * onFrame((seconds) => {
 *   time += seconds;
 *   emit("object", 1, 1, [Math.sin(time), 0, -5]);
 * });
 * ```
 *
 * @module zstar/script
 */

import type { CoreMessages } from "../../../protocol/catalogue-data.ts";
import { checkFinite, checkListener, describe, listen, request } from "./sandbox-runtime.ts";

/** A message's value in its JSON form. A 64-bit integer (`l`) is a string of digits, and bytes (`b`) are base64. */
export type ScriptValue = number | string | readonly (number | string)[];

/** A message from the server. */
export interface ScriptMessage {
  /** The message's name, such as `chatMSG`. */
  readonly name: string;
  /** The types of the values, such as `si`. */
  readonly signature: string;
  /** One value for each item of the signature. */
  readonly values: readonly ScriptValue[];
}

/** The viewpoint of a walking player. */
export interface ScriptEye {
  /** The position of the eyes, in metres. */
  readonly position: readonly [number, number, number];
  /** The rotation about the y axis, in degrees. */
  readonly heading: number;
  /** The rotation about the x axis, in degrees. A positive pitch looks up. */
  readonly pitch: number;
}

/** The query of the script's URL: `fire.js?x=2` has `{ x: "2" }`. */
export const parameters: Record<string, string | undefined> = {};

/**
 * Applies a scene message to the script's own scene, which is drawn with the server's and has ids of its own.
 *
 * @throws A `TypeError` with the code `invalid-argument` if a number is NaN or infinite.
 *
 * @example
 * ```js
 * emit("meshShape", 1, "sphere", [1, 1, 1]);
 * emit("object", 1, 1, [0, 0, -5]);
 * ```
 */
export function emit<Name extends keyof CoreMessages>(name: Name, ...values: CoreMessages[Name]["inputs"]): void {
  request("emit", name, checkFinite(values));
}

/**
 * Sends the server one of the game's own messages.
 *
 * @throws A `TypeError` with the code `invalid-argument` if a number is NaN or infinite.
 *
 * @example
 * ```js
 * send("dice.roll", "si", "mine", 6);
 * ```
 */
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

/**
 * Listens for one kind of message from the server, and returns a function that stops listening. A listener that is
 * added while the script loads is first called for the messages of the current scene.
 *
 * @throws A `TypeError` with the code `invalid-argument` if `listener` is not a function.
 *
 * @example
 * ```js
 * on("chatMSG", (text) => print("heard:", text));
 * ```
 */
export function on<Values extends unknown[] = ScriptValue[]>(
  name: string,
  listener: (...values: Values) => unknown,
): () => void {
  checkListener(listener);
  return listen(`message ${name}`, (message: ScriptMessage) => listener(...(message.values as Values)));
}

/**
 * Listens for every message from the server, and returns a function that stops listening.
 *
 * @throws A `TypeError` with the code `invalid-argument` if `listener` is not a function.
 */
export function onMessage(listener: (message: ScriptMessage) => unknown): () => void {
  return listen("message", listener);
}

/**
 * Listens for the player's use of a control, and returns a function that stops listening. The controls are the
 * server's, or the script's own after {@link takeOver}.
 *
 * @throws A `TypeError` with the code `invalid-argument` if `listener` is not a function.
 */
export function onControl(listener: (name: string, value: number) => unknown): () => void {
  return listen("control", listener);
}

/**
 * Listens for frames, and returns a function that stops listening. The listener gets the seconds since the last frame,
 * at most 0.25, and the player's eye, or null if the player has no body.
 *
 * @throws A `TypeError` with the code `invalid-argument` if `listener` is not a function.
 */
export function onFrame(listener: (seconds: number, eye: ScriptEye | null) => unknown): () => void {
  return listen("frame", listener);
}

/** Shows the script's scene in place of the server's, with its own camera, sky and controls, until the script ends. */
export function takeOver(): void {
  request("takeOver");
}

/** Ends the script, and removes what it has drawn. Any request after this call is ignored. */
export function exit(): void {
  request("exit");
}
