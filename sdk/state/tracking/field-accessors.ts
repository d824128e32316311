// Intercepts the fields of a game's own object, by turning them into accessors. The object keeps its identity, and the
// accessors are enumerable, so spreading, `JSON.stringify` and `structuredClone` still see its fields.
import { defineField } from "../contents.ts";
import { prototypeOf, STAND_INS } from "../prototypes.ts";

/** The hidden property through which the accessors of an object find its node. */
export const OWNER = Symbol("zstar.node");
const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** What the accessors of one object use of its node. */
interface FieldOwner {
  readonly container: object;
  readonly keys: readonly string[];
  /** The present value of each field, in the order of the keys. */
  readonly current: unknown[];
  readonly isTouched: boolean;
  touch(): void;
  onNewKey(): void;
}

type Intercepted = { [OWNER]: FieldOwner };

/** The accessors for each position of a key. All objects share them, so that V8 can share their hidden classes. */
const ACCESSORS: PropertyDescriptor[] = [];
const STAND_IN_OF = new WeakMap<object, object>();

/**
 * Intercepts an object's fields, whose values must already be in `owner.current`. A read touches the owner too, since
 * it often comes before a `delete`, which no accessor hears.
 */
export function interceptFields(object: object, keys: readonly string[], owner: FieldOwner): void {
  removeFields(object, keys);
  Object.setPrototypeOf(object, standInFor(prototypeOf(object)));
  // Without one writable property, `Object.isFrozen` would be true of an object that has only been sealed.
  Object.defineProperty(object, OWNER, { value: owner, writable: true, configurable: true });
  for (const [slot, key] of keys.entries()) {
    ACCESSORS[slot] ??= accessorFor(slot);
    Object.defineProperty(object, key, ACCESSORS[slot]);
  }
}

/** Whether an object's getters are the tracker's own. */
export const hasOwnAccessors = (object: object): boolean => Object.hasOwn(object, OWNER);

/** Touches a value's node if the value is an object whose fields are intercepted. */
export function touchIfIntercepted(value: unknown): void {
  (value as Partial<Intercepted> | null | undefined)?.[OWNER]?.touch();
}

/** Undoes `interceptFields`. An object that the game has frozen or sealed meanwhile keeps its accessors. */
export function releaseFields(object: object): void {
  for (const [key, value] of Object.entries(object)) defineField(object, key, value);
  Reflect.deleteProperty(object, OWNER);
  Reflect.setPrototypeOf(object, prototypeOf(object));
}

/**
 * Deletes fields so that accessors can take their place. On Node.js 20, deleting the last field first keeps the object
 * in V8's fast form. Later versions turn it into a dictionary in any case.
 */
export function removeFields(object: object, keys: readonly string[]): void {
  for (let at = keys.length - 1; at >= 0; at--) Reflect.deleteProperty(object, keys[at] as string);
}

/** Makes Node's console print an object's values, where it would otherwise print `[Getter/Setter]`. */
export function showValues(object: object): void {
  Object.defineProperty(object, INSPECT, SHOWS_VALUES);
}

const SHOWS_VALUES = { get: () => plainCopy };

function plainCopy(this: object): object {
  return Object.setPrototypeOf({ ...this }, prototypeOf(this));
}

function accessorFor(slot: number): PropertyDescriptor {
  return {
    enumerable: true,
    configurable: true,
    get(this: Intercepted): unknown {
      const owner = this[OWNER];
      if (!owner.isTouched) owner.touch();
      return owner.current[slot];
    },
    set(this: Intercepted, value: unknown): void {
      const owner = this[OWNER];
      if (!owner.isTouched) owner.touch();
      // An object can inherit this accessor, or have a copy of it. A write to it must not change the original.
      if (owner.container === this) owner.current[slot] = value;
      else defineField(this, owner.keys[slot] as string, value);
    },
  };
}

/** An assignment to a field that an object lacks goes to its prototype, so a Proxy in that place hears of new fields. */
function standInFor(prototype: object | null): object {
  let standIn = STAND_IN_OF.get(prototype ?? STAND_IN_OF);
  if (standIn === undefined) {
    // Libraries such as lodash recognise a plain object by its prototype's own `constructor`.
    const target = Object.create(prototype, { constructor: { value: prototype?.constructor, writable: true } });
    showValues(target);
    standIn = new Proxy(target, { set: setNewField }) as object;
    STAND_IN_OF.set(prototype ?? STAND_IN_OF, standIn);
    STAND_INS.set(standIn, prototype);
  }
  return standIn;
}

function setNewField(target: object, key: string | symbol, value: unknown, object: Partial<Intercepted>): boolean {
  const isSet = Reflect.set(target, key, value, object);
  // The assignment may have gone to a setter of the object's class, and then it has added no field.
  if (Object.hasOwn(object, key) || key === "__proto__") object[OWNER]?.onNewKey();
  return isSet;
}
