/** Counts the tokens of a string without ever listing them. Special tokens such as `<|endoftext|>` are plain text. */
import { END } from './characters.js';
import { createMerger } from './merge.js';
import { endOfCl100kPiece, endOfO200kPiece } from './pieces.js';
import { type Encoding, NO_RANK, Vocabulary } from './vocabulary.js';

export type Counter = (text: string) => number;

/** Strings up to this length share one buffer. A longer one gets its own, which is not kept. */
const SHARED_LENGTH = 1 << 16;
const shared = new Uint8Array(3 * SHARED_LENGTH + 1);
const encoder = new TextEncoder();

export function createCounter(encoding: Encoding): Counter {
  const vocabulary = new Vocabulary(encoding);
  const merge = createMerger(vocabulary);
  const endOfPiece = encoding === 'o200k' ? endOfO200kPiece : endOfCl100kPiece;
  return (text) => {
    const bytes = text.length <= SHARED_LENGTH ? shared : new Uint8Array(Buffer.byteLength(text) + 1);
    const length = encoder.encodeInto(text, bytes).written;
    bytes[length] = END;
    let count = 0;
    for (let start = 0, end = 0; start < length; start = end) {
      end = endOfPiece(bytes, start);
      count += end - start === 1 || vocabulary.rankOf(bytes, start, end) !== NO_RANK ? 1 : merge(bytes, start, end);
    }
    return count;
  };
}

function onFirstUse(encoding: Encoding): Counter {
  let counter: Counter | undefined;
  return (text) => {
    counter ??= createCounter(encoding);
    return counter(text);
  };
}

export const counters: Record<Encoding | 'approx', Counter> = {
  o200k: onFirstUse('o200k'),
  cl100k: onFirstUse('cl100k'),
  approx: (text) => Math.ceil(text.length / 4),
};
