import { StateNode } from "./node.ts";
import { isContainer } from "./path.ts";
import type { FieldShape } from "./shape.ts";
import type { Tracker } from "./tracker.ts";

const NODE = Symbol("zstar.node");

type Face = { [NODE]: RecordNode };

/** What all records of one shape share, so that the engine gives them one hidden class. */
export class RecordLayout {
  private static readonly known = new WeakMap<object, RecordLayout>();
  readonly names: readonly string[];
  readonly shapes: readonly FieldShape[];
  readonly slots: ReadonlyMap<unknown, number>;
  readonly accessors: readonly PropertyDescriptor[];

  static of({ fields }: FieldShape): RecordLayout {
    const layout = RecordLayout.known.get(fields) ?? new RecordLayout(fields);
    RecordLayout.known.set(fields, layout);
    return layout;
  }

  private constructor(fields: FieldShape["fields"]) {
    this.names = [...fields.keys()];
    this.shapes = [...fields.values()];
    this.slots = new Map(this.names.map((name, slot) => [name, slot]));
    this.accessors = this.shapes.map((shape, slot) => accessorFor(slot, this.names[slot] as string, shape));
  }
}

function accessorFor(slot: number, name: string, { type, scale }: FieldShape): PropertyDescriptor {
  // Any number within this needs no further check.
  const bound = { f: 3e38, d: Number.MAX_VALUE, any: Number.MAX_VALUE, steps: 1e9 / scale }[type as string] ?? -1;
  return {
    enumerable: true,
    get(this: Face): unknown {
      return this[NODE].values[slot];
    },
    set(this: Face, given: unknown): void {
      const node = this[NODE];
      const isPlainNumber = typeof given === "number" && Math.abs(given) <= bound;
      node.put(slot, isPlainNumber ? given : node.tracker.admit(given, node, name));
    },
  };
}

/** An object with fixed fields, behind accessors. It needs no Proxy. */
export class RecordNode extends StateNode {
  readonly kind = "o";
  readonly face: object;
  readonly layout: RecordLayout;
  readonly values: unknown[];

  constructor(tracker: Tracker, shape: FieldShape) {
    super(tracker, shape);
    const layout = RecordLayout.of(shape);
    const face = Object.defineProperty({}, NODE, { value: this });
    for (const [slot, name] of layout.names.entries())
      Object.defineProperty(face, name, layout.accessors[slot] as object);
    this.layout = layout;
    this.values = layout.names.map(() => undefined);
    this.face = Object.preventExtensions(face);
  }

  entries(): [string, unknown][] {
    return this.layout.names.map((name, slot) => [name, this.values[slot]]);
  }

  has(key: unknown): boolean {
    return this.layout.slots.has(key);
  }

  get(key: unknown): unknown {
    return this.values[this.layout.slots.get(key) as number];
  }

  fill(key: unknown, value: unknown): void {
    this.values[this.layout.slots.get(key) as number] = value;
  }

  touchAll(): void {
    for (const watcher of this.watchers) for (const slot of this.values.keys()) watcher.changed(slot, true);
  }

  /** Its watchers get slots in place of keys. */
  put(slot: number, value: unknown): void {
    const previous = this.values[slot];
    if (Object.is(previous, value)) return;
    if (this.tracker.undoLog !== undefined) this.logUndo(slot, previous);
    this.values[slot] = value;
    const isStructural = isContainer(value) || isContainer(previous);
    for (const watcher of this.watchers) watcher.changed(slot, isStructural);
  }

  /** Apart from `put`, which would otherwise allocate the closure's scope on every call. */
  private logUndo(slot: number, previous: unknown): void {
    this.tracker.undoLog?.push(() => this.put(slot, previous));
  }
}
