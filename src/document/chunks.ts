/** Cuts an input into chunks that can each be worked on alone, in any thread. */
import { InputError } from '../util/errors.js';
import { type ArraySlice, arrayChunks, Lookahead, opensLargeArray } from './arrays.js';
import { codec, countLines, LF } from './bytes.js';
import { LineCensus, refusalOf } from './foreign.js';
import { isDocument, type Layout, LayoutDetector, noConversationIn } from './layout.js';
import { DOCUMENT_TOO_LARGE, MAX_RECORD_BYTES, RECORD_TOO_LARGE, tooLargeToHold } from './limits.js';
import { linesOf } from './lines.js';

export interface Chunk {
  file: string;
  /** A `document` is pretty-printed, and its layout is known only once it is parsed. */
  layout: Layout | 'document';
  firstLine: number;
  /** Some whole lines if each is a conversation, some entries of a large array, or else the whole file. */
  bytes: Uint8Array;
  array?: ArraySlice;
}

/** A chunk, or a whole small file whose layout is left for the thread that works on it to judge. */
export type RawChunk = Omit<Chunk, 'layout'> & Partial<Pick<Chunk, 'layout'>>;

/** An input as UTF-8. */
export interface TextSource {
  /** The first bytes. */
  head: Uint8Array;
  /** Set if the head is all there is. */
  isWhole: boolean;
  /** Set for a plain file. `read` gives all of it afresh, and leaves no pieces behind as joining the stream would. */
  whole?: { size: number; read(): Uint8Array };
  /** All the bytes, from the first on. */
  stream: AsyncIterable<Uint8Array>;
}

export interface ChunkOptions {
  path?: string;
  /** Set where a large array must stay one chunk, as when it is repaired by hand. */
  wholeArrays?: boolean;
  /** The size of the largest file with a message per line that memory has room for. */
  maxHeldBytes?(size: number): number;
}

type Block = Pick<Chunk, 'firstLine' | 'bytes'>;

/** How far a file is read in search of a first conversation. */
const SEARCH_BYTES = 64 << 20;
const SEARCH_LINES = 100_000;

export async function* chunksOf(file: string, source: TextSource, options: ChunkOptions): AsyncGenerator<RawChunk> {
  if (source.isWhole) return yield { file, firstLine: 1, bytes: source.head };
  const stream = source.stream[Symbol.asyncIterator]();
  try {
    const refusal = refusalOf(source.head);
    if (refusal) throw refusal;
    const input = new Lookahead(stream);
    const isArray = !options.wholeArrays && (await opensLargeArray(input, options.path));
    const start = isArray ? yield* arrayChunks(file, input) : { firstLine: 1 };
    yield* lineChunks({ file, ...start }, input.rest(), isArray ? undefined : source.whole, options);
  } finally {
    await stream.return?.();
  }
}

/** Judges the layout of a whole small file. Throws if the file is no log. */
export function withLayout(chunk: RawChunk, path: string | undefined): Chunk {
  if (chunk.layout) return chunk as Chunk;
  const refusal = refusalOf(chunk.bytes);
  if (refusal) throw refusal;
  const search = new LayoutSearch(path);
  search.census.add(chunk.bytes);
  return { ...chunk, layout: search.finish([chunk]) };
}

/** The lines of a chunk that come before this one. */
export function chunkBefore(chunk: Chunk, line: number): Chunk {
  let end = 0;
  for (let number = chunk.firstLine; number < line; number++) end = chunk.bytes.indexOf(LF, end) + 1;
  return { ...chunk, bytes: chunk.bytes.subarray(0, end) };
}

async function* lineChunks(
  start: Omit<RawChunk, 'bytes'>,
  stream: AsyncIterable<Uint8Array>,
  whole: TextSource['whole'],
  { path, maxHeldBytes }: ChunkOptions,
): AsyncGenerator<Chunk> {
  const { file, firstLine } = start;
  const search = new LayoutSearch(path, start.layout);
  const held: Block[] = [];
  let size = 0;
  for await (const block of blocksOf(stream, firstLine, search.census)) {
    held.push(block);
    size += block.bytes.length;
    const layout = search.look(held, false);
    if (layout === 'conversations') for (const each of held.splice(0)) yield { file, layout, ...each };
    else if (layout === 'messages') {
      const expected = Math.max(size, whole?.size ?? 0);
      const limit = maxHeldBytes?.(expected) ?? Number.POSITIVE_INFINITY;
      if (expected > limit) throw tooLargeToHold(limit);
      if (whole) return yield { file, layout, firstLine, bytes: checked(whole.read()) };
    } else if (layout === 'document' && size > MAX_RECORD_BYTES) throw new InputError(DOCUMENT_TOO_LARGE, firstLine);
    else if (!layout && search.hasGivenUp) break;
  }
  const layout = search.finish(held);
  if (held.length > 0) yield { file, layout, firstLine, bytes: joined(held.splice(0)) };
}

/** Refuses a whole file for what would have stopped its stream. */
function checked(bytes: Uint8Array): Uint8Array {
  for (let start = 0; bytes.length - start > MAX_RECORD_BYTES; ) {
    const next = bytes.lastIndexOf(LF, start + MAX_RECORD_BYTES) + 1;
    if (next <= start) throw new InputError(RECORD_TOO_LARGE, 1 + countLines(bytes.subarray(0, start)));
    start = next;
  }
  const census = new LineCensus();
  census.add(bytes);
  census.refuseIfMostlyOther();
  return bytes;
}

function joined(blocks: readonly Block[]): Uint8Array {
  const [first, second] = blocks;
  return first && !second ? first.bytes : codec.concat(blocks.map(({ bytes }) => bytes));
}

/** Looks through a file's first blocks, as they arrive, until its layout is known or the search has gone too far. */
class LayoutSearch {
  /** Must be given every line before `look` or `finish` is. */
  readonly census = new LineCensus();
  hasGivenUp = false;
  private isLines = false;
  private searchedBlocks = 0;
  private searchedBytes = 0;
  private found: Layout | undefined;
  private readonly detector: LayoutDetector;

  constructor(
    private readonly path: string | undefined,
    private layout?: Chunk['layout'],
  ) {
    this.detector = new LayoutDetector(path);
  }

  /** `blocks` are all that have been read. */
  look(blocks: readonly Block[], isAll: boolean): Chunk['layout'] | undefined {
    if (this.layout) return this.layout;
    if (!this.isLines) {
      const document = isDocument(joined(blocks), isAll);
      if (document) this.layout = 'document';
      if (document !== false) return this.layout;
      this.isLines = true;
    }
    for (const { bytes, firstLine } of this.hasGivenUp ? [] : blocks.slice(this.searchedBlocks)) {
      this.found ??= this.detector.take(linesOf(bytes, firstLine, false));
      this.searchedBlocks++;
      this.searchedBytes += bytes.length;
      this.hasGivenUp ||= this.searchedBytes > SEARCH_BYTES || firstLine > SEARCH_LINES;
    }
    if (isAll || this.hasGivenUp) this.found ??= this.detector.leaning;
    // Nothing is passed on while most of what has been seen is not JSON.
    if (!this.census.isMostlyOther) this.layout = this.found;
    return this.layout;
  }

  finish(blocks: readonly Block[]): Chunk['layout'] {
    const layout = this.look(blocks, true);
    if (layout !== 'document') this.census.refuseIfMostlyOther();
    if (!layout) throw noConversationIn(linesOf(joined(blocks), 1, false), this.path);
    return layout;
  }
}

/** Regroups a stream so that each block ends where a line ends. A block shares no memory, so it can go to another thread. */
async function* blocksOf(stream: AsyncIterable<Uint8Array>, from: number, census: LineCensus): AsyncGenerator<Block> {
  let unfinished: Uint8Array[] = [];
  let unfinishedSize = 0;
  let firstLine = from;
  const finish = (): Block => {
    const block = { firstLine, bytes: codec.concat(unfinished) };
    firstLine += census.add(block.bytes);
    unfinished = [];
    unfinishedSize = 0;
    return block;
  };
  for await (const bytes of stream) {
    const end = bytes.lastIndexOf(LF) + 1;
    if (unfinishedSize + (end > 0 ? bytes.indexOf(LF) : bytes.length) > MAX_RECORD_BYTES) {
      throw new InputError(RECORD_TOO_LARGE, firstLine);
    }
    if (end > 0) {
      unfinished.push(bytes.subarray(0, end));
      yield finish();
    }
    unfinished.push(bytes.subarray(end));
    unfinishedSize += bytes.length - end;
  }
  if (unfinishedSize > 0) yield finish();
}
