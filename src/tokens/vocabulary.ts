/**
 * A vocabulary is a hash table built ahead of time by scripts/vocabulary.mjs and used as it lies in the file.
 * In 32-bit words: the number of bits in a slot's index, the number of tokens, then `slots`, `pairs` and `starts`.
 * The bytes of all tokens follow.
 */
import { readVocabulary } from '../io/assets.js';

export type Encoding = 'o200k' | 'cl100k';

const RANK_BITS = 18;
/** The rank of bytes that are no token: above every real one. */
export const NO_RANK = 1 << RANK_BITS;

export interface Vocabulary {
  rankOf(bytes: Uint8Array, start: number, end: number): number;
  /** The rank of the two bytes at `at`. */
  rankOfPair(bytes: Uint8Array, at: number): number;
}

export function loadVocabulary(encoding: Encoding): Vocabulary {
  const { buffer, byteOffset, length } = readVocabulary(encoding);
  let offset = byteOffset;
  const words = (count: number) => {
    offset += 4 * count;
    return new Int32Array(buffer, offset - 4 * count, count);
  };
  const [bits = 0, tokens = 0] = words(2);
  /** Open addressing. A slot holds 14 bits of the token's hash above its rank plus one; 0 is empty. */
  const slots = words(1 << bits);
  const pairs = words(1 << 16);
  /** By rank, where a token begins in `spellings`. */
  const starts = words(tokens + 1);
  const spellings = new Uint8Array(buffer, offset, byteOffset + length - offset);

  function spells(rank: number, bytes: Uint8Array, start: number, end: number): boolean {
    const distance = (starts[rank] as number) - start;
    if (starts[rank + 1] !== end + distance) return false;
    for (let at = start; at < end; at++) if (bytes[at] !== spellings[at + distance]) return false;
    return true;
  }

  function rankOf(bytes: Uint8Array, start: number, end: number): number {
    let hash = 1;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] as number), 0x9e3779b1);
    for (let slot = hash >>> (32 - bits); ; slot = (slot + 1) & (slots.length - 1)) {
      const entry = slots[slot] as number;
      if (entry === 0) return NO_RANK;
      if ((entry ^ (hash << RANK_BITS)) >>> RANK_BITS !== 0) continue;
      const rank = (entry & (NO_RANK - 1)) - 1;
      if (spells(rank, bytes, start, end)) return rank;
    }
  }

  return {
    rankOf,
    rankOfPair: (bytes, at) => pairs[((bytes[at] as number) << 8) | (bytes[at + 1] as number)] as number,
  };
}
