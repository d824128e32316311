// The names under which a store keeps instances of a game's classes. game-classes.ts decides which classes get a name.
import { describeClass, isPlainPrototype } from "../../state/classes.ts";
import { entriesOf, formatPath, isContainer, type Path } from "../../state/path.ts";
import { prototypeOf } from "../../state/prototypes.ts";
import { incompatible } from "../../store/errors.ts";

/** Translates between the prototypes of a game's classes and their names in a store. */
export interface ClassNames {
  /** Undefined for a class that a new process would not know. */
  nameOf(prototype: object): string | undefined;
  /** Undefined if the game has no class of this name. */
  prototypeOf(name: string): object | undefined;
}

/** For data that may hold no instances. */
export const NO_CLASSES: ClassNames = { nameOf: () => undefined, prototypeOf: () => undefined };

/** A set of classes with their stored names. A class can have several names, and is stored under the first. */
export class ClassTable implements ClassNames {
  private readonly names: Map<object, string>;
  private readonly prototypes: Map<string, object>;

  constructor(base?: ClassTable) {
    this.names = new Map(base?.names);
    this.prototypes = new Map(base?.prototypes);
  }

  add(name: string, prototype: object): void {
    if (!this.names.has(prototype)) this.names.set(prototype, name);
    this.prototypes.set(name, prototype);
  }

  nameOf(prototype: object): string | undefined {
    return this.names.get(prototype);
  }

  prototypeOf(name: string): object | undefined {
    return this.prototypes.get(name);
  }
}

/** Makes a tracker's `checkClass`, which refuses an instance that could be stored but not loaded. */
export function storableClassCheck(classes: ClassNames): (prototype: object) => string | undefined {
  return (prototype) => {
    if (classes.nameOf(prototype) !== undefined) return undefined;
    return `cannot be an instance of ${describeClass(prototype)}, because the server would not know that class after a restart: add it to the game's \`classes\`, under a name that no other class has`;
  };
}

/**
 * Finds the classes for one load. For a name that the game no longer has, it makes up an empty class of that name, so
 * that the game's `migrate` can still read and replace the instances.
 */
export class ClassResolver {
  private readonly classes: ClassNames;
  private readonly missing = new ClassTable();
  private hasMissing = false;

  constructor(classes: ClassNames) {
    this.classes = classes;
  }

  readonly resolve = (name: string): object => {
    const known = this.missing.prototypeOf(name) ?? this.classes.prototypeOf(name);
    if (known !== undefined) return known;
    const { prototype } = Object.defineProperty(class {}, "name", { value: name });
    this.missing.add(name, prototype);
    this.hasMissing = true;
    return prototype;
  };

  /**
   * Throws `store-incompatible` if `root` still holds an instance of a missing class. `label` starts the path in the
   * message, and `canMigrate` says whether this data goes through the game's `migrate`.
   */
  requireNoneMissing(root: unknown, label: string, canMigrate = false): void {
    if (!this.hasMissing || !isContainer(root)) return;
    const steps = new Map<object, [parent: object, key: unknown] | undefined>([[root, undefined]]);
    // The Map grows while it is read, so the loop reaches every depth.
    for (const container of steps.keys()) {
      const prototype = prototypeOf(container) ?? Object.prototype;
      const name = this.missing.nameOf(prototype);
      if (name !== undefined) {
        const place = label + formatPath(pathTo(container, steps)).slice("state".length);
        const orMigrate = canMigrate ? ", or raise `version` and replace the instance in `migrate`" : "";
        throw incompatible(
          `${place} was stored as an instance of ${name}, and the game has no such class: give \`classes\` a class under that name${orMigrate}`,
        );
      }
      if (!isPlainPrototype(prototype) && this.classes.nameOf(prototype) === undefined) continue;
      for (const [key, child] of entriesOf(container))
        if (isContainer(child) && !steps.has(child)) steps.set(child, [container, key]);
    }
  }
}

function pathTo(container: object, steps: ReadonlyMap<object, [parent: object, key: unknown] | undefined>): Path {
  const path: unknown[] = [];
  for (let step = steps.get(container); step !== undefined; step = steps.get(step[0])) path.push(step[1]);
  return path.reverse();
}
