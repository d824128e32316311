// Validates the messages that a script emits or sends. A script is untrusted, and a thrown error stops it.
import { toUtf8 } from "../../../protocol/bytes.ts";
import { createReader } from "../../../protocol/codec.ts";
import { requireLayout } from "../../../protocol/layout.ts";
import type { Message, Value } from "../../../protocol/message.ts";
import { coreVocabulary, withDefaults } from "../../../protocol/vocabulary.ts";
import { excerpt, WireError } from "../../../protocol/wire-error.ts";

/**
 * The messages that load a model. They are forbidden, because fetching a URL lets a script leak data, and even a model
 * in a data URL can refer to further files.
 */
const MODEL_MESSAGES = ["objectDef", "meshVRML", "meshAC3D", "load3DS"];
/** The messages whose file cannot refer to further files. They are allowed with a data URL. */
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
      `${entry.name} takes ${count} values (${entry.signature}, where an array is one), but got ${values.length}`,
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
