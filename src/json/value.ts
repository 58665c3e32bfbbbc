export type JsonObject = Record<string, unknown>;
export type Key = string | number;
export type Path = readonly Key[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isContainer(value: unknown): value is JsonObject | unknown[] {
  return typeof value === 'object' && value !== null;
}

/** An integer too long for a double is read as a `bigint`. */
export const isNumeric = (value: unknown): boolean => typeof value === 'number' || typeof value === 'bigint';

/** Python dumps write absent fields as null, so presence is always judged by value. */
export function isPresent(value: unknown): boolean {
  return value !== undefined && value !== null;
}

const NO_FIELDS: JsonObject = Object.freeze({});

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : NO_FIELDS;
}

/** The empty list is made afresh, since a shared frozen one would put every loop that meets it on a slow path. */
export function asArray(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const key of path) {
    if (!isContainer(value) || !Object.hasOwn(value, key)) return undefined;
    value = (value as JsonObject)[key];
  }
  return value;
}

/** Assigns `__proto__` as data, like any other key. */
export function setOwn(object: JsonObject, key: string, value: unknown): void {
  if (key === '__proto__') {
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  } else object[key] = value;
}

/** An RFC 6901 JSON pointer. */
export function pointerOf(path: Path): string {
  let pointer = '';
  for (const key of path) {
    const isPlain = typeof key === 'number' || !(key.includes('~') || key.includes('/'));
    pointer += `/${isPlain ? key : key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
  }
  return pointer;
}

/** The path to the shallowest field, at most `depth` keys down, that is wanted. */
export function findField(
  root: unknown,
  depth: number,
  wanted: (value: unknown, key: string) => boolean,
): Path | undefined {
  let level: [Path, unknown][] = [[[], root]];
  for (let left = depth; left > 0; left--) {
    level = level.flatMap(([path, value]) =>
      isObject(value) && !ArrayBuffer.isView(value)
        ? Object.entries(value).map(([key, child]): [Path, unknown] => [[...path, key], child])
        : [],
    );
    const found = level.find(([path, value]) => wanted(value, String(path.at(-1))));
    if (found) return found[0];
  }
  return undefined;
}
