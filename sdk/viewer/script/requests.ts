// Checks what a script asks for. Each throws an error that says why it may not.
import { toUtf8 } from "../../../protocol/bytes.ts";
import { createReader } from "../../../protocol/codec.ts";
import { requireLayout } from "../../../protocol/layout.ts";
import type { Message, Value } from "../../../protocol/message.ts";
import { coreVocabulary, withDefaults } from "../../../protocol/vocabulary.ts";
import { excerpt, WireError } from "../../../protocol/wire-error.ts";

/** A fetch would tell a stranger whatever the script put into its URL. */
const MODEL_MESSAGES = ["objectDef", "meshVRML", "meshAC3D", "load3DS"];
/** These name no further files, so their own bytes are safe. */
const SINGLE_FILE_MESSAGES = ["textureSet", "soundDef"];

function read(name: unknown, signature: unknown, values: unknown): Message {
  const [decoded] = createReader("json").push(toUtf8(`${JSON.stringify({ name, signature, values })}\n`));
  if (decoded instanceof WireError) throw new Error(decoded.message.replace(/^line \d+: /, ""));
  return decoded as Message;
}

export function readEmitted(name: unknown, values: unknown): Message {
  const entry = coreVocabulary.get(name as string);
  const isDrawn = entry?.direction === "server" && (entry.key !== null || entry.name.startsWith("sound"));
  if (!isDrawn || entry.key?.family === "channel")
    throw new Error(`emit takes a scene message, and not ${excerpt(String(name))}`);
  const max = requireLayout(entry.name, entry.signature as string).items.length;
  const min = max - entry.defaults.length;
  if (Array.isArray(values) && (values.length < min || values.length > max)) {
    const count = min === max ? max : `${min} to ${max}`;
    throw new Error(
      `${entry.name} takes ${count} values (${entry.signature}, where an array is one), and has got ${values.length}`,
    );
  }
  const message = read(name, entry.signature, Array.isArray(values) ? withDefaults(values as Value[], entry) : values);
  const isInline = message.values.some((value) => typeof value === "string" && value.startsWith("data:"));
  if (MODEL_MESSAGES.includes(entry.name)) throw new Error(`it has no network, so it cannot emit ${entry.name}`);
  if (SINGLE_FILE_MESSAGES.includes(entry.name) && !isInline)
    throw new Error(`it has no network, so ${entry.name} needs a data: URL`);
  return message;
}

export function readSent(name: unknown, signature: unknown, values: unknown): Message {
  const message = read(name, signature, values);
  if (coreVocabulary.has(message.name) && !(name === "chatMSG" && signature === "si"))
    throw new Error(`send takes a game's own message, and not ${message.name}`);
  return message;
}
