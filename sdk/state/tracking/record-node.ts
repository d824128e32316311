import { isContainer } from "../path.ts";
import type { FieldShape } from "../shape.ts";
import { StateNode, showValues, type Watcher } from "./node.ts";
import { type RecordBlock, rowLength } from "./record-block.ts";
import { RecordLayout } from "./record-layout.ts";
import type { Tracker } from "./tracker.ts";

const NODE = Symbol("zstar.node");
const PAGE = Symbol("zstar.page");
const ROW = Symbol("zstar.row");

type Face = { [NODE]: RecordNode; [PAGE]: RecordBlock; [ROW]: number };

interface FaceKind {
  readonly Blank: new () => object;
  readonly accessors: readonly PropertyDescriptor[];
}

const FACE_KINDS = new WeakMap<RecordLayout, FaceKind>();

/**
 * All records of a layout get one hidden class in V8. It has to start from a constructor of its own: from `{}`, a second
 * layout with an `x` would make its records dictionaries, which are several times slower.
 */
function faceKindOf(layout: RecordLayout): FaceKind {
  function Blank(): void {}
  Blank.prototype = Object.prototype;
  const kind = { Blank: Blank as never, accessors: layout.names.map((_name, slot) => accessorFor(layout, slot)) };
  FACE_KINDS.set(layout, kind);
  return kind;
}

function accessorFor(layout: RecordLayout, slot: number): PropertyDescriptor {
  const { type, scale } = layout.shapes[slot] as FieldShape;
  const [column, length] = [layout.columns[slot] as number, rowLength(layout)];
  const setSlowly = (node: RecordNode, given: unknown): void =>
    node.put(slot, node.tracker.admit(given, node, layout.names[slot]));
  if (column < 0) {
    return {
      enumerable: true,
      get(this: Face): unknown {
        return this[NODE].at(slot);
      },
      set(this: Face, given: unknown): void {
        setSlowly(this[NODE], given);
      },
    };
  }
  // Any number within this needs no further check.
  const bound = { i: 2 ** 31 - 1, f: 3e38, steps: 1e9 / scale }[type as string] ?? Number.MAX_VALUE;
  const isWhole = type === "i";
  const name = layout.names[slot] as string;
  return {
    enumerable: true,
    get(this: Face): unknown {
      return this[PAGE].cells[this[ROW] * length + 1 + column];
    },
    set(this: Face, given: unknown): void {
      const page = this[PAGE];
      const row = this[ROW];
      const fits = typeof given === "number" && Math.abs(given) <= bound && (!isWhole || (given | 0) === given);
      const { undo, cells } = page;
      if (fits && (page.watchedRows & (1 << row)) === 0 && undo.isOpen) {
        undo.pushNumber(this, name, cells[row * length + 1 + column] as number);
        cells[row * length + 1 + column] = given;
        page.markChanged(row, column);
      } else setSlowly(this[NODE], given);
    },
  };
}

/** An object with fixed fields, behind accessors. It needs no Proxy. */
export class RecordNode extends StateNode {
  readonly kind = "o";
  readonly container: object;
  readonly layout: RecordLayout;
  private readonly page: RecordBlock;
  private readonly row: number;
  /** Of the slots that are no columns. */
  private readonly values: unknown[];

  constructor(tracker: Tracker, shape: FieldShape) {
    super(tracker, shape);
    const layout = RecordLayout.of(shape);
    const { Blank, accessors } = FACE_KINDS.get(layout) ?? faceKindOf(layout);
    this.layout = layout;
    this.page = tracker.openPage(layout);
    this.row = this.page.usedRows++;
    this.values = layout.names.map(() => undefined);
    const face = new Blank();
    Object.defineProperty(face, PAGE, { value: this.page });
    Object.defineProperty(face, ROW, { value: this.row });
    Object.defineProperty(face, NODE, { value: this });
    for (const [slot, name] of layout.names.entries()) Object.defineProperty(face, name, accessors[slot] as object);
    showValues(face);
    this.container = Object.preventExtensions(face);
  }

  entries(): [string, unknown][] {
    return this.layout.names.map((name, slot) => [name, this.at(slot)]);
  }

  has(key: unknown): boolean {
    return this.layout.slots.has(key);
  }

  get(key: unknown): unknown {
    return this.at(this.layout.slots.get(key) as number);
  }

  at(slot: number): unknown {
    return this.isColumn(slot) ? this.page.cells[this.cellOf(slot)] : this.values[slot];
  }

  fill(key: unknown, value: unknown): void {
    this.store(this.layout.slots.get(key) as number, value);
  }

  touchAll(): void {
    for (const watcher of this.watchers) watcher.onChange(undefined, true);
  }

  /** Its watchers get no key. */
  put(slot: number, value: unknown): void {
    const previous = this.at(slot);
    if (Object.is(previous, value)) return;
    if (this.tracker.willChange()) this.logUndo(slot, previous);
    this.store(slot, value);
    const isStructural = isContainer(value) || isContainer(previous);
    for (const watcher of this.watchers) {
      if (watcher.sharedId !== undefined && this.isColumn(slot))
        this.page.markChanged(this.row, this.layout.columns[slot] as number);
      else watcher.onChange(undefined, isStructural);
    }
  }

  override watch(watcher: Watcher): void {
    super.watch(watcher);
    this.markWatchers();
  }

  override unwatch(watcher: Watcher): void {
    super.unwatch(watcher);
    this.markWatchers();
  }

  isColumn(slot: number): boolean {
    return (this.layout.columns[slot] as number) >= 0;
  }

  /** For the shared feed, whose copy of the columns is in the page. */
  sentAt(slot: number): number {
    return this.page.cells[this.cellOf(slot) + this.layout.width] as number;
  }

  setSent(slot: number, value: number): void {
    this.page.cells[this.cellOf(slot) + this.layout.width] = value;
  }

  private cellOf(slot: number): number {
    return this.row * rowLength(this.layout) + 1 + (this.layout.columns[slot] as number);
  }

  private store(slot: number, value: unknown): void {
    if (this.isColumn(slot)) this.page.cells[this.cellOf(slot)] = value as number;
    else this.values[slot] = value;
  }

  private markWatchers(): void {
    const { page, layout, watchers } = this;
    const shared = watchers.find(({ sharedId }) => sharedId !== undefined)?.sharedId;
    const mark = (rows: number, isSet: boolean): number => (isSet ? rows | (1 << this.row) : rows & ~(1 << this.row));
    page.sharedRows = mark(page.sharedRows, shared !== undefined);
    page.watchedRows = mark(page.watchedRows, watchers.length > (shared === undefined ? 0 : 1));
    if (shared !== undefined && layout.width > 0) page.cells[this.row * rowLength(layout)] = shared;
  }

  /** Apart from `put`, which would otherwise allocate the closure's scope on every call. */
  private logUndo(slot: number, previous: unknown): void {
    this.tracker.undo.push(() => this.put(slot, previous));
  }
}
