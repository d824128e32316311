// Packs changes into the state messages of spec/state.md, and splits what is too large for one message.
import { direct, type Message } from "../../../protocol/message.ts";
import type { Splice } from "../splices.ts";
import type { Baseline } from "./baseline.ts";
import { maxTextBytes, ValueList } from "./value-list.ts";

/**
 * The size limit for one message of a patch, measured as text. What does not fit goes into another message. A single
 * large value with its key can exceed the limit, but stays below 65,536 bytes.
 */
export const PIECE_BYTES = 60_000;
/** The most bytes that a node's id takes as text. */
export const ID_BYTES = 13;
/**
 * The most field names in a `FieldGroup`. An object with more fields is probably a dictionary whose keys no other
 * object shares, so it is not put in a group.
 */
const MAX_NAMES = 32;
/** The signature of a `ValueList`, with which several messages end. */
const VALUES = "s[*i[*f[*d[*s";

/** Collects objects in which the same fields have changed, so that one message names those fields only once. */
export class FieldGroup {
  readonly names: readonly string[];
  /**
   * 0 if the group holds values. Otherwise the group holds the changes of `field.precision` numbers, counted in steps,
   * and this is the number of steps in one unit.
   */
  readonly scale: number;
  values = new ValueList();
  differences: number[] = [];
  private gaps: number[] = [];
  private lastId = 0;
  private bytes = 0;
  /** The bytes that a message has left for ids and values, after the field names. */
  private readonly capacity: number;
  private readonly messages: Message[];

  constructor(names: readonly string[], scale: number, pieceBytes: number, messages: Message[]) {
    this.names = names;
    this.scale = scale;
    this.capacity = pieceBytes - names.reduce((sum, name) => sum + maxTextBytes(name), 0);
    this.messages = messages;
  }

  /** Starts the next object, whose values will take at most `bytes`. Flushes first if they would not fit. */
  begin(id: number, bytes: number): void {
    if (this.bytes + bytes + ID_BYTES > this.capacity) this.flush();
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
    this.gaps = [];
    this.values = new ValueList();
    this.differences = [];
    this.lastId = 0;
    this.bytes = 0;
  }
}

/** Builds the messages of one patch or snapshot. The caller adds the `stateEnd`. */
export class PatchWriter {
  private readonly messages: Message[] = [];
  private readonly groups = new Map<string, FieldGroup>();
  private readonly pieceBytes: number;
  /**
   * The group that was last used for values, and the one for differences. The next object usually belongs there too.
   */
  private lastGroups: [FieldGroup | undefined, FieldGroup | undefined] = [undefined, undefined];

  constructor(pieceBytes: number) {
    this.pieceBytes = pieceBytes;
  }

  /** Writes `stateNew` for new nodes. Overlays are skipped, because the clients already have their nodes. */
  create(baselines: readonly Baseline[]): void {
    this.inPieces(
      baselines.filter(({ isOverlay }) => !isOverlay),
      (piece, gaps) => {
        const kinds = piece.map(({ node }) => node.kind).join("");
        return direct("stateNew", "[*is", [gaps, /^(.)\1*$/.test(kinds) ? (kinds[0] as string) : kinds]);
      },
    );
  }

  /** Writes all entries of a node that the clients do not have yet. */
  fill(baseline: Baseline): void {
    const { id, node } = baseline;
    if (node.kind === "a") {
      this.splice(id, { index: 0, count: 0, added: baseline.list as unknown[] });
      return;
    }
    const entries = [...baseline.entries()];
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

  /** Writes fields of an object. They join a group, unless there are too many or they are too large. */
  fields(id: number, names: readonly string[], values: readonly unknown[], count = names.length): void {
    if (count === 0) return;
    let bytes = 0;
    for (let at = 0; at < count; at++) bytes += maxTextBytes(values[at]) + 6 * (names[at] as string).length;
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

  /** Returns the group for the first `count` of the names, and makes it on first use. */
  group(names: readonly string[], count: number, scale: number): FieldGroup {
    const last = this.lastGroups[scale === 0 ? 0 : 1];
    let isSame = last !== undefined && last.scale === scale && last.names.length === count;
    for (let at = 0; isSame && at < count; at++) isSame = last?.names[at] === names[at];
    if (isSame) return last as FieldGroup;
    const own = names.slice(0, count);
    const key = JSON.stringify([scale, own]);
    const group = this.groups.get(key) ?? new FieldGroup(own, scale, this.pieceBytes, this.messages);
    this.groups.set(key, group);
    this.lastGroups[scale === 0 ? 0 : 1] = group;
    return group;
  }

  /**
   * Writes keys, members or entries. `width` is 2 for pairs of key and value, which are never split, and otherwise 1.
   */
  list(name: "stateEntries" | "stateDelete", id: number, values: readonly unknown[], width: number): void {
    for (const [piece] of this.split(values, width))
      this.messages.push(direct(name, `i${VALUES}`, [id, ...piece.items()]));
  }

  splice(id: number, { index, count, added }: Splice): void {
    const pieces = added.length === 0 && count > 0 ? [[new ValueList(), 0] as const] : this.split(added, 1);
    for (const [piece, start] of pieces) {
      this.messages.push(
        direct("stateSplice", `iii${VALUES}`, [id, index + start, start === 0 ? count : 0, ...piece.items()]),
      );
    }
  }

  /** Flushes the groups, writes `stateDrop` for the dropped nodes, and returns all messages. */
  finish(dropped: readonly Baseline[] = []): Message[] {
    for (const group of this.groups.values()) group.flush();
    this.inPieces(dropped, (_piece, gaps) => direct("stateDrop", "[*i", [gaps]));
    return this.messages;
  }

  /** Writes a list of node ids in as many messages as it needs. `make` gets the differences between the sorted ids. */
  private inPieces(baselines: readonly Baseline[], make: (piece: Baseline[], gaps: number[]) => Message): void {
    const sorted = baselines.toSorted((one, other) => Math.abs(one.id) - Math.abs(other.id));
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

  /** Splits values into lists that each fit in a message. Each list comes with the index of its first value. */
  private split(values: readonly unknown[], width: number): (readonly [ValueList, number])[] {
    const pieces: [ValueList, number][] = [];
    let bytes = Number.POSITIVE_INFINITY;
    for (let at = 0; at < values.length; at += width) {
      const size = maxTextBytes(values[at]) + (width === 2 ? maxTextBytes(values[at + 1]) : 0);
      if (bytes + size > this.pieceBytes) {
        pieces.push([new ValueList(), at]);
        bytes = 0;
      }
      bytes += size;
      for (let part = at; part < at + width; part++) pieces.at(-1)?.[0].add(values[part]);
    }
    return pieces;
  }
}
