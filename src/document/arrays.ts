/** One large JSON array of conversations, cut between its entries so that it streams as lines do, and joined again. */
import { locationsIn } from '../detect/locate.js';
import { endOfValue, skipSpace } from '../json/scan.js';
import { parse } from '../json/text.js';
import { InputError, UnclearInput } from '../util/errors.js';
import { codec, countLines, LF, markLength } from './bytes.js';
import type { Chunk } from './chunks.js';
import { COSTS, refuseUnlessFits } from './heap.js';
import { MAX_RECORD_BYTES, RECORD_TOO_LARGE } from './limits.js';
import { type Line, readValue } from './lines.js';

/** A smaller array is read whole, like any other document. */
const STREAMED_BYTES = 1 << 20;
const COMMA = 0x2c;

/** Where a chunk lies in an array. The chunk's bytes are its entries, each after the comma and space that precede it. */
export interface ArraySlice extends ArrayEdges {
  /** The index of its first entry. */
  index: number;
  /** The start and the end of each entry in the chunk's bytes, in turn. */
  bounds: number[];
}

export interface ArrayEdges {
  /** In the first chunk, what comes before the first entry. */
  opening?: string;
  /** In the last chunk, what comes after the last entry. */
  closing?: string;
}

/** The unread part of a stream, of which as much as is needed can be held and looked at. */
export class Lookahead {
  held: Uint8Array = new Uint8Array();
  ended = false;

  constructor(private readonly source: AsyncIterator<Uint8Array>) {}

  /** Reads until twice as much is held, so that searching the held bytes again and again takes linear time in all. */
  async readMore(): Promise<void> {
    const parts = [this.held];
    for (let added = 0; added <= this.held.length && !this.ended; ) {
      const { done, value } = await this.source.next();
      if (done) this.ended = true;
      else {
        parts.push(value);
        added += value.length;
        if (this.held.length < STREAMED_BYTES && added > 0) break;
      }
    }
    this.held = codec.concat(parts);
  }

  async *rest(): AsyncGenerator<Uint8Array> {
    yield this.held;
    this.held = new Uint8Array();
    if (!this.ended) yield* { [Symbol.asyncIterator]: () => this.source };
  }
}

/** Reads on until it is known whether the input opens with a large array of conversations. */
export async function opensLargeArray(input: Lookahead, path: string | undefined): Promise<boolean> {
  while (!input.ended && input.held.length <= MAX_RECORD_BYTES) {
    await input.readMore();
    const text = codec.decodeBytewise(input.held);
    const start = skipSpace(text, markLength(input.held));
    if (start === text.length && start < STREAMED_BYTES) continue;
    if (text[start] !== '[' || endOfValue(text, start) !== -1) return false;
    if (text.length < STREAMED_BYTES) continue;
    const { bounds, isMalformed } = entriesIn(`${text.slice(0, start)},${text.slice(start + 1)}`, start);
    if (isMalformed) return false;
    if (bounds.length === 0) continue;
    // Only what lies in the first megabyte is parsed, or else the first entry, as the held bytes may be many more.
    const end = bounds.findLast((bound, index) => index % 2 === 1 && bound <= STREAMED_BYTES) ?? bounds[1];
    refuseUnlessFits(input.held.subarray(0, end), COSTS.parsing);
    return holdsConversations(parse(`${text.slice(start, end)}]`), path);
  }
  return false;
}

function holdsConversations(list: unknown, path: string | undefined): boolean {
  try {
    const [first] = locationsIn(list, path);
    // The spans of a trace repeat one another's histories, so they must be read together.
    return (
      first !== undefined && first.path.length > 0 && !(first.format?.kind === 'messages' && first.format.distinct)
    );
  } catch (error) {
    if (error instanceof UnclearInput) return false;
    throw error;
  }
}

/** Cuts up the array that the input opens with. Returns its layout, and the line on which the rest of the input starts. */
export async function* arrayChunks(
  file: string,
  input: Lookahead,
): AsyncGenerator<Chunk, Pick<Chunk, 'layout' | 'firstLine'>> {
  const head = codec.decodeBytewise(input.held);
  const bracket = head.indexOf('[');
  let opening: string | undefined = codec.decode(input.held.subarray(0, skipSpace(head, bracket + 1)));
  let firstLine = 1 + countLines(input.held.subarray(0, bracket));
  const layout = input.held.includes(LF, bracket) ? 'document' : 'conversations';
  // With a comma in the bracket's place, the first entry is like every other.
  input.held = codec.concat([Uint8Array.of(COMMA), input.held.subarray(bracket + 1)]);
  for (let index = 0; ; await input.readMore()) {
    const text = codec.decodeBytewise(input.held);
    const { bounds, isMalformed, closer } = entriesIn(text, 0);
    const end = bounds.at(-1) ?? 0;
    const after = closer === undefined ? end : skipSpace(text, closer + 1);
    const isClosed = closer !== undefined && (after < text.length || input.ended);
    // The bytes are copied, so that they share no memory and can be handed to another thread.
    const bytes = codec.concat([input.held.subarray(0, end)]);
    const closing = isClosed ? text.slice(end, after) : undefined;
    const chunk: Chunk = { file, layout, firstLine, bytes, array: { index, bounds, opening, closing } };
    firstLine += countLines(input.held.subarray(0, isClosed ? after : end));
    input.held = input.held.subarray(isClosed ? after : end);
    index += bounds.length / 2;
    opening = undefined;
    if (end > 0 || isClosed) yield chunk;
    if (isClosed && (input.held.length === 0 || closing?.includes('\n', closing.indexOf(']'))))
      return { layout, firstLine };
    if (input.held.length > MAX_RECORD_BYTES) throw new InputError(RECORD_TOO_LARGE, firstLine);
    if (isClosed || isMalformed || input.ended) {
      const line = firstLine + (isClosed ? 0 : countLines(input.held.subarray(0, skipSpace(text, end) - end)));
      throw new InputError(
        `the JSON array is malformed or cut short after ${index} entries: mend it in an editor`,
        line,
      );
    }
  }
}

/** Finds the whole entries that follow `from`, each after a comma, and the bracket that closes the array. */
function entriesIn(text: string, from: number): { bounds: number[]; isMalformed?: boolean; closer?: number } {
  const bounds: number[] = [];
  for (let at = skipSpace(text, from); at < text.length; ) {
    if (text[at] === ']') return { bounds, closer: at };
    const start = skipSpace(text, at + 1);
    const end = endOfValue(text, start);
    if (text[at] !== ',' || (end === start && start < text.length)) return { bounds, isMalformed: true };
    // A number at the very end of the text may have more digits to come.
    if (end === -1 || skipSpace(text, end) === text.length) break;
    bounds.push(start, end);
    at = skipSpace(text, end);
  }
  return { bounds };
}

export interface ArrayEntry {
  index: number;
  /** The comma and the space before it. */
  separator: Uint8Array;
  isLast: boolean;
  value: Line;
}

export function* entriesOfSlice(
  chunk: Chunk,
  { index, bounds, closing }: ArraySlice,
  exact: boolean,
): Generator<ArrayEntry> {
  let number = chunk.firstLine;
  for (let at = 0; at < bounds.length; at += 2) {
    const separator = chunk.bytes.subarray(bounds[at - 1] ?? 0, bounds[at]);
    const bytes = chunk.bytes.subarray(bounds[at], bounds[at + 1]);
    number += countLines(separator);
    const isLast = closing !== undefined && at + 2 === bounds.length;
    yield { index: index + at / 2, separator, isLast, value: readValue(bytes, number, exact) };
    number += countLines(bytes);
  }
}

/** Joins the outputs of an array's chunks, in order. If no entry is left, nothing is written, as for a small array. */
export class ArrayJoiner {
  private opening = '';
  private isOpen = false;

  add(output: Uint8Array, { opening, closing }: ArrayEdges): Uint8Array {
    this.opening = opening ?? this.opening;
    const parts = [output];
    if (!this.isOpen && output.length > 0) {
      const start = output.findIndex((byte) => byte > 0x20 && byte !== COMMA);
      parts.splice(0, 1, codec.encode(this.opening), output.subarray(start));
      this.isOpen = true;
    }
    if (this.isOpen && closing !== undefined) parts.push(codec.encode(closing));
    return parts.length === 1 ? output : codec.concat(parts);
  }
}
