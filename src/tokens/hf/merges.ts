/**
 * Byte-pair merging by a Hugging Face list of merges. It differs from the merging in bpe/, where any two neighbours
 * join if their bytes make a token: here only a listed pair does, and the place in the list is its rank.
 */
import { popHeap, pushHeap } from '../../util/heap.js';
import type { CountText } from '../encodings.js';

export interface BpeModel {
  vocab: Record<string, number>;
  merges: (string | [string, string])[];
  /** A word that is a token is taken whole, even if no merges lead to it. */
  ignore_merges?: boolean;
}

const NONE = -1;
/** A candidate is one number, which sorts by rank and then by place: its place, plus its rank times this. */
const PLACES = 2 ** 31;

/** The character that stands for each byte in a byte-level vocabulary. Bytes that do not print are moved past 255. */
function byteAlphabet(): string[] {
  let moved = 256;
  const prints = (byte: number): boolean => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCharCode(prints(byte) ? byte : moved++));
}

/** Returns the rank of a pair of tokens, and by rank the token that each merge makes. */
function indexMerges({ vocab, merges }: BpeModel) {
  const bits = Math.ceil(Math.log2(2 * merges.length + 2));
  /** Open addressing, three words a slot: the two tokens, and the rank. */
  const slots = new Int32Array(3 << bits).fill(NONE);
  const made = new Int32Array(merges.length);

  function slotOf(left: number, right: number): number {
    let at = 3 * ((Math.imul(left, 0x9e3779b1) + Math.imul(right, 0x85ebca6b)) >>> (32 - bits));
    while (slots[at] !== NONE && (slots[at] !== left || slots[at + 1] !== right)) at = (at + 3) % slots.length;
    return at;
  }

  merges.forEach((merge, rank) => {
    const [first = '', second = ''] = typeof merge === 'string' ? merge.split(' ') : merge;
    const [left, right, joined] = [vocab[first], vocab[second], vocab[first + second]];
    if (left === undefined || right === undefined || joined === undefined)
      throw new Error('a merge names a token that is not in the vocabulary');
    const at = slotOf(left, right);
    slots[at] = left;
    slots[at + 1] = right;
    slots[at + 2] = rank;
    made[rank] = joined;
  });
  return { made, rankOf: (left: number, right: number) => slots[slotOf(left, right) + 2] as number };
}

/** Returns a function that counts the tokens of one pre-token. A byte that the vocabulary lacks is dropped. */
export function createWordCounter(model: BpeModel): CountText {
  const { made, rankOf } = indexMerges(model);
  const alphabet = byteAlphabet();
  const tokenOfByte = alphabet.map((character) => model.vocab[character] ?? NONE);
  const encoder = new TextEncoder();

  function merge(tokens: number[]): number {
    const next = tokens.map((_, at) => at + 1);
    const previous = tokens.map((_, at) => at - 1);
    const heap: number[] = [];
    const rankAt = (at: number): number =>
      at < 0 || tokens[at] === NONE || (next[at] as number) === tokens.length
        ? NONE
        : rankOf(tokens[at] as number, tokens[next[at] as number] as number);
    const offer = (at: number): void => {
      const rank = rankAt(at);
      if (rank !== NONE) pushHeap(heap, rank * PLACES + at);
    };
    for (let at = 0; at < tokens.length; at++) offer(at);
    let count = tokens.length;
    while (heap.length > 0) {
      const candidate = popHeap(heap);
      const rank = Math.floor(candidate / PLACES);
      const at = candidate - rank * PLACES;
      // An earlier merge may have taken one of the two.
      if (rankAt(at) !== rank) continue;
      const absorbed = next[at] as number;
      const after = next[absorbed] as number;
      tokens[at] = made[rank] as number;
      tokens[absorbed] = NONE;
      next[at] = after;
      if (after < tokens.length) previous[after] = at;
      count--;
      offer(previous[at] as number);
      offer(at);
    }
    return count;
  }

  return (word) => {
    const bytes = Array.from(encoder.encode(word));
    if (model.ignore_merges && Object.hasOwn(model.vocab, bytes.map((byte) => alphabet[byte]).join(''))) return 1;
    return merge(bytes.map((byte) => tokenOfByte[byte] as number).filter((token) => token !== NONE));
  };
}
