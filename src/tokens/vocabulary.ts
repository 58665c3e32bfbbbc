/**
 * A vocabulary is a hash table built ahead of time by scripts/vocabulary.mjs and used as it lies in the file.
 * In 32-bit words: the number of bits in a slot's index, the number of tokens, then `slots`, `pairs` and `starts`.
 * The bytes of all tokens follow.
 */
import { readFileSync } from 'node:fs';

export type Encoding = 'o200k' | 'cl100k';

const RANK_BITS = 18;
/** The rank of bytes that are no token: above every real one. */
export const NO_RANK = 1 << RANK_BITS;

function readTable(encoding: Encoding): Uint8Array {
  return readFileSync(new URL(`../../vocab/${encoding}.bin`, import.meta.url));
}

export function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 1;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] as number), 0x9e3779b1);
  return hash;
}

export class Vocabulary {
  /** Open addressing. A slot holds 14 bits of the token's hash above its rank plus one; 0 is empty. */
  private readonly slots: Int32Array;
  /** The rank of every two bytes. */
  private readonly pairs: Int32Array;
  /** By rank, where a token begins in `spellings`. */
  private readonly starts: Int32Array;
  private readonly spellings: Uint8Array;
  private readonly shift: number;

  constructor(encoding: Encoding) {
    const { buffer, byteOffset, length } = readTable(encoding);
    let offset = byteOffset;
    const words = (count: number) => {
      offset += 4 * count;
      return new Int32Array(buffer, offset - 4 * count, count);
    };
    const [bits = 0, tokens = 0] = words(2);
    this.shift = 32 - bits;
    this.slots = words(1 << bits);
    this.pairs = words(1 << 16);
    this.starts = words(tokens + 1);
    this.spellings = new Uint8Array(buffer, offset, byteOffset + length - offset);
  }

  rankOfPair(bytes: Uint8Array, at: number): number {
    return this.pairs[((bytes[at] as number) << 8) | (bytes[at + 1] as number)] as number;
  }

  rankOf(bytes: Uint8Array, start: number, end: number, hash = hashOf(bytes, start, end)): number {
    const { slots } = this;
    for (let slot = hash >>> this.shift; ; slot = (slot + 1) & (slots.length - 1)) {
      const entry = slots[slot] as number;
      if (entry === 0) return NO_RANK;
      if ((entry ^ (hash << RANK_BITS)) >>> RANK_BITS !== 0) continue;
      const rank = (entry & (NO_RANK - 1)) - 1;
      if (this.spells(rank, bytes, start, end)) return rank;
    }
  }

  private spells(rank: number, bytes: Uint8Array, start: number, end: number): boolean {
    const { starts, spellings } = this;
    const distance = (starts[rank] as number) - start;
    if (starts[rank + 1] !== end + distance) return false;
    for (let at = start; at < end; at++) if (bytes[at] !== spellings[at + distance]) return false;
    return true;
  }
}
