/** Measures V8's heap, and keeps it small while a long conversation is held. */
import { censusOf, heap, heapFilled } from '../document/heap.js';
import { lazy } from '../util/collections.js';
import { builtin, setKnownFlags, v8 } from './engine.js';

/** V8's limit includes the space for new objects, in which nothing can stay. */
const YOUNG_BYTES = 48 << 20;
/** V8 gives up before the heap is quite full. */
const USABLE = 0.9;

/** The size of the heap. A flag that sets it is believed first, as the space for new objects differs between versions. */
export const heapSize = lazy((): number => {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const megabytes = Number([...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1]);
  const limit = v8().getHeapStatistics().heap_size_limit;
  return megabytes > 0 ? Math.min(megabytes * 2 ** 20, limit) : Math.max(limit - YOUNG_BYTES, limit / 4);
});

/** How much of the heap can be filled. */
export const heapLimit = (): number => heapSize() * USABLE;

const heapUsed = (): number => v8().getHeapStatistics().used_heap_size;

const collector = lazy((): (() => void) => {
  v8().setFlagsFromString('--expose-gc');
  return (builtin()('node:vm') as typeof import('node:vm')).runInNewContext('gc');
});

/** Has large input refused where it would not fit. Garbage is collected before the answer is no. */
export function useNodeHeap(): void {
  heap.hasRoom = (bytes, isSure = true) => {
    const limit = heapLimit();
    if (bytes > limit || bytes + heapUsed() <= limit) return bytes <= limit;
    if (!isSure) return false;
    collector()();
    return bytes + heapUsed() <= limit;
  };
}

/** Whether what is in use takes more than this share of the heap. */
export const isHeapFullerThan = (share: number): boolean => !heap.hasRoom(heapLimit() * (1 - share));

/** The heap is looked at whenever this much more has been read, and must have a quarter free for the last steps. */
const WATCHED_BYTES = 256 << 10;
const FULL_HEAP = 0.75;

/** Some commands keep something of every conversation. Returns a function that stops the reading before that is too much. */
export function heapWatcher(): (size: number, line: number) => void {
  let unwatched = 0;
  return (size, line) => {
    unwatched += size;
    if (unwatched < WATCHED_BYTES) return;
    unwatched = 0;
    if (isHeapFullerThan(FULL_HEAP)) throw heapFilled(line);
  };
}

/** In input of this size, with an object or an array for every so many bytes, V8's reserve is much of the process. */
const DENSE = { size: 1 << 20, bytesPerContainer: 120 };

const isDense = (bytes: Uint8Array): boolean =>
  bytes.length > DENSE.size && censusOf(bytes).containers * DENSE.bytesPerContainer > bytes.length;

/**
 * Does some work on these bytes. V8 lets its heap grow to four times what is in use before it collects. If the bytes
 * hold many values, it is made to collect sooner, which trades some time for up to a third of the peak.
 */
export async function sparingMemory<T>(bytes: Uint8Array, work: () => T | Promise<T>): Promise<T> {
  if (!isDense(bytes)) return work();
  setGrowth(15, 1);
  try {
    return await work();
  } finally {
    setGrowth(0, 2);
  }
}

function setGrowth(percent: number, youngFactor: number): void {
  v8().setFlagsFromString(`--heap-growing-percent=${percent}`);
  setKnownFlags(`--semi-space-growth-factor=${youngFactor}`);
}
