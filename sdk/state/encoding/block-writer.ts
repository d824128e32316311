// The hottest path of replication: writes the changed numbers of records for the shared encoder.
import type { Message } from "../../../protocol/message.ts";
import { toSteps } from "../shape.ts";
import { type RecordBlock, rowLength } from "../tracking/record-block.ts";
import { type ColumnGroup, MAX_NUMBERS } from "../tracking/record-layout.ts";
import { FieldBatch } from "./field-batch.ts";

/** The cache of batches is emptied past this size. A record with many fields can change in too many combinations. */
const MAX_BATCHES = 1024;

/**
 * Compares the current and the last sent numbers in each changed `RecordBlock`. Records in which the same fields have
 * changed go into the same `FieldBatch`, and so into the same message.
 */
export class BlockWriter {
  /** Scratch space for the changed numbers of one row. */
  private readonly changed = new Float64Array(MAX_NUMBERS);
  /** The cached batches, by column group and then by a mask with one bit for each changed column. */
  private batches = new Map<ColumnGroup, Map<number, FieldBatch>>();
  private batchCount = 0;
  private pieceBytes = 0;
  private used: FieldBatch[] = [];
  private last: { readonly group: ColumnGroup; readonly mask: number; readonly batch: FieldBatch } | undefined;

  /** Appends the messages for the changes in these blocks, and marks their numbers as sent. */
  write(blocks: readonly RecordBlock[], messages: Message[], pieceBytes: number): void {
    this.pieceBytes = pieceBytes;
    for (const block of blocks) {
      const { columnGroups } = block.layout;
      for (let at = 0; at < columnGroups.length; at++)
        this.writeColumnGroup(block, columnGroups[at] as ColumnGroup, messages);
      block.changedRows = 0;
      block.changedColumns = 0;
    }
    for (const batch of this.used) if (batch.rows > 0) messages.push(batch.take());
    if (this.batchCount > MAX_BATCHES) {
      this.batches = new Map();
      this.batchCount = 0;
    }
    this.used = [];
    this.last = undefined;
  }

  private writeColumnGroup(block: RecordBlock, group: ColumnGroup, messages: Message[]): void {
    const { scale, firstColumn, type } = group;
    // Find the columns of this group that may have changed. `changedColumns` has only 16 bits, which are copied into
    // the upper 16 bits here. One shift then also works for a group whose bits wrap from bit 15 to bit 0.
    const candidates =
      ((block.changedColumns | (block.changedColumns << 16)) >> (firstColumn & 15)) & ((1 << group.names.length) - 1);
    if (candidates === 0) return;
    const { changed } = this;
    const { cells, layout } = block;
    const { width } = layout;
    const length = rowLength(layout);
    const isFloat = type === "f";
    const isWhole = type === "i";
    // Both loops visit the set bits of a mask, lowest first. `bits &= bits - 1` clears the lowest one.
    for (let rows = block.changedRows & block.sharedRows; rows !== 0; rows &= rows - 1) {
      const start = lowestBit(rows) * length;
      let mask = 0;
      let count = 0;
      for (let columns = candidates; columns !== 0; columns &= columns - 1) {
        const at = start + 1 + firstColumn + lowestBit(columns);
        const given = cells[at] as number;
        const sent = cells[at + width] as number;
        // This repeats `toWire` without its look-ups.
        let value = given;
        if (isFloat) value = Math.fround(given);
        else if (isWhole) value = given + 0;
        const steps = scale > 0 ? toSteps(given, scale) : 0;
        if (scale > 0) value = steps / scale;
        // The division tells 0 from -0.
        if (value === sent && (value !== 0 || 1 / value === 1 / sent)) continue;
        cells[at + width] = value;
        changed[count++] = scale > 0 ? steps - toSteps(sent, scale) : value;
        mask |= columns & -columns;
      }
      if (mask === 0) continue;
      const { last } = this;
      const batch =
        last !== undefined && last.mask === mask && last.group === group ? last.batch : this.batchFor(group, mask);
      if (batch.add((cells[start] as number) | 0, changed, 0)) messages.push(batch.take());
    }
  }

  private batchFor(group: ColumnGroup, mask: number): FieldBatch {
    let batch = this.batches.get(group)?.get(mask);
    if (batch === undefined) {
      batch = new FieldBatch(
        group.names.filter((_name, at) => mask & (1 << at)),
        group,
      );
      this.batches.set(group, (this.batches.get(group) ?? new Map<number, FieldBatch>()).set(mask, batch));
      this.batchCount++;
    }
    if (batch.rows === 0) this.used.push(batch.begin(this.pieceBytes));
    this.last = { group, mask, batch };
    return batch;
  }
}

const lowestBit = (bits: number): number => 31 - Math.clz32(bits & -bits);
