import { invalidArgument } from "../../protocol/errors.ts";
import { describeClass, isPlainPrototype } from "../state/classes.ts";
import { hasFields } from "../state/copy.ts";
import { entriesOf, isContainer } from "../state/path.ts";

type Fields = Record<string, unknown>;

/**
 * Gives plain data from the server the classes that a predicted state has. Class names are not sent, so each object
 * takes its class from a model in the earlier state: the object that was in its place, or else one with the same
 * fields.
 */
export class ClassRestorer {
  /** One instance of each class that has been seen, by prototype. It outlasts a collection that becomes empty. */
  private readonly examples = new Map<object, Fields>();

  /** Sets the prototypes of the plain objects in `data`, which must be a copy. Instances keep their own classes. */
  restore(data: unknown, earlier: unknown): void {
    this.learn(earlier);
    if (this.examples.size === 0) return;
    const seen = new Set<unknown>([data]);
    const pairs: [value: unknown, model: unknown][] = [[data, earlier]];
    if (hasFields(data) && hasFields(earlier)) adopt(data, earlier);
    // The loop also visits the pairs that it adds.
    for (const [container, containerModel] of pairs) {
      if (!isContainer(container) || ArrayBuffer.isView(container)) continue;
      const models = new Models(containerModel);
      for (const [key, value] of entriesOf(container)) {
        if (!isContainer(value) || seen.has(value)) continue;
        seen.add(value);
        let model = models.inPlaceOf(key, value);
        if (hasFields(value) && !isInstance(value)) {
          model = this.modelFor(value, model, models);
          if (hasFields(model)) adopt(value, model);
        }
        pairs.push([value, model]);
      }
    }
  }

  private learn(state: unknown): void {
    const containers = new Set([state]);
    for (const container of containers) {
      if (!isContainer(container) || ArrayBuffer.isView(container)) continue;
      if (hasFields(container) && isInstance(container)) this.examples.set(Object.getPrototypeOf(container), container);
      for (const [, value] of entriesOf(container)) if (isContainer(value)) containers.add(value);
    }
  }

  /** Tries the surest evidence first. Data can have fewer fields than its class, because the server hides some. */
  private modelFor(value: Fields, inPlace: unknown, models: Models): Fields | undefined {
    const isSame = (model: Fields): boolean => hasKeysOf(model, value) && hasKeysOf(value, model);
    const earlier = hasFields(inPlace) ? inPlace : undefined;
    if (earlier !== undefined && isSame(earlier)) return earlier;
    // A plain object can gain and lose fields, and is still no instance.
    if (earlier !== undefined && !isInstance(earlier)) return earlier;
    const examples = [...this.examples.values()];
    const isEmpty = Object.keys(value).length === 0;
    return (
      onlyClass(models.neighbours.filter(isSame), value) ??
      (isEmpty ? undefined : onlyClass(examples.filter(isSame), value)) ??
      (earlier !== undefined && (hasKeysOf(earlier, value) || hasKeysOf(value, earlier)) ? earlier : undefined) ??
      (isEmpty
        ? undefined
        : onlyClass(
            models.neighbours.filter((model) => hasKeysOf(model, value)),
            value,
          ))
    );
  }
}

/** The entries of one container of the earlier state. */
class Models {
  /** One object of each class in the container, counting plain objects as a class. */
  readonly neighbours: Fields[];
  private readonly byKey: Map<unknown, unknown>;
  private readonly byId = new Map<unknown, Fields>();
  private readonly isList: boolean;

  constructor(container: unknown) {
    this.byKey = new Map(isContainer(container) ? entriesOf(container) : []);
    this.isList = Array.isArray(container) || container instanceof Set;
    const byClass = new Map<unknown, Fields>();
    for (const value of this.byKey.values()) {
      if (!hasFields(value)) continue;
      byClass.set(Object.getPrototypeOf(value), value);
      if (this.isList && value.id !== undefined) this.byId.set(value.id, value);
    }
    this.neighbours = [...byClass.values()];
  }

  /** Returns what was in a value's place. The items of a list move, so an index tells nothing if their classes differ. */
  inPlaceOf(key: unknown, value: object): unknown {
    if (!this.isList || !hasFields(value)) return this.byKey.get(key);
    return this.byId.get(value.id) ?? (this.neighbours.length > 1 ? undefined : this.byKey.get(key));
  }
}

const isInstance = (value: Fields): boolean => !isPlainPrototype(Object.getPrototypeOf(value));

const hasKeysOf = (whole: Fields, part: Fields): boolean => Object.keys(part).every((key) => Object.hasOwn(whole, key));

function adopt(value: Fields, model: Fields): void {
  if (isInstance(model) && !isInstance(value)) Object.setPrototypeOf(value, Object.getPrototypeOf(model));
}

/** Returns the one model that fits. If several do, a guess would silently run the wrong methods. */
function onlyClass(models: readonly Fields[], value: Fields): Fields | undefined {
  if (models.length <= 1) return models[0];
  const names = models.map((model) => describeClass(Object.getPrototypeOf(model) ?? Object.prototype));
  throw invalidArgument(
    `a Predictor cannot tell the class of an object with the fields ${Object.keys(value).join(", ")}: ` +
      `it fits ${names.join(" and ")}; give reconcile an instance in its place`,
  );
}
