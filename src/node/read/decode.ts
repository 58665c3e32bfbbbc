/** A file or standard input as a stream of UTF-8, whatever it was compressed or encoded as. */

import { constants } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import { SNIFFED_BYTES, seemsToHoldConversations } from '../../document/foreign.js';
import { ConvopackError } from '../../util/errors.js';
import { asBuffer } from '../codec.js';
import { stateOf } from '../file-state.js';
import { heapLimit } from '../heap.js';
import type { Input } from '../inputs.js';
import { systemCauseOf } from '../output.js';
import { type Compression, compressionOf, decompress } from './compression.js';
import { isParquet, parquetLines } from './parquet.js';
import { type ByteStream, open, peek, type Source } from './source.js';

export type Encoding = 'utf8' | 'utf16le' | 'utf16be';

/** How an input was stored, and so how its output is written. */
export interface FileEncoding {
  encoding: Encoding;
  compression?: Compression;
  /** Set for UTF-16 that opens with a byte order mark, which is part of that encoding and no part of the text. */
  marked?: boolean;
  /** Parquet comes out as JSON Lines, so it cannot be written back. */
  isParquet?: boolean;
}

type Decoded = Source & { stored: FileEncoding };

/** Holds the inputs that `headOf` has opened, and that cannot be opened a second time. */
const opened = new WeakMap<Input, Promise<Decoded>>();

/** Returns an input's first bytes, and leaves it to be read from its start. Any error comes with that reading. */
export async function headOf(input: Input): Promise<Buffer> {
  const opening = decode(input);
  const decoded = await opening.catch(() => undefined);
  if (input.path !== undefined && stateOf(input.path)?.isFile()) await decoded?.close();
  else opened.set(input, opening);
  return decoded?.head ?? Buffer.alloc(0);
}

/** `onRead` hears of the bytes as they are stored, before they are inflated or decoded. */
export async function decode(input: Input, onRead: (bytes: number) => void = () => {}): Promise<Decoded> {
  const early = opened.get(input);
  if (early) return early;
  const { path } = input;
  const raw = await open(path, onRead);
  const compression = compressionOf(raw.head);
  const source = compression ? await peek(decompress(compression, raw.stream)) : raw;
  if (isParquet(source.head)) {
    return { ...(await peek(parquetLines(source, path, onRead))), stored: { encoding: 'utf8', isParquet: true } };
  }
  const encoding = encodingOf(source.head);
  if (encoding === 'utf8') return { ...source, stored: { encoding, compression } };
  const marked = (source.head[0] ?? 0) >= 0xfe;
  return { ...(await peek(fromUtf16(source.stream, encoding, marked))), stored: { encoding, compression, marked } };
}

export function encode(utf8: Uint8Array, encoding: Encoding): Uint8Array {
  if (encoding === 'utf8') return utf8;
  const bytes = Buffer.from(asBuffer(utf8).toString(), 'utf16le');
  return encoding === 'utf16be' ? bytes.swap16() : bytes;
}

/** Tells the encoding by the byte order mark, or by the zero bytes of the ASCII that JSON opens with. */
function encodingOf([a, b, c, d]: Buffer): Encoding {
  if ((a === 0xff && b === 0xfe && c) || (a && b === 0 && c && d === 0)) return 'utf16le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return 'utf16be';
  return 'utf8';
}

async function* fromUtf16(source: ByteStream, encoding: Encoding, marked: boolean): ByteStream {
  const decoder = new StringDecoder('utf16le');
  let odd: Buffer = Buffer.alloc(0);
  let skipped = marked ? 2 : 0;
  for await (const chunk of source) {
    const bytes = Buffer.concat([odd, chunk]).subarray(skipped);
    skipped = 0;
    const whole = bytes.subarray(0, bytes.length & ~1);
    odd = bytes.subarray(whole.length);
    yield Buffer.from(decoder.write(encoding === 'utf16be' ? whole.swap16() : whole));
  }
  yield Buffer.from(decoder.end());
}

const ALWAYS_HELD_BYTES = 16 << 20;

/** The largest file that is worth reading to be held whole. Its strings alone would all but fill the heap. */
export function maxHeldBytes(size: number): number {
  return size <= ALWAYS_HELD_BYTES ? ALWAYS_HELD_BYTES : Math.min(heapLimit() * 0.8, constants.MAX_LENGTH);
}

/** Whether a file that was not read seems to hold conversations. One that cannot be opened shows no sign of any. */
export async function seemsToBeLog(input: Input): Promise<boolean> {
  const parts: Buffer[] = [];
  try {
    let size = 0;
    for await (const bytes of (await decode(input)).stream) {
      parts.push(bytes);
      size += bytes.length;
      if (size >= SNIFFED_BYTES) break;
    }
  } catch (error) {
    if (!(error instanceof ConvopackError || systemCauseOf(error))) throw error;
  }
  return seemsToHoldConversations(input.name, Buffer.concat(parts));
}
