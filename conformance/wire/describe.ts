// One-line descriptions of messages, packets and bytes for reports. They are safe to print, whatever the subject sent.
import { isUtf8 } from "node:buffer";
import { spellFloat } from "./floats.ts";
import { itemsOf } from "./grammar.ts";
import type { Encoding, Message, Value } from "./message.ts";
import type { Packet } from "./packet.ts";

const SHOWN_CHARACTERS = 160;
const SHOWN_VALUES = 12;
const SHOWN_BYTES = 48;

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function quote(text: string): string {
  const escaped = JSON.stringify(text.slice(0, SHOWN_CHARACTERS)).replace(/(?! )[\p{C}\p{Z}]/gu, (found) =>
    found.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
  return text.length > SHOWN_CHARACTERS ? `${escaped}... (${count(text.length, "character")})` : escaped;
}

export function describeBytes(bytes: Uint8Array, encoding: Encoding): string {
  if (encoding === "binary") {
    const pairs = Array.from(bytes.subarray(0, SHOWN_BYTES), (byte) => byte.toString(16).padStart(2, "0"));
    return pairs.join(" ") + (bytes.length > SHOWN_BYTES ? ` ... (${count(bytes.length, "byte")})` : "");
  }
  if (isUtf8(bytes)) return quote(Buffer.from(bytes).toString());
  return quote(Buffer.from(bytes).toString("latin1"))
    .replace(/[\x80-\xff]/g, (byte) => `\\u00${byte.charCodeAt(0).toString(16)}`)
    .replace(/\\\\|\\u00(..)/g, (found, digits) => (digits === undefined ? found : `\\x${digits}`));
}

export function describe({ address, port, name, signature, values }: Message): string {
  const pair = address === 0 && port === 0 ? [] : [address, port];
  const shown = itemsOf(signature)
    .slice(0, SHOWN_VALUES)
    .map(({ scalar }, index) => describeValue(values[index] as Value, scalar));
  const rest = values.length > SHOWN_VALUES ? ["..."] : [];
  return [...pair, name, signature, ...shown, ...rest].join(" ").trimEnd();
}

export function describeAll(messages: readonly Message[]): string {
  const rest = messages.length > SHOWN_VALUES ? [`${messages.length - SHOWN_VALUES} more`] : [];
  return [...messages.slice(0, SHOWN_VALUES).map(describe), ...rest].join(", then ") || "nothing";
}

function describeValue(value: Value, scalar: string): string {
  if (typeof value === "string") return quote(value);
  if (value instanceof Uint8Array) return `<${describeBytes(value, "binary")}>`;
  if (typeof value !== "object") return "fd".includes(scalar) ? spellFloat(value as number, scalar) : String(value);
  const rest = value.length > SHOWN_VALUES ? [`... (${count(value.length, "value")})`] : [];
  return `[${[...value.slice(0, SHOWN_VALUES).map((one) => describeValue(one, scalar)), ...rest].join(", ")}]`;
}

export function describePacket(packet: Packet): string {
  if (packet.kind === "stop") return "stop";
  if (packet.kind !== "data") return `${packet.kind} with the cookie ${packet.cookie}`;
  const { number, ack, mask, received, limit } = packet;
  const chunks = packet.chunks.map(({ kind, offset, bytes }) => `, ${kind} ${offset}+${bytes.length}`);
  return `data ${number} (ack ${ack}, mask ${mask.toString(16)}, received ${received}, limit ${limit}${chunks.join("")})`;
}

export function describePackets(packets: readonly Packet[]): string {
  const rest = packets.length > 3 ? [`${packets.length - 3} more`] : [];
  return [...packets.slice(0, 3).map(describePacket), ...rest].join(", then ") || "no packet";
}
