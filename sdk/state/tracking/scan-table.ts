// Compares many objects that have the same keys. A function that is compiled for those keys reads each field directly,
// and takes a third of the time that generic code does.
import type { StateNode } from "./node.ts";

/** Appends to `found` the nodes of the rows whose objects differ from their cells. */
type Comparer = (
  objects: readonly object[],
  numbers: Float64Array,
  others: readonly unknown[],
  nodes: readonly StateNode[],
  found: StateNode[],
) => void;

/** The cache of comparers is emptied past this size, because players can choose the keys of objects. */
const MAX_COMPARERS = 512;
const COMPARERS = new Map<string, Comparer>();

/** Returns a text that is the same for all objects that can share a table. */
export function signatureOf(object: object): string {
  let signature = "";
  for (const [key, value] of Object.entries(object))
    signature += `${typeof value === "number" ? "n" : "o"}${key.length}:${key}`;
  return signature;
}

/**
 * Holds the committed values of objects with the same keys, and with numbers under the same ones of those keys. Each
 * object has a row. The table only finds the objects that have changed, and their nodes then work out how.
 */
export class ScanTable {
  readonly signature: string;
  readonly keys: readonly string[];
  readonly nodes: StateNode[] = [];
  /** How many rows were left when the scanner last tried to intercept them all. */
  leftOver = 0;
  private readonly isNumber: readonly boolean[];
  private readonly numberCount: number;
  private readonly otherCount: number;
  private readonly comparer: Comparer;
  private readonly objects: object[] = [];
  private readonly others: unknown[] = [];
  private numbers = new Float64Array(0);

  /** `sample` is one of the objects that the table is for. */
  constructor(signature: string, sample: object) {
    this.signature = signature;
    this.keys = Object.keys(sample);
    this.isNumber = Object.values(sample).map((value) => typeof value === "number");
    this.numberCount = this.isNumber.filter(Boolean).length;
    this.otherCount = this.keys.length - this.numberCount;
    if (COMPARERS.size >= MAX_COMPARERS) COMPARERS.clear();
    this.comparer = COMPARERS.get(signature) ?? compile(this.keys, this.isNumber);
    COMPARERS.set(signature, this.comparer);
  }

  findChanged(found: StateNode[]): void {
    this.comparer(this.objects, this.numbers, this.others, this.nodes, found);
  }

  /** Gives a node a row. Its object must fit the table, and must not differ from its committed contents. */
  add(node: StateNode): void {
    node.table = this;
    node.scanIndex = this.nodes.push(node) - 1;
    this.objects.push(node.container);
    if (this.nodes.length * this.numberCount > this.numbers.length) {
      const larger = new Float64Array(2 * this.nodes.length * this.numberCount);
      larger.set(this.numbers);
      this.numbers = larger;
    }
    this.update(node);
  }

  /** Copies a committed object's values into its row. Returns false if the object no longer fits the table. */
  update({ container, scanIndex }: StateNode): boolean {
    const { keys, isNumber, numbers, others } = this;
    let number = scanIndex * this.numberCount;
    let other = scanIndex * this.otherCount;
    let slot = 0;
    for (const key in container) {
      const value = container[key as keyof object] as unknown;
      if (key !== keys[slot] || (typeof value === "number") !== isNumber[slot++]) return false;
      if (typeof value === "number") numbers[number++] = value;
      else others[other++] = value;
    }
    return slot === keys.length;
  }

  /** Takes a node's row away, and moves the last row into its place. */
  remove(node: StateNode): void {
    const { nodes, objects, others, numberCount, otherCount } = this;
    const row = node.scanIndex;
    const last = nodes.length - 1;
    const moved = nodes[last] as StateNode;
    nodes[row] = moved;
    objects[row] = moved.container;
    moved.scanIndex = row;
    this.numbers.copyWithin(row * numberCount, last * numberCount, (last + 1) * numberCount);
    others.copyWithin(row * otherCount, last * otherCount);
    nodes.pop();
    objects.pop();
    others.length = last * otherCount;
    node.table = undefined;
    node.scanIndex = -1;
  }
}

/** Makes the comparer for one list of keys. A key enters the code only as a JSON string, so it cannot inject any. */
function compile(keys: readonly string[], isNumber: readonly boolean[]): Comparer {
  let numberCount = 0;
  let otherCount = 0;
  const tests = keys.map((key, slot) => {
    const field = `object[${JSON.stringify(key)}]`;
    // Only numbers need `Object.is`, which tells 0 from -0.
    if (isNumber[slot]) return ` && Object.is(${field}, numbers[number + ${numberCount++}])`;
    return ` && ${field} === others[other + ${otherCount++}]`;
  });
  const keyCases = keys.map((key, slot) => `case ${slot}: if (key === ${JSON.stringify(key)}) continue; break;`);
  const source = `
    return function findChanged(objects, numbers, others, nodes, found) {
      for (let row = 0, number = 0, other = 0; row < objects.length; row++, number += ${numberCount}, other += ${otherCount}) {
        const object = objects[row];
        let slot = 0;
        for (const key in object) {
          switch (slot++) { ${keyCases.join(" ")} }
          slot = -1;
          break;
        }
        if (!(slot === ${keys.length}${tests.join("")})) found.push(nodes[row]);
      }
    };`;
  return new Function(source)();
}
