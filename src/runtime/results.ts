/** Reads and copies what a JavaScript tool returns or throws. */
import { asObject, isContainer, isObject, type JsonObject, setOwn } from '../json/value.js';
import type { UnknownReason } from '../model/trail.js';
import { hashResult } from '../policy/hash.js';
import { isPlainObject, MAX_DEPTH } from '../policy/key.js';
import type { ResultKind, Settled, Snapshot } from './call.js';

export const plainResults: ResultKind = {
  failed(value) {
    if (!isObject(value)) return false;
    const flagged = value.isError === true || value.status === 'error' || value.ok === false || value.success === false;
    return flagged || Boolean(value.error) || value instanceof Error;
  },
  snapshot: snapshotOf,
  hashes: (value) => ({ result: hashResult(value) }),
};

/** The names, codes and messages with which common clients say that they stopped waiting for an answer. */
const NO_ANSWER: readonly [UnknownReason, RegExp][] = [
  ['timeout', /time(d|s)?[ _-]?out|deadline|^(408|504|-32001)$/i],
  ['lost', /ECONNRESET|EPIPE|UND_ERR_SOCKET|socket hang up|connection (was )?(closed|lost|reset|terminated)|^502$/i],
  ['cancelled', /AbortError|ABORT_ERR|ECONNABORTED|Cancell?edError|ERR_CANCELED|(request|operation) was aborted/i],
];
const MAX_CAUSES = 4;

/** Says why a failure leaves it open whether the call took effect, or returns `undefined` if it does not. */
export function unknownReasonOf(failure: unknown, depth = 0): UnknownReason | undefined {
  const { name, code, status, statusCode, message, cause, error } = asObject(failure);
  const signs = [failure, name, code, status, statusCode, message].filter((sign) => /string|number/.test(typeof sign));
  const known = NO_ANSWER.find(([, pattern]) => signs.some((sign) => pattern.test(String(sign).slice(0, 500))));
  const inner = cause ?? error;
  return known?.[0] ?? (inner && depth < MAX_CAUSES ? unknownReasonOf(inner, depth + 1) : undefined);
}

const BYTES_PER_VALUE = 16;

/**
 * Returns `undefined` where no faithful copy can be made: for a class instance, a function, a stream or a cycle.
 * `structuredClone` is not used, because it is slower and silently strips an instance of its class.
 */
export function snapshotOf(value: unknown): Snapshot | undefined {
  const tally = { bytes: 0 };
  try {
    const kept = copyAt(value, 0, tally);
    return { bytes: tally.bytes, open: () => copyAt(kept, 0, { bytes: 0 }) };
  } catch {
    return undefined;
  }
}

function copyAt(value: unknown, depth: number, tally: { bytes: number }): unknown {
  tally.bytes += BYTES_PER_VALUE + (typeof value === 'string' ? 2 * value.length : 0);
  if (value === null || (typeof value !== 'object' && typeof value !== 'function')) return value;
  if (depth > MAX_DEPTH) throw new RangeError('too deep to copy');
  const inner = (item: unknown): unknown => copyAt(item, depth + 1, tally);
  // The prototype of a plain array is itself an array; that of a subclass, such as a driver's row list, is not.
  if (Array.isArray(value) && Array.isArray(Object.getPrototypeOf(value))) return value.map(inner);
  if (isPlainObject(value) && !(Symbol.asyncIterator in value)) {
    const object: JsonObject = {};
    for (const key of Object.keys(value)) setOwn(object, key, inner(value[key]));
    return object;
  }
  if (value instanceof Date) return new Date(value);
  if (value instanceof URL) return new URL(value);
  if (value instanceof Set && value.constructor === Set) return new Set([...value].map(inner));
  if (value instanceof Map && value.constructor === Map) {
    return new Map([...value].map(([key, item]) => [inner(key), inner(item)]));
  }
  if (!ArrayBuffer.isView(value) && !(value instanceof ArrayBuffer)) throw new TypeError('cannot be copied');
  tally.bytes += value.byteLength;
  // This keeps a Node `Buffer` one. Its own `slice` would not copy.
  return value instanceof Uint8Array ? Uint8Array.prototype.slice.call(value) : structuredClone(value);
}

export function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return isContainer(value) && Symbol.asyncIterator in value;
}

export function isAsyncIterator(value: unknown): value is AsyncIterable<unknown> {
  return isAsyncIterable(value) && 'next' in value;
}

/**
 * Yields the same items, and settles when they end, since a tool that yields is still running when it returns. The
 * result is the return value, as LangChain has it, or else the last item, as the AI SDK does.
 */
export function watched(source: AsyncIterable<unknown>, settle: (result: Settled) => void): AsyncIterable<unknown> {
  const iterator = source[Symbol.asyncIterator]();
  let last: unknown;
  let ended = false;

  function end(result: Settled): void {
    if (!ended) settle(result);
    ended = true;
  }

  async function advance(step: () => Promise<IteratorResult<unknown>> | undefined): Promise<IteratorResult<unknown>> {
    try {
      const result = (await step()) ?? { done: true, value: undefined };
      if (!result.done || result.value !== undefined) last = result.value;
      if (result.done) end({ thrown: false, value: last });
      return result;
    } catch (error) {
      end({ thrown: true, value: error });
      throw error;
    }
  }

  // A generator would not do here: one that is closed before its first item never runs, and so never settles.
  const stream: AsyncIterableIterator<unknown> = {
    next: (value) => advance(() => iterator.next(value)),
    return: (value) => advance(() => iterator.return?.(value)),
    throw: (error) => advance(() => iterator.throw?.(error) ?? Promise.reject(error)),
    [Symbol.asyncIterator]: () => stream,
  };
  return stream;
}
