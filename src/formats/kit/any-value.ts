import { parseExact, textOf } from '../../json/text.js';
import { asArray, asObject, isContainer, isObject, type JsonObject } from '../../json/value.js';

/** The wrapped value from which each list or object was decoded. */
type Encodings = Map<unknown, unknown>;

/** OTLP wraps each value in an object that names its type. Jaeger leaves it bare. */
export function decodeValue(wrapped: unknown, encodings?: Encodings): unknown {
  if (!isObject(wrapped)) return wrapped ?? null;
  const value = unwrap(wrapped, encodings);
  if (isContainer(value)) encodings?.set(value, wrapped);
  return value;
}

/** A list of `{key, value}` as an object. */
export function decodePairs(pairs: unknown, encodings?: Encodings): JsonObject {
  const entries = asArray(pairs).map(asObject);
  return Object.fromEntries(entries.map(({ key, value }) => [textOf(key), decodeValue(value, encodings)]));
}

function unwrap({ arrayValue, kvlistValue, intValue, ...scalars }: JsonObject, encodings?: Encodings): unknown {
  if (intValue !== undefined) return parseExact(textOf(intValue));
  if (arrayValue) return asArray(asObject(arrayValue).values).map((item) => decodeValue(item, encodings));
  if (kvlistValue) return decodePairs(asObject(kvlistValue).values, encodings);
  return Object.values(scalars)[0] ?? null;
}
