/** Reads the caller's history, and builds the output from the caller's own objects, which are never mutated. */

import { locationsIn } from '../detect/locate.js';
import { openHistory, storeHistory } from '../detect/open.js';
import { type Origins, patch } from '../json/patch.js';
import { pointerOf, valueAt } from '../json/value.js';
import type { ReadOptions } from '../model/context.js';
import type { HistoryLocation } from '../model/format.js';
import { programOf, unreadProgram } from '../model/programs.js';
import type { Revision } from '../model/revision.js';
import { ConvopackError } from '../util/errors.js';

/** An array of messages, or a request body or wrapper that holds one. */
export type History = readonly unknown[] | Record<string, unknown> | (object & NotBuiltIn);

/** Rules out a `Date`, a `Map` and a `Promise` that was not awaited, by symbols that no request has. */
export interface NotBuiltIn {
  [Symbol.toPrimitive]?: never;
  [Symbol.toStringTag]?: never;
}

/**
 * As part of a constraint, this makes the compiler keep the literal types of a request that is written inline, such as
 * `role: 'user'`. A `const` type parameter would too, but its arrays are read-only, and the SDKs refuse those.
 */
export interface InlineJson {
  [key: string]: '' | true | InlineJson | (InlineJson | '')[] | undefined;
  // Packing may shorten free text, so these two stay plain strings.
  content?: InlineJson[];
  text?: undefined;
}

export type MessageOf<T> = T extends readonly (infer M)[]
  ? M
  : T extends { messages: readonly (infer M)[] } | { contents: readonly (infer M)[] } | { input: readonly (infer M)[] }
    ? M
    : unknown;

export interface Opened<T> {
  revision: Revision;
  place: HistoryLocation;
  /** The value around the request body, such as a line of a batch. */
  holder: unknown;
  /** Returns the caller's value with a revision's changes. Whatever they do not touch is the caller's own object. */
  outputOf(revision: Revision): T;
}

export function openAll<T>(input: T, options: ReadOptions): Opened<T>[] {
  const isEmpty = Array.isArray(input) && input.length === 0;
  const places = isEmpty ? [{ path: [], ref: { root: input, list: [], inner: [] } }] : locationsIn(input, options.path);
  if (places.length === 0) {
    const program = programOf([input]);
    throw new ConvopackError(
      `no conversation found: ${program ? unreadProgram(program) : 'pass an array of messages or a request body, or name the history with `path`'}`,
      { code: 'NO_CONVERSATION' },
    );
  }
  return places.map((place) => {
    const origins: Origins = new Map();
    return {
      revision: openHistory(
        place,
        options,
        (path) => ({ path: pointerOf([...place.path, ...(place.encode && !place.keepsPaths ? [] : path)]) }),
        origins,
      ),
      place,
      holder: valueAt(input, place.path.slice(0, -1)),
      outputOf: (revision) => patch(input, storeHistory(place, revision), origins),
    };
  });
}

export function open<T>(input: T, options: ReadOptions): Opened<T> {
  const [only, ...more] = openAll(input, options);
  if (!only || more.length > 0)
    throw new ConvopackError(`the input holds ${more.length + 1} conversations: pass one at a time`, {
      code: 'INVALID_INPUT',
    });
  return only;
}
