// The hottest path: the shared feed's changes to records' numbers.
import type { Message } from "../../../protocol/message.ts";
import { toSteps } from "../shape.ts";
import { type RecordBlock, rowLength } from "../tracking/record-block.ts";
import { type Band, MAX_NUMBERS } from "../tracking/record-layout.ts";
import { FieldBatch } from "./field-batch.ts";

/** Wide records can change in too many ways to keep a lane for each. */
const MAX_LANES = 1024;

export class BlockWriter {
  private readonly changed = new Float64Array(MAX_NUMBERS);
  /** By a bit for each of the band's names. */
  private lanes = new Map<Band, Map<number, FieldBatch>>();
  private laneCount = 0;
  private pieceBytes = 0;
  private used: FieldBatch[] = [];
  private last: { readonly band: Band; readonly mask: number; readonly lane: FieldBatch } | undefined;

  /** Marks the pages' numbers as sent, and adds a message for each lane. */
  write(pages: readonly RecordBlock[], messages: Message[], pieceBytes: number): void {
    this.pieceBytes = pieceBytes;
    for (const page of pages) {
      const { bands } = page.layout;
      for (let at = 0; at < bands.length; at++) this.writeBand(page, bands[at] as Band, messages);
      page.changedRows = page.changedColumns = 0;
    }
    for (const lane of this.used) if (lane.rows > 0) messages.push(lane.take());
    if (this.laneCount > MAX_LANES) [this.lanes, this.laneCount] = [new Map(), 0];
    this.used = [];
    this.last = undefined;
  }

  private writeBand(page: RecordBlock, band: Band, messages: Message[]): void {
    const { scale, firstColumn, type } = band;
    // The bits repeat, so that a shift finds those of a band that wraps around.
    const suspects =
      ((page.changedColumns | (page.changedColumns << 16)) >> (firstColumn & 15)) & ((1 << band.names.length) - 1);
    if (suspects === 0) return;
    const { changed } = this;
    const { cells, layout } = page;
    const { width } = layout;
    const length = rowLength(layout);
    const isFloat = type === "f";
    const isWhole = type === "i";
    for (let rows = page.changedRows & page.sharedRows; rows !== 0; rows &= rows - 1) {
      const start = lowestBit(rows) * length;
      let mask = 0;
      let count = 0;
      for (let columns = suspects; columns !== 0; columns &= columns - 1) {
        const at = start + 1 + firstColumn + lowestBit(columns);
        const given = cells[at] as number;
        const sent = cells[at + width] as number;
        let value = isFloat ? Math.fround(given) : isWhole ? given + 0 : given;
        const steps = scale > 0 ? toSteps(given, scale) : 0;
        if (scale > 0) value = steps / scale;
        if (value === sent && (value !== 0 || 1 / value === 1 / sent)) continue;
        cells[at + width] = value;
        changed[count++] = scale > 0 ? steps - toSteps(sent, scale) : value;
        mask |= columns & -columns;
      }
      if (mask === 0) continue;
      const { last } = this;
      const lane = last !== undefined && last.mask === mask && last.band === band ? last.lane : this.laneOf(band, mask);
      if (lane.add((cells[start] as number) | 0, changed, 0)) messages.push(lane.take());
    }
  }

  private laneOf(band: Band, mask: number): FieldBatch {
    let lane = this.lanes.get(band)?.get(mask);
    if (lane === undefined) {
      lane = new FieldBatch(
        band.names.filter((_name, at) => mask & (1 << at)),
        band,
      );
      this.lanes.set(band, (this.lanes.get(band) ?? new Map<number, FieldBatch>()).set(mask, lane));
      this.laneCount++;
    }
    if (lane.rows === 0) this.used.push(lane.begin(this.pieceBytes));
    this.last = { band, mask, lane };
    return lane;
  }
}

const lowestBit = (bits: number): number => 31 - Math.clz32(bits & -bits);
