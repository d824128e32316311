// The tracker can put a stand-in between an object and its prototype, to hear of new fields (see
// tracking/field-accessors.ts). Code that asks for an object's class has to look past that stand-in.

/** Maps each stand-in to the prototype that it stands in for. */
export const STAND_INS = new WeakMap<object, object | null>();

/** Returns the prototype that the game gave an object. */
export function prototypeOf(object: object): object | null {
  const prototype = Object.getPrototypeOf(object);
  if (prototype === Object.prototype || !STAND_INS.has(prototype)) return prototype;
  return STAND_INS.get(prototype) as object | null;
}
