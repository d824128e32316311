// Writes the changes that are not structural: new scalar values under keys that the clients already hold.
import { type FieldShape, toSteps, toWire } from "../shape.ts";
import { MAX_NUMBERS } from "../tracking/record-layout.ts";
import { RecordNode } from "../tracking/record-node.ts";
import { ABSENT, type Baseline } from "./baseline.ts";
import type { PatchWriter } from "./patch-writer.ts";
import { ENTRIES, NUMBER_BYTES } from "./value-list.ts";

/**
 * Collects the changed numbers of one object that have the same scale, and adds them to the `FieldGroup` for those
 * fields.
 */
class Row {
  private readonly names: string[] = [];
  private readonly numbers: number[] = [];
  private readonly areFloats: boolean[] = [];
  private count = 0;
  private scale = 0;

  add(writer: PatchWriter, id: number, name: string, number: number, scale: number, isFloat: boolean): void {
    if (scale !== this.scale || this.count === MAX_NUMBERS) this.end(writer, id);
    this.scale = scale;
    this.names[this.count] = name;
    this.areFloats[this.count] = isFloat;
    this.numbers[this.count++] = number;
  }

  end(writer: PatchWriter, id: number): void {
    const { count, numbers, scale } = this;
    if (count === 0) return;
    const group = writer.group(this.names, count, scale);
    group.begin(id, count * NUMBER_BYTES);
    for (let at = 0; at < count; at++) {
      if (scale === 0) group.values.add(numbers[at], this.areFloats[at]);
      else group.differences.push((numbers[at] as number) | 0);
    }
    this.count = 0;
  }
}

/**
 * Compares a pending baseline with its node, and writes the scalar values that differ. This is the normal path. Most
 * numbers of the shared encoder take a fast path instead.
 */
export class ValueWriter {
  private readonly plain = new Row();
  private readonly steps = new Row();

  /** Writes the changed values and stores them in the baseline. Keys that the baseline does not hold are skipped. */
  write(writer: PatchWriter, baseline: Baseline): void {
    if (baseline.node instanceof RecordNode) this.writeRecord(writer, baseline, baseline.node);
    else if (baseline.changedKeys !== undefined) this.writeKeys(writer, baseline, baseline.changedKeys);
    this.plain.end(writer, baseline.id);
    this.steps.end(writer, baseline.id);
  }

  private writeRecord(writer: PatchWriter, baseline: Baseline, node: RecordNode): void {
    const { layout } = node;
    for (let slot = 0; slot < layout.names.length; slot++) {
      if (baseline.isShared && node.isColumn(slot)) continue;
      const given = node.at(slot);
      const before = baseline.heldAt(slot);
      if (before === ABSENT || (given === before && given !== 0) || (typeof given === "object" && given !== null))
        continue;
      const shape = layout.shapes[slot] as FieldShape;
      const value = toWire(given, shape);
      if (Object.is(value, before)) continue;
      baseline.holdAt(slot, value);
      this.writeField(writer, baseline.id, layout.names[slot] as string, value, before, shape);
    }
  }

  private writeKeys(writer: PatchWriter, baseline: Baseline, keys: readonly unknown[]): void {
    const { id, node, map } = baseline;
    const held = map as Map<unknown, unknown>;
    let pairs: unknown[] | undefined;
    for (const key of baseline.usesDirtyNumbers ? new Set(keys) : keys) {
      const given = node.get(key);
      const before = held.get(key);
      if ((before === undefined && !held.has(key)) || (typeof given === "object" && given !== null)) continue;
      const shape = node.shape.of(key);
      const value = toWire(given, shape);
      if (baseline.isSent(value, before)) continue;
      held.set(key, value);
      if (node.kind === "o" && held.size <= 2 * MAX_NUMBERS)
        this.writeField(writer, id, key as string, value, before, shape);
      else if (pairs === undefined) pairs = [key, value];
      else pairs.push(key, value);
    }
    if (pairs !== undefined) writer.list(ENTRIES, id, pairs, 2);
  }

  private writeField(
    writer: PatchWriter,
    id: number,
    name: string,
    value: unknown,
    before: unknown,
    { scale, type }: FieldShape,
  ): void {
    if (typeof value !== "number") writer.fields(id, [name], [value]);
    else if (scale === 0) this.plain.add(writer, id, name, value, 0, type === "f");
    else this.steps.add(writer, id, name, toSteps(value, scale) - toSteps(before as number, scale), scale, false);
  }
}
