/** Cuts an input into pieces that can each be worked on alone, in any thread. */
import { InputError } from '../errors.js';
import { isDocument, type Layout, layoutOf, noConversationIn } from './layout.js';
import { MAX_RECORD_BYTES, RECORD_TOO_LARGE } from './limits.js';
import { countLines, LF, linesOf } from './lines.js';

export interface Piece {
  file: string;
  /** A `document` is pretty-printed, and its layout is only known once it is parsed. */
  layout: Layout | 'document';
  firstLine: number;
  /** Whole lines: some of them if each is a conversation, else the whole file. */
  bytes: Uint8Array;
}

/** How far a file is read in search of a first conversation. */
const SEARCH_BYTES = 64 << 20;

export async function* piecesOf(
  file: string,
  chunks: AsyncIterable<Buffer>,
  path: string | undefined,
): AsyncGenerator<Piece> {
  const sniffer = new Sniffer(path);
  let held: Block[] = [];
  let size = 0;
  for await (const block of blocksOf(chunks)) {
    held.push(block);
    size += block.bytes.length;
    sniffer.look(held, false);
    if (sniffer.layout === 'conversations') {
      for (const each of held) yield { file, layout: 'conversations', ...each };
      held = [];
    } else if (sniffer.layout === 'document' && size > MAX_RECORD_BYTES) throw new InputError(RECORD_TOO_LARGE, 1);
    else if (!sniffer.layout && size > SEARCH_BYTES) break;
  }
  sniffer.look(held, true);
  const { layout } = sniffer;
  if (!layout)
    throw noConversationIn(
      held.flatMap(({ bytes, firstLine }, index) => (index === 0 ? [...linesOf(bytes, firstLine, false)] : [])),
      path,
    );
  const bytes = Buffer.concat(held.splice(0).map((block) => block.bytes));
  if (bytes.length > 0) yield { file, layout, firstLine: 1, bytes };
}

interface Block {
  firstLine: number;
  bytes: Buffer;
}

class Sniffer {
  layout: Piece['layout'] | undefined;
  private isLines = false;
  private searched = 0;

  constructor(private readonly path: string | undefined) {}

  look(blocks: readonly Block[], isAll: boolean): void {
    if (this.layout) return;
    if (!this.isLines) {
      const document = isDocument(Buffer.concat(blocks.map(({ bytes }) => bytes)).toString(), isAll);
      if (document) this.layout = 'document';
      if (document !== false) return;
      this.isLines = true;
    }
    for (const { bytes, firstLine } of blocks.slice(this.searched)) {
      this.layout ??= layoutOf(linesOf(bytes, firstLine, false), this.path);
    }
    this.searched = blocks.length;
  }
}

/** Regroups chunks so that each ends where a line ends. */
async function* blocksOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Block> {
  let unfinished: Buffer[] = [];
  let unfinishedSize = 0;
  let firstLine = 1;
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(LF) + 1;
    if (unfinishedSize + (end > 0 ? chunk.indexOf(LF) : chunk.length) > MAX_RECORD_BYTES) {
      throw new InputError(RECORD_TOO_LARGE, firstLine);
    }
    if (end > 0) {
      const whole = chunk.subarray(0, end);
      const block = { firstLine, bytes: unfinishedSize > 0 ? Buffer.concat([...unfinished, whole]) : whole };
      firstLine += countLines(whole);
      unfinished = [];
      unfinishedSize = 0;
      yield block;
    }
    unfinished.push(chunk.subarray(end));
    unfinishedSize += chunk.length - end;
  }
  if (unfinishedSize > 0) yield { firstLine, bytes: Buffer.concat(unfinished) };
}
