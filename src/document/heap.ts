/** Judges from its bytes how much heap some JSON will take. V8 aborts a process that runs out, so that must be known first. */
import { InputError } from '../util/errors.js';
import { LF } from './bytes.js';

/** The heap of the running program. It is taken to be endless, unless the CLI has assigned its own measure. */
export const heap = {
  /** Without `isSure` the answer may be no where only garbage is in the way, and takes no time. */
  hasRoom: (_bytes: number, _isSure?: boolean): boolean => true,
};

/** The heap that some work takes for each byte, each object or array, each further member, and each line. */
interface Cost {
  byte: number;
  /** What a byte takes in text that has more than ASCII, which V8 may store as two bytes a character. */
  wideByte: number;
  container: number;
  member: number;
  line: number;
}

export const COSTS = {
  /** The values, and the decoded text if that is not ASCII. */
  parsing: { byte: 1, wideByte: 4, container: 64, member: 32, line: 0 },
  /** The values, their transcripts, and some faults and edits. */
  holding: { byte: 1.2, wideByte: 2, container: 500, member: 32, line: 16 },
  /** More than any command was measured to take, on input that is all faults. */
  worst: { byte: 12, wideByte: 16, container: 2000, member: 600, line: 600 },
} satisfies Record<string, Cost>;

/** Even a very small heap has room for this much input. */
const ALWAYS_FITS_BYTES = 64 << 10;

interface Census {
  containers: number;
  members: number;
  lines: number;
  /** Set if there is more than ASCII. */
  isWide: boolean;
}

/** The bytes that were counted last. A large chunk is asked about several times, through different views of it. */
const counted = new WeakMap<ArrayBufferLike, { offset: number; length: number; census: Census }>();

export function censusOf(bytes: Uint8Array): Census {
  const { buffer, byteOffset: offset, length } = bytes;
  const known = counted.get(buffer);
  if (known?.offset === offset && known.length === length) return known.census;
  const census = takeCensus(bytes);
  counted.set(buffer, { offset, length, census });
  return census;
}

/** What each byte adds to four counts that share one integer, eight bits each. That sum stays in a register. */
const TALLIES = new Int32Array(256).fill(1 << 24, 0x80);
TALLIES[0x7b] = 1;
TALLIES[0x5b] = 1;
TALLIES[0x2c] = 1 << 8;
TALLIES[LF] = 1 << 16;
/** The most bytes, in whole words, that cannot overflow a count. */
const TALLIED_BYTES = 252;

const tallyOf = (byte: number): number => TALLIES[byte & 0xff] as number;

function tallyIn(view: DataView, start: number, end: number): number {
  let tally = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    tally = (tally + tallyOf(word) + tallyOf(word >> 8) + tallyOf(word >> 16) + tallyOf(word >> 24)) | 0;
  }
  for (; at < end; at++) tally = (tally + tallyOf(view.getUint8(at))) | 0;
  return tally;
}

/** Brackets and commas inside strings count too, since a string may hold JSON that is parsed in its turn. */
function takeCensus({ buffer, byteOffset, length }: Uint8Array): Census {
  const view = new DataView(buffer, byteOffset, length);
  const census = { containers: 0, members: 0, lines: 0, isWide: false };
  for (let start = 0; start < length; start += TALLIED_BYTES) {
    const tally = tallyIn(view, start, Math.min(start + TALLIED_BYTES, length));
    census.containers += tally & 0xff;
    census.members += (tally >> 8) & 0xff;
    census.lines += (tally >> 16) & 0xff;
    census.isWide ||= tally >> 24 !== 0;
  }
  return census;
}

export function fitsHeap(bytes: Uint8Array, cost: Cost): boolean {
  const { length } = bytes;
  // Most input is so small that it fits whatever it holds, and need not be counted.
  if (length <= ALWAYS_FITS_BYTES || heap.hasRoom((length * cost.container) / 2, false)) return true;
  const { containers, members, lines, isWide } = censusOf(bytes);
  const text = length * (isWide ? cost.wideByte : cost.byte);
  return heap.hasRoom(text + containers * cost.container + members * cost.member + lines * cost.line);
}

export function refuseUnlessFits(bytes: Uint8Array, cost: Cost, line?: number): void {
  if (!fitsHeap(bytes, cost)) throw outOfHeap(line);
}

export const RAISE_HEAP = 'raise --max-old-space-size in NODE_OPTIONS';

export function outOfHeap(line?: number): InputError {
  return new InputError(
    `what starts here is held whole, and needs more memory than this heap has: put each conversation on a line of its own, split a long one, or ${RAISE_HEAP}`,
    line ?? 1,
  );
}

export function heapFilled(line?: number): InputError {
  return new InputError(
    `what this command keeps of its input does not fit the heap: give it less at a time, or ${RAISE_HEAP}`,
    line,
  );
}
