/** A binary heap of numbers in a plain array, with the least on top. */

export function pushHeap(heap: number[], value: number): void {
  let at = heap.length;
  for (; at > 0 && (heap[(at - 1) >> 1] as number) > value; at = (at - 1) >> 1)
    heap[at] = heap[(at - 1) >> 1] as number;
  heap[at] = value;
}

/** Removes and returns the least number. The heap must not be empty. */
export function popHeap(heap: number[]): number {
  const least = heap[0] as number;
  const last = heap.pop() as number;
  let at = 0;
  for (let child = 1; child < heap.length; child = 2 * at + 1) {
    if (child + 1 < heap.length && (heap[child + 1] as number) < (heap[child] as number)) child++;
    if ((heap[child] as number) >= last) break;
    heap[at] = heap[child] as number;
    at = child;
  }
  if (heap.length > 0) heap[at] = last;
  return least;
}
