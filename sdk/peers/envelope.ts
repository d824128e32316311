// The format of a datagram between peers. Without a secret, a datagram holds encoded messages. With a secret, it holds
// one `peers.sealed` message, whose values are a nonce and the encrypted messages.
import { createCipheriv, createDecipheriv, randomBytes, scrypt } from "node:crypto";
import { promisify } from "node:util";
import { decode, encode } from "../../protocol/codec.ts";
import { direct, type Message } from "../../protocol/message.ts";

const SEALED = "peers.sealed";
const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const BINARY_MARK = 0xfa;

/**
 * Derives the encryption key. scrypt is slow on purpose: one recorded datagram lets an attacker guess secrets offline.
 */
export function deriveKey(secret: string): Promise<Buffer> {
  return promisify<string, string, number, Buffer>(scrypt)(secret.normalize(), "zstar peers 1", 32);
}

export function pack(messages: readonly Message[], key: Buffer | undefined): Uint8Array {
  const plain = encode("binary", messages);
  if (key === undefined) return plain;
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const sealed = Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  return encode("binary", [direct(SEALED, "bb", [nonce, sealed])]);
}

/**
 * Decrypts and decodes a datagram, and throws if it cannot. The error's message is passed to `onTrouble`, and the word
 * "it" in that message means the sender.
 */
export function unpack(datagram: Uint8Array, key: Buffer | undefined): Message[] {
  const messages = read(datagram);
  const [first] = messages;
  const isSealed = first?.name === SEALED && first.signature === "bb";
  if (key === undefined && !isSealed) return messages;
  if (key === undefined) throw new Error("it has a secret, and this peer has none");
  if (!isSealed) throw new Error("it has no secret, and this peer has one");
  const [nonce, sealed] = first.values as [Uint8Array, Uint8Array];
  try {
    const cipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES }).setAuthTag(
      sealed.subarray(-TAG_BYTES),
    );
    return read(Buffer.concat([cipher.update(sealed.subarray(0, -TAG_BYTES)), cipher.final()]));
  } catch {
    throw new Error("it has another secret");
  }
}

function read(bytes: Uint8Array): Message[] {
  try {
    return decode(bytes[0] === BINARY_MARK ? "binary" : "text", bytes);
  } catch (cause) {
    throw new Error("it sends something other than z* messages", { cause });
  }
}
