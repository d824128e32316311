import { direct, type Message } from "../../../protocol/message.ts";
import type { Splice } from "../splices.ts";
import type { Baseline } from "./baseline.ts";
import { ValueList, weighOnWire } from "./value-list.ts";

/** Bytes of text that one message may reach. A single value, with its key, can take it to just below 65,536. */
export const PIECE_BYTES = 60_000;
export const ID_BYTES = 13;
/** An object with more fields is likely a dictionary, whose keys no other object shares. */
const MAX_NAMES = 32;
const VALUES = "s[*i[*f[*d[*s";

/** Objects whose same fields have changed. */
export class Group {
  readonly names: readonly string[];
  /** 0 for values, and otherwise that of the differences. */
  readonly scale: number;
  values = new ValueList();
  differences: number[] = [];
  private gaps: number[] = [];
  private lastId = 0;
  private bytes = 0;
  private readonly room: number;
  private readonly messages: Message[];

  constructor(names: readonly string[], scale: number, pieceBytes: number, messages: Message[]) {
    this.names = names;
    this.scale = scale;
    this.room = pieceBytes - names.reduce((sum, name) => sum + weighOnWire(name), 0);
    this.messages = messages;
  }

  /** Starts an object whose values will take this many bytes. */
  begin(id: number, bytes: number): void {
    if (this.bytes + bytes + ID_BYTES > this.room) this.flush();
    this.bytes += bytes + ID_BYTES;
    this.gaps.push(id - this.lastId);
    this.lastId = id;
  }

  flush(): void {
    const { gaps, names, scale } = this;
    if (gaps.length === 0) return;
    this.messages.push(
      scale === 0
        ? direct("stateFields", `[*i[*s${VALUES}`, [gaps, names, ...this.values.items(names.length)])
        : direct("stateSteps", "[*i[*sd[*i", [gaps, names, scale, this.differences]),
    );
    [this.gaps, this.values, this.differences, this.lastId, this.bytes] = [[], new ValueList(), [], 0, 0];
  }
}

/** Turns changes into the messages of a patch, but for its `stateEnd`. */
export class PatchWriter {
  private readonly messages: Message[] = [];
  private readonly groups = new Map<string, Group>();
  private readonly pieceBytes: number;
  /** The last group for values, and for differences. The next object most likely belongs there too. */
  private lastGroups: [Group | undefined, Group | undefined] = [undefined, undefined];

  constructor(pieceBytes: number) {
    this.pieceBytes = pieceBytes;
  }

  /** Tells of new nodes, and of all that they hold. An overlay exists already. */
  create(copies: readonly Baseline[]): void {
    this.inPieces(
      copies.filter(({ isOverlay }) => !isOverlay),
      (piece, gaps) => {
        const kinds = piece.map(({ node }) => node.kind).join("");
        return direct("stateNew", "[*is", [gaps, /^(.)\1*$/.test(kinds) ? (kinds[0] as string) : kinds]);
      },
    );
  }

  fill(copy: Baseline): void {
    const { id, node } = copy;
    if (node.kind === "a") {
      this.splice(id, { index: 0, count: 0, added: copy.list as unknown[] });
      return;
    }
    const entries = [...copy.entries()];
    if (node.kind === "s")
      this.list(
        "stateEntries",
        id,
        entries.map(([, member]) => member),
        1,
      );
    else if (node.kind === "m") this.list("stateEntries", id, entries.flat(), 2);
    else
      this.fields(
        id,
        entries.map(([name]) => name as string),
        entries.map(([, value]) => value),
      );
  }

  fields(id: number, names: readonly string[], values: readonly unknown[], count = names.length): void {
    if (count === 0) return;
    let bytes = 0;
    for (let at = 0; at < count; at++) bytes += weighOnWire(values[at]) + 6 * (names[at] as string).length;
    if (count > MAX_NAMES || bytes > PIECE_BYTES - 500) {
      this.list(
        "stateEntries",
        id,
        names.slice(0, count).flatMap((name, at) => [name, values[at]]),
        2,
      );
      return;
    }
    const group = this.group(names, count, 0);
    group.begin(id, bytes);
    for (let at = 0; at < count; at++) group.values.add(values[at]);
  }

  /** For the first `count` of the names. */
  group(names: readonly string[], count: number, scale: number): Group {
    const last = this.lastGroups[scale === 0 ? 0 : 1];
    let isSame = last !== undefined && last.scale === scale && last.names.length === count;
    for (let at = 0; isSame && at < count; at++) isSame = last?.names[at] === names[at];
    if (isSame) return last as Group;
    const own = names.slice(0, count);
    const key = JSON.stringify([scale, own]);
    const group = this.groups.get(key) ?? new Group(own, scale, this.pieceBytes, this.messages);
    this.groups.set(key, group);
    this.lastGroups[scale === 0 ? 0 : 1] = group;
    return group;
  }

  /** `width` values belong together. */
  list(name: "stateEntries" | "stateDelete", id: number, values: readonly unknown[], width: number): void {
    for (const [piece] of this.cut(values, width))
      this.messages.push(direct(name, `i${VALUES}`, [id, ...piece.items()]));
  }

  splice(id: number, { index, count, added }: Splice): void {
    const pieces = added.length === 0 && count > 0 ? [[new ValueList(), 0] as const] : this.cut(added, 1);
    for (const [piece, start] of pieces) {
      this.messages.push(
        direct("stateSplice", `iii${VALUES}`, [id, index + start, start === 0 ? count : 0, ...piece.items()]),
      );
    }
  }

  finish(dropped: readonly Baseline[] = []): Message[] {
    for (const group of this.groups.values()) group.flush();
    this.inPieces(dropped, (_piece, gaps) => direct("stateDrop", "[*i", [gaps]));
    return this.messages;
  }

  private inPieces(copies: readonly Baseline[], make: (piece: Baseline[], gaps: number[]) => Message): void {
    const sorted = copies.toSorted((one, other) => Math.abs(one.id) - Math.abs(other.id));
    const length = Math.ceil(this.pieceBytes / ID_BYTES);
    for (let at = 0; at < sorted.length; at += length) {
      const piece = sorted.slice(at, at + length);
      this.messages.push(
        make(
          piece,
          piece.map(({ id }, index) => id - (piece[index - 1]?.id ?? 0)),
        ),
      );
    }
  }

  /** Each piece comes with the index of its first value. */
  private cut(values: readonly unknown[], width: number): (readonly [ValueList, number])[] {
    const pieces: [ValueList, number][] = [];
    let bytes = Number.POSITIVE_INFINITY;
    for (let at = 0; at < values.length; at += width) {
      const weight = weighOnWire(values[at]) + (width === 2 ? weighOnWire(values[at + 1]) : 0);
      if (bytes + weight > this.pieceBytes) {
        pieces.push([new ValueList(), at]);
        bytes = 0;
      }
      bytes += weight;
      for (let part = at; part < at + width; part++) pieces.at(-1)?.[0].add(values[part]);
    }
    return pieces;
  }
}
