/** Values that a library caller can pass and that JSON text cannot hold: bytes, instances with getters, and cycles. */
import { MAX_NESTING } from './text.js';
import { isContainer, isObject, type JsonObject, type Key, type Path, setOwn } from './value.js';

/** The bytes of a buffer, or of any view of one. It avoids `instanceof`, which fails across realms, as under Jest. */
export function bytesOf(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  const isBuffer = isContainer(value) && /ArrayBuffer\]$/.test(Object.prototype.toString.call(value));
  return isBuffer ? new Uint8Array(value as unknown as ArrayBuffer) : undefined;
}

/** The names of the getters that an object inherits from its class. */
function gettersOf(object: object): string[] {
  const names: string[] = [];
  // The walk stops short of the root prototype, whose only getter is `__proto__`.
  for (let at = Object.getPrototypeOf(object); at && Object.getPrototypeOf(at); at = Object.getPrototypeOf(at)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(at))) if (get) names.push(name);
  }
  return names;
}

const UNREADABLE = Symbol('unreadable');

function read(object: JsonObject, key: string): unknown {
  try {
    return object[key];
  } catch {
    return UNREADABLE;
  }
}

/**
 * A shallow copy in which the `edited` fields can be set. An instance keeps its class, unless its data lies behind
 * getters. Such a copy could not be edited, or would lack the private fields, so it is a plain object of that data.
 */
export function copyOf(object: JsonObject, edited: { has(key: Key): boolean }): JsonObject {
  const copy: JsonObject = Object.setPrototypeOf({ ...object }, Object.getPrototypeOf(object));
  const getters = gettersOf(object);
  const isLost = (key: string): boolean => typeof read(copy, key) !== typeof read(object, key);
  if (!getters.some((key) => edited.has(key) || isLost(key))) return copy;
  const plain = { ...object };
  for (const key of getters) {
    // A field such as `_content` backs the getter of that name, and would keep the text that an edit removes.
    delete plain[`_${key}`];
    const value = read(object, key);
    if (value !== undefined && value !== UNREADABLE) setOwn(plain, key, value);
  }
  return plain;
}

/** Finds the first value that keeps `root` from being read or written as JSON. */
export function notJsonIn(root: unknown): { path: Path; problem: string } | undefined {
  const path: Key[] = [];
  const ancestors = new Set<unknown>();
  const seen = new Set<unknown>();

  function problemOf(value: unknown): string | undefined {
    if (value === UNREADABLE) return 'has a getter or a toJSON that throws';
    if (ancestors.has(value)) return 'is part of a cycle';
    if (!isContainer(value) || ArrayBuffer.isView(value) || seen.has(value)) return undefined;
    if (path.length > MAX_NESTING) {
      path.length = 4;
      return `is nested more than ${MAX_NESTING} levels deep`;
    }
    seen.add(value);
    ancestors.add(value);
    const data = serialized(value as JsonObject);
    if (data === UNREADABLE) return problemOf(data);
    for (const key of [...(isContainer(data) ? Object.keys(data) : []), ...(isObject(data) ? gettersOf(data) : [])]) {
      path.push(key);
      const problem = problemOf(read(data as JsonObject, key));
      if (problem) return problem;
      path.pop();
    }
    ancestors.delete(value);
    return undefined;
  }

  const problem = problemOf(root);
  return problem === undefined ? undefined : { path, problem };
}

/** What `JSON.stringify` would go on to write of an object. */
function serialized(object: JsonObject): unknown {
  try {
    return typeof object.toJSON === 'function' ? object.toJSON() : object;
  } catch {
    return UNREADABLE;
  }
}
