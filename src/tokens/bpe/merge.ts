/**
 * Byte-pair merging joins the two neighbours that make the token of lowest rank, leftmost first, until no two make one.
 * A short pre-token is searched afresh for each join. A long one, such as a rule of dashes or a genome, goes through a
 * queue and in windows, which takes near-linear time and little memory.
 */
import { popHeap, pushHeap } from '../../util/heap.js';
import { NO_RANK, type Vocabulary } from './vocabulary.js';

/** The number of tokens in one pre-token. */
export type Merge = (utf8: Uint8Array, start: number, length: number) => number;

/** Up to this many bytes, searching for the lowest rank afresh is faster than keeping a queue. No token is longer. */
const SHORT = 128;

export function createMerge(vocabulary: Vocabulary, chain: Chain): Merge {
  const { ranks, next, load, join } = chain;

  /** Returns the lowest rank, with its place in the last seven bits. The loop has no branch to mispredict. */
  function lowest(length: number): number {
    let best = NO_RANK << 7;
    for (let at = 0; at < length; at = next[at] as number) {
      const gain = ((((ranks[at] as number) << 7) | at) - best) | 0;
      best = (best + (gain & (gain >> 31))) | 0;
    }
    return best;
  }

  return (utf8, start, length) => {
    if (length > SHORT) return mergeLong(vocabulary, chain, utf8.subarray(start, start + length));
    if (vocabulary.rankOf(utf8, start, start + length) !== NO_RANK) return 1;
    load(utf8, start, length);
    let count = length;
    for (let best = lowest(length); best >> 7 !== NO_RANK; best = lowest(length)) {
      join(best & 127);
      count--;
    }
    return count;
  };
}

/** The tokens of one pre-token, as a linked list. A token is known by the offset of its first byte in the pre-token. */
interface Chain {
  next: Int32Array;
  previous: Int32Array;
  /** The rank of each token joined to the next. */
  ranks: Int32Array;
  /** Makes each byte a token. */
  load(utf8: Uint8Array, start: number, length: number): void;
  /** Joins a token to the next. */
  join(at: number): void;
  /** Empties the cache of joins. */
  clear(): void;
}

export function createChain(vocabulary: Vocabulary, capacity: number): Chain {
  const bytes = new Uint8Array(capacity + 1);
  const next = new Int32Array(capacity + 1);
  const previous = new Int32Array(capacity + 1);
  const ranks = new Int32Array(capacity);
  /** Each token's rank, or for a single byte `NO_RANK` plus its value. None is 0, which marks an empty slot in `joins`. */
  const tokens = new Int32Array(capacity);
  /** Recent joins, three words each: two tokens, and the rank of what they make. */
  const joins = new Int32Array(3 << 15);

  function load(utf8: Uint8Array, start: number, length: number): void {
    for (let at = 0; at < length; at++) bytes[at] = utf8[start + at] as number;
    for (let at = 0; at < length; at++) {
      next[at] = at + 1;
      previous[at] = at - 1;
      tokens[at] = NO_RANK + (bytes[at] as number);
      ranks[at] = vocabulary.rankOfPair(bytes, at);
    }
    ranks[length - 1] = NO_RANK;
    next[length] = -1;
  }

  function rankWithNext(at: number): number {
    const following = next[at] as number;
    const end = next[following] as number;
    if (end === -1) return NO_RANK;
    const left = tokens[at] as number;
    const right = tokens[following] as number;
    const slot = 3 * ((Math.imul(left, 0x9e3779b1) ^ Math.imul(right, 0x85ebca6b)) >>> 17);
    if (joins[slot] !== left || joins[slot + 1] !== right) {
      joins[slot] = left;
      joins[slot + 1] = right;
      joins[slot + 2] = vocabulary.rankOf(bytes, at, end);
    }
    return joins[slot + 2] as number;
  }

  function join(at: number): void {
    const absorbed = next[at] as number;
    const after = next[absorbed] as number;
    const before = previous[at] as number;
    tokens[at] = ranks[at] as number;
    next[at] = after;
    previous[after] = at;
    ranks[absorbed] = NO_RANK;
    ranks[at] = rankWithNext(at);
    if (before >= 0) ranks[before] = rankWithNext(before);
  }

  return { next, previous, ranks, load, join, clear: () => void joins.fill(0) };
}

/** Makes every join of one rank, from left to right. */
function sweep(chain: Chain, queue: RankQueue, rank: number, places: number[]): void {
  const { ranks, previous } = chain;
  for (let at of places) {
    if (ranks[at] !== rank) continue;
    for (;;) {
      chain.join(at);
      const before = previous[at] as number;
      const left = before < 0 ? NO_RANK : (ranks[before] as number);
      const right = ranks[at] as number;
      if (left > rank && right > rank) {
        queue.add(left, before);
        queue.add(right, at);
        break;
      }
      // The join made a pair that ranks below this sweep, and so must go before the rest of it.
      if (left <= right) at = before;
    }
  }
}

/** Compares four bytes at a time, since in a long run this takes most of the time. */
function areEqual(a: Uint8Array, b: Uint8Array): boolean {
  const { length } = a;
  if (length !== b.length) return false;
  const left = new DataView(a.buffer, a.byteOffset);
  const right = new DataView(b.buffer, b.byteOffset);
  let at = 0;
  while (at + 4 <= length && left.getInt32(at, true) === right.getInt32(at, true)) at += 4;
  while (at < length && a[at] === b[at]) at++;
  return at === length;
}

/** Where each token of the pre-token ends. */
function tokenEnds(chain: Chain, preToken: Uint8Array): number[] {
  const queue = new RankQueue();
  chain.load(preToken, 0, preToken.length);
  for (let at = 0; at < preToken.length; at++) queue.add(chain.ranks[at] as number, at);
  for (let batch = queue.take(); batch; batch = queue.take()) sweep(chain, queue, batch.rank, batch.places);
  const ends: number[] = [];
  for (let at = 0; at < preToken.length; at = chain.next[at] as number) ends.push(chain.next[at] as number);
  return ends;
}

/**
 * A row of tokens is the encoding of its bytes if every two neighbours are the encoding of theirs. So windows that
 * overlap by a token, and agree on it, add up to the whole. Should two disagree, the pre-token is merged in one go.
 */
export function mergeLong(vocabulary: Vocabulary, chain: Chain, preToken: Uint8Array): number {
  const window = chain.ranks.length;
  let count = 0;
  let sharedLength: number | undefined;
  let previous: Uint8Array | undefined;
  let ends: number[] = [];
  for (let start = 0; ; ) {
    const bytes = preToken.subarray(start, start + window);
    // In a run of one character each window equals the one before, whose result is then reused.
    if (!previous || !areEqual(bytes, previous)) ends = tokenEnds(chain, bytes);
    previous = bytes;
    if ((sharedLength ?? ends[0]) !== ends[0]) break;
    if (start + window >= preToken.length) return count + ends.length;
    // The last tokens of a window may change with what follows, so they are merged again in the next.
    const settled = ends.findLastIndex((end) => end < window * (15 / 16)) + 1;
    if (settled === 0) break;
    const advance = ends[settled - 1] as number;
    sharedLength = (ends[settled] as number) - advance;
    count += settled;
    start += advance;
  }
  return tokenEnds(createChain(vocabulary, preToken.length), preToken).length;
}

/** Places in a pre-token, grouped by rank. The heap holds ranks rather than places, so a run costs no heap work per byte. */
class RankQueue {
  private readonly heap: number[] = [];
  private readonly places = new Map<number, number[]>();

  add(rank: number, place: number): void {
    if (rank === NO_RANK) return;
    const places = this.places.get(rank);
    if (places) places.push(place);
    else {
      this.places.set(rank, [place]);
      pushHeap(this.heap, rank);
    }
  }

  /** Removes the lowest rank and gives its places, from left to right. */
  take(): { rank: number; places: number[] } | undefined {
    const rank = this.heap[0];
    if (rank === undefined) return undefined;
    const places = this.places.get(rank) as number[];
    this.places.delete(rank);
    popHeap(this.heap);
    return { rank, places: places.length > 1 ? places.sort((a, b) => a - b) : places };
  }
}
