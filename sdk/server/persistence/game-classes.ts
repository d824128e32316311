// Decides which of a game's classes a new process would know, since only their instances can be loaded. Those are the
// classes that the game lists in `classes`, and the classes that every result of its `state` function contains.
//
// A process never relies on a class merely because it has seen an instance. If it did, a game would work in its tests,
// which restart within one process, and fail after a real restart.
import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import { classFault, isPlainPrototype } from "../../state/classes.ts";
import { entriesOf, isContainer } from "../../state/path.ts";
import { prototypeOf } from "../../state/prototypes.ts";
import type { FieldShape } from "../../state/shape.ts";
import { type ClassNames, ClassTable } from "./class-table.ts";

/**
 * How many results of `state` must contain a class that is not listed. A load tries as many to find a class by its
 * name, so a class that is likely to pass the first test is very likely to be found by the second.
 */
const SAMPLES = 8;

/**
 * The classes of one game. As a `ClassNames` it serves the data that belongs to no room, such as named objects, and
 * learns from the state of the game's default room. It calls `state` only once it meets a class that is not listed.
 */
export class GameClasses implements ClassNames {
  private readonly listed: ClassTable;
  private readonly shape: FieldShape;
  private readonly newState: (room: string) => unknown;
  private readonly defaultRoom: string;
  private shared: ClassTable | undefined;

  /** `list` is the game's `classes`. Throws `invalid-argument` if it is not valid. */
  constructor(list: object, shape: FieldShape, newState: (room: string) => unknown, defaultRoom: string) {
    this.listed = compileList(list);
    this.shape = shape;
    this.newState = newState;
    this.defaultRoom = defaultRoom;
  }

  nameOf(prototype: object): string | undefined {
    if (classFault(prototype) !== undefined) return undefined;
    return this.listed.nameOf(prototype) ?? this.sharedTable().nameOf(prototype);
  }

  prototypeOf(name: string): object | undefined {
    return this.listed.prototypeOf(name) ?? this.findOrSearch(this.sharedTable(), name, this.defaultRoom);
  }

  /**
   * Returns the classes for one room's state, tasks and players. `fresh` is a result of `state` for that room. Without
   * a store nothing is loaded, so that one result is enough.
   */
  forRoom(room: string, fresh: unknown, hasStore: boolean): ClassNames {
    let found = this.unlistedIn(fresh);
    if (hasStore && found.some((prototype) => this.nameOf(prototype) === undefined))
      found = this.inEverySample(found, room);
    const table = this.tableWith(found);
    return {
      nameOf: (prototype) => table.nameOf(prototype),
      prototypeOf: (name) => this.findOrSearch(table, name, room) ?? this.findOrSearch(table, name, this.defaultRoom),
    };
  }

  private sharedTable(): ClassTable {
    this.shared ??= this.tableWith(this.inEverySample(this.sample(this.defaultRoom), this.defaultRoom));
    return this.shared;
  }

  /** Names the unlisted classes. One that has no name, or shares its name with another class, stays unknown. */
  private tableWith(unlisted: readonly object[]): ClassTable {
    const table = new ClassTable(this.listed);
    for (const prototype of unlisted) {
      const name = ownNameOf(prototype);
      if (name !== "" && table.prototypeOf(name) === undefined && onlyOneNamed(name, unlisted) !== undefined)
        table.add(name, prototype);
    }
    return table;
  }

  /** Looks a stored name up. A class that `state` makes only at times is searched for, and then added to the table. */
  private findOrSearch(table: ClassTable, name: string, room: string): object | undefined {
    for (let count = 0; count < SAMPLES && table.prototypeOf(name) === undefined; count++) {
      const prototype = onlyOneNamed(name, this.sample(room));
      if (prototype !== undefined) table.add(name, prototype);
    }
    return table.prototypeOf(name);
  }

  private inEverySample(candidates: object[], room: string): object[] {
    let left = candidates;
    for (let count = 1; count < SAMPLES && left.length > 0; count++) {
      const sample = this.sample(room);
      left = left.filter((prototype) => sample.includes(prototype));
    }
    return left;
  }

  private sample(room: string): object[] {
    try {
      return this.unlistedIn(this.newState(room));
    } catch {
      // A game may refuse to make a room by throwing. The caller then reports the class that it could not find.
      return [];
    }
  }

  /** Lists the prototypes of the instances in a state, except for those of listed classes. */
  private unlistedIn(state: unknown): object[] {
    const prototypes = new Set<object>();
    const shapes = new Map<object, FieldShape>(isContainer(state) ? [[state, this.shape]] : []);
    // The Map grows while it is read, so the loop reaches every depth.
    for (const [container, shape] of shapes) {
      const prototype = prototypeOf(container) ?? Object.prototype;
      if (!isPlainPrototype(prototype)) {
        if (classFault(prototype) !== undefined) continue;
        if (this.listed.nameOf(prototype) === undefined) prototypes.add(prototype);
      }
      for (const [key, child] of entriesOf(container))
        if (isContainer(child) && !shapes.has(child) && shape.of(key).type !== "local")
          shapes.set(child, shape.of(key));
    }
    return [...prototypes];
  }
}

function ownNameOf(prototype: object): string {
  const name = Object.hasOwn(prototype, "constructor") ? prototype.constructor?.name : "";
  return typeof name === "string" ? name : "";
}

function onlyOneNamed(name: string, prototypes: readonly object[]): object | undefined {
  const named = prototypes.filter((prototype) => ownNameOf(prototype) === name);
  return named.length === 1 ? named[0] : undefined;
}

function compileList(list: object): ClassTable {
  const isArray = Array.isArray(list);
  if (!isArray && Symbol.iterator in list) throw invalidArgument("the game's classes must be an array or an object");
  const table = new ClassTable();
  for (const [key, type] of Object.entries(list)) {
    const prototype: unknown = typeof type === "function" ? type.prototype : undefined;
    if (!isContainer(prototype) || isPlainPrototype(prototype))
      throw invalidArgument(`the game's classes must be classes of its own, but one is ${describeValue(type)}`);
    const fault = classFault(prototype);
    if (fault !== undefined) throw invalidArgument(`the game's classes has a class that is refused: a value ${fault}`);
    const name = isArray ? ownNameOf(prototype) : key;
    const cure = "give each a name of its own, as in classes: { Ship, OldShip: legacy.Ship }";
    if (name === "") throw invalidArgument(`one of the game's classes has no name; ${cure}`);
    if ((table.prototypeOf(name) ?? prototype) !== prototype)
      throw invalidArgument(`two of the game's classes are named ${name}; ${cure}`);
    table.add(name, prototype);
  }
  return table;
}
