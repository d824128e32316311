// Types that look into the type of a state, as path.ts looks into its values. Each takes a union member by member, and
// goes only one level deep, so recursive state types are no problem.

/** A function, which is never data. */
export type Method = (...values: never) => unknown;

/** A container whose entries are not fields. */
export type Collection = readonly unknown[] | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>;

/** The members of a union that are objects with fields. */
export type ObjectsIn<T> = T extends Collection | Method | string | number | bigint | boolean
  ? never
  : T extends object
    ? T
    : never;

/** Whether a member of an object is a method, which includes an optional one. */
export type IsMethod<Member> = 0 extends 1 & Member
  ? false
  : [NonNullable<Member>] extends [never]
    ? false
    : [NonNullable<Member>] extends [Method]
      ? true
      : false;

/** The keys of an object that hold data. */
export type DataKey<T> = keyof {
  [Key in keyof T as Key extends symbol ? never : IsMethod<T[Key]> extends true ? never : Key]: true;
};

/** A key as it is written in a path. At run time, the keys `1` and `"1"` of an object are the same. */
export type KeyText<Key> = Key extends string | number | bigint | boolean ? `${Key}` : never;

/** The key of an object that has this name, or never. */
export type KeyNamed<T, Name> = Name extends keyof T
  ? Name
  : Name extends number
    ? `${Name}` & keyof T
    : Name extends `${infer Index extends number}`
      ? Index & keyof T
      : never;

/** The names of the fields that any member of a union has. */
export type FieldName<T> = T extends ObjectsIn<T> ? KeyText<keyof T> : never;

/** The members of a union that have a field. */
export type HoldersOf<T, Name> = T extends ObjectsIn<T> ? ([KeyNamed<T, Name>] extends [never] ? never : T) : never;

/** The type of a field while it is present, in those members of a union that have it. */
export type FieldValue<T, Name> = T extends ObjectsIn<T> ? Required<T>[KeyNamed<T, Name> & keyof T] : never;

/** The type of the values in any kind of container. */
export type ElementOf<T> = T extends readonly (infer Item)[]
  ? Item
  : T extends ReadonlyMap<unknown, infer Value>
    ? Value
    : T extends ReadonlySet<infer Member>
      ? Member
      : T extends ObjectsIn<T>
        ? Required<T>[DataKey<T> & keyof T]
        : never;
