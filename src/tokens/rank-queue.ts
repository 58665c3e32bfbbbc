import { NO_RANK } from './vocabulary.js';

interface Bucket {
  places: Int32Array;
  size: number;
  sorted: boolean;
}

/** Places in a piece, grouped by rank, with the ranks in a binary heap. */
export class RankQueue {
  private readonly heap: number[] = [];
  private readonly buckets = new Map<number, Bucket>();

  add(rank: number, place: number): void {
    if (rank === NO_RANK) return;
    const bucket = this.buckets.get(rank) ?? this.open(rank, place);
    if (bucket.size === bucket.places.length) {
      const grown = new Int32Array(bucket.size * 2);
      grown.set(bucket.places);
      bucket.places = grown;
    }
    if (place < (bucket.places[Math.max(bucket.size - 1, 0)] as number)) bucket.sorted = false;
    bucket.places[bucket.size++] = place;
  }

  /** Removes the lowest rank and gives its places, from left to right. */
  take(): { rank: number; places: Int32Array } | undefined {
    const rank = this.heap[0];
    if (rank === undefined) return undefined;
    const { places, size, sorted } = this.buckets.get(rank) as Bucket;
    this.buckets.delete(rank);
    this.removeTop();
    return { rank, places: sorted ? places.subarray(0, size) : places.subarray(0, size).sort() };
  }

  private open(rank: number, place: number): Bucket {
    const { heap } = this;
    let at = heap.length;
    for (; at > 0 && (heap[(at - 1) >> 1] as number) > rank; at = (at - 1) >> 1)
      heap[at] = heap[(at - 1) >> 1] as number;
    heap[at] = rank;
    const bucket = { places: new Int32Array(8).fill(place), size: 0, sorted: true };
    this.buckets.set(rank, bucket);
    return bucket;
  }

  private removeTop(): void {
    const { heap } = this;
    const last = heap.pop() as number;
    if (heap.length === 0) return;
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && (heap[child + 1] as number) < (heap[child] as number)) child++;
      if ((heap[child] as number) > last) break;
      heap[at] = heap[child] as number;
      at = child;
    }
    heap[at] = last;
  }
}
