// Packs changes into the state messages of spec/state.md, and splits what is too large for one message.
import { direct, type Message } from "../../../protocol/message.ts";
import type { Splice } from "../splices.ts";
import type { Baseline } from "./baseline.ts";
import { ENTRIES, FIELDS, maxTextBytes, SPLICE, ValueList, type ValueMessage } from "./value-list.ts";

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
/** A patch with at most this many groups finds one by comparing names. A larger one uses a Map. */
const FEW_GROUPS = 8;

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
    this.capacity = pieceBytes;
    for (const name of names) this.capacity -= maxTextBytes(name);
    this.messages = messages;
  }

  /** Tells whether this is the group for the first `count` of the names. */
  isFor(names: readonly string[], count: number, scale: number): boolean {
    let isSame = this.scale === scale && this.names.length === count;
    for (let at = 0; isSame && at < count; at++) isSame = this.names[at] === names[at];
    return isSame;
  }

  /** Starts the next object, whose values will take at most `bytes`. Starts a new message if they would not fit. */
  begin(id: number, bytes: number): void {
    if (this.bytes + bytes + ID_BYTES > this.capacity) this.restart();
    this.bytes += bytes + ID_BYTES;
    this.gaps.push(id - this.lastId);
    this.lastId = id;
  }

  /** Writes the message for the objects so far. */
  end(): void {
    const { gaps, names, scale } = this;
    if (gaps.length === 0) return;
    this.messages.push(
      scale === 0
        ? this.values.toMessage(FIELDS, [gaps, names], names.length)
        : direct("stateSteps", "[*i[*sd[*i", [gaps, names, scale, this.differences]),
    );
  }

  private restart(): void {
    this.end();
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
  private readonly groups: FieldGroup[] = [];
  /** The groups after the first few, by their scale and names. */
  private laterGroups: Map<string, FieldGroup> | undefined;
  private readonly pieceBytes: number;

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
        ENTRIES,
        id,
        entries.map(([, member]) => member),
        1,
      );
    else if (node.kind === "m") this.list(ENTRIES, id, entries.flat(), 2);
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
        ENTRIES,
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
    const { groups } = this;
    for (let at = Math.min(groups.length, FEW_GROUPS) - 1; at >= 0; at--)
      if ((groups[at] as FieldGroup).isFor(names, count, scale)) return groups[at] as FieldGroup;
    const own = names.slice(0, count);
    if (groups.length < FEW_GROUPS) return this.addGroup(own, scale);
    const key = JSON.stringify([scale, own]);
    this.laterGroups ??= new Map();
    const group = this.laterGroups.get(key) ?? this.addGroup(own, scale);
    this.laterGroups.set(key, group);
    return group;
  }

  /**
   * Writes keys, members or entries. `width` is 2 for pairs of key and value, which are never split, and otherwise 1.
   */
  list(kind: ValueMessage, id: number, values: readonly unknown[], width: number): void {
    for (let start = 0; start < values.length; ) {
      const piece = new ValueList();
      start = this.fillPiece(piece, values, start, width);
      this.messages.push(piece.toMessage(kind, [id]));
    }
  }

  splice(id: number, { index, count, added }: Splice): void {
    if (count + added.length === 0) return;
    let start = 0;
    do {
      const piece = new ValueList();
      const items = [id, index + start, start === 0 ? count : 0];
      start = this.fillPiece(piece, added, start, 1);
      this.messages.push(piece.toMessage(SPLICE, items));
    } while (start < added.length);
  }

  /** Ends the groups, writes `stateDrop` for the dropped nodes, and returns all messages. */
  finish(dropped: readonly Baseline[] = []): Message[] {
    for (const group of this.groups) group.end();
    if (dropped.length > 0) this.inPieces(dropped, (_piece, gaps) => direct("stateDrop", "[*i", [gaps]));
    return this.messages;
  }

  private addGroup(names: readonly string[], scale: number): FieldGroup {
    const group = new FieldGroup(names, scale, this.pieceBytes, this.messages);
    this.groups.push(group);
    return group;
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

  /** Adds as many values from `start` on as fit in a message, but at least `width`. Returns the index after the last. */
  private fillPiece(piece: ValueList, values: readonly unknown[], start: number, width: number): number {
    let at = start;
    for (let bytes = 0; at < values.length; at += width) {
      bytes += maxTextBytes(values[at]) + (width === 2 ? maxTextBytes(values[at + 1]) : 0);
      if (bytes > this.pieceBytes && at > start) break;
      piece.add(values[at]);
      if (width === 2) piece.add(values[at + 1]);
    }
    return at;
  }
}
