/** Byte-pair merging: join the two neighbours that make the token of lowest rank, leftmost first, until none do. */
import { RankQueue } from './rank-queue.js';
import { NO_RANK, type Vocabulary } from './vocabulary.js';

/** Up to this many bytes, searching for the lowest rank afresh is faster than keeping a queue. */
const SHORT = 128;

/** The tokens of a piece as a linked list. A token is known by the offset of its first byte in the piece. */
class Chain {
  readonly next: Int32Array;
  readonly previous: Int32Array;
  /** The rank of each token joined to the next. */
  readonly ranks: Int32Array;
  count = 0;
  private bytes: Uint8Array = NO_BYTES;
  private start = 0;
  private length = 0;

  constructor(
    private readonly vocabulary: Vocabulary,
    capacity: number,
  ) {
    this.next = new Int32Array(capacity);
    this.previous = new Int32Array(capacity + 1);
    this.ranks = new Int32Array(capacity);
  }

  /** Makes each byte a token. */
  load(bytes: Uint8Array, start: number, length: number): void {
    this.bytes = bytes;
    this.start = start;
    this.length = length;
    this.count = length;
    for (let at = 0; at < length; at++) {
      this.next[at] = at + 1;
      this.previous[at] = at - 1;
      this.ranks[at] = this.vocabulary.rankOfPair(bytes, start + at);
    }
    this.ranks[length - 1] = NO_RANK;
  }

  /** Lets go of the text, which may be huge, and gives the number of tokens. */
  unload(): number {
    this.bytes = NO_BYTES;
    return this.count;
  }

  join(at: number): void {
    const { next, previous, ranks } = this;
    const absorbed = next[at] as number;
    const after = next[absorbed] as number;
    const before = previous[at] as number;
    next[at] = after;
    previous[after] = at;
    ranks[absorbed] = NO_RANK;
    ranks[at] = after < this.length ? this.rankOf(at, next[after] as number) : NO_RANK;
    if (before >= 0) ranks[before] = this.rankOf(before, after);
    this.count--;
  }

  private rankOf(from: number, to: number): number {
    return this.vocabulary.rankOf(this.bytes, this.start + from, this.start + to);
  }
}

const NO_BYTES = new Uint8Array(0);

function mergeBySearch(chain: Chain, length: number): void {
  const { ranks } = chain;
  for (;;) {
    let lowest = NO_RANK;
    let best = -1;
    for (let at = 0; at < length - 1; at++) {
      if ((ranks[at] as number) >= lowest) continue;
      lowest = ranks[at] as number;
      best = at;
    }
    if (best === -1) return;
    chain.join(best);
  }
}

/** Takes one rank at a time and sweeps its places from left to right, so a long run costs no heap work per byte. */
function mergeByQueue(chain: Chain, length: number): void {
  const { ranks, previous } = chain;
  const rankAt = (at: number) => (at < 0 ? NO_RANK : (ranks[at] as number));
  const queue = new RankQueue();
  for (let at = 0; at < length; at++) queue.add(rankAt(at), at);
  for (let batch = queue.take(); batch; batch = queue.take()) {
    const { rank, places } = batch;
    for (let index = 0; index < places.length; index++) {
      let at = places[index] as number;
      if (ranks[at] !== rank) continue;
      let before: number;
      // A join can make a pair that ranks below this sweep. It lies beside the join, and must go first.
      for (;;) {
        chain.join(at);
        before = previous[at] as number;
        if (Math.min(rankAt(before), rankAt(at)) > rank) break;
        if (rankAt(before) <= rankAt(at)) at = before;
      }
      queue.add(rankAt(before), before);
      queue.add(rankAt(at), at);
    }
  }
}

/** Gives a function that counts the tokens of one piece. */
export function createMerger(vocabulary: Vocabulary): (bytes: Uint8Array, start: number, end: number) => number {
  const reused = new Chain(vocabulary, SHORT);
  return (bytes, start, end) => {
    const length = end - start;
    const chain = length <= SHORT ? reused : new Chain(vocabulary, length);
    chain.load(bytes, start, length);
    if (length <= SHORT) mergeBySearch(chain, length);
    else mergeByQueue(chain, length);
    return chain.unload();
  };
}
