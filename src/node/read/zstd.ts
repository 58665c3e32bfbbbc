/** Streams zstd. The reference decoder, as WebAssembly, does the decoding. This file cuts its input into blocks. */
import type { ZSTDDecoder } from 'zstddec/stream';
import { InputError } from '../../util/errors.js';
import { asBuffer } from '../codec.js';
import { type ByteStream, READ_BYTES } from './source.js';

const FRAME_MAGIC = 0xfd2fb528;
/** The `zstd` program asks for a flag to go beyond this window too. */
const MAX_WINDOW_BYTES = 128 << 20;
const MAX_BLOCK_BYTES = 128 << 10;
const RLE_BLOCK = 1;

/** A frame of another program's data, with which `pzstd` and seekable files open or end. */
const isSkippable = (magic: number): boolean => magic >>> 4 === 0x184d2a5;

export function isZstd(head: Buffer): boolean {
  return head.length >= 4 && (head.readUInt32LE() === FRAME_MAGIC || isSkippable(head.readUInt32LE()));
}

const damaged = (): InputError =>
  new InputError('the zstd data is cut short or corrupt: pipe it through `zstd -dc` to get the part that is whole');

/** Hands out a stream's bytes in exact amounts. */
class ByteReader {
  taken = 0;
  private held: Buffer = Buffer.alloc(0);

  constructor(private readonly source: AsyncIterator<Buffer>) {}

  async has(count: number): Promise<boolean> {
    while (this.held.length < count) {
      const { done, value } = await this.source.next();
      if (done) return false;
      this.held = Buffer.concat([this.held, value]);
    }
    return true;
  }

  async take(count: number): Promise<Buffer> {
    if (!(await this.has(count))) throw damaged();
    const bytes = this.held.subarray(0, count);
    this.held = this.held.subarray(count);
    this.taken += count;
    return bytes;
  }
}

export async function loadZstd(): Promise<ZSTDDecoder> {
  const decoder = new (await import('zstddec/stream')).ZSTDDecoder();
  await decoder.init();
  return decoder;
}

/**
 * Feeds the decoder a header, a block or a checksum at a time, each of which it takes in one step. It reports no damage
 * and would try the same bytes for ever, so a step that does not ask for the next piece has failed.
 */
class PieceDecoder {
  private waiting: Uint8Array | undefined;
  private readonly steps: Iterator<Uint8Array>;

  constructor(decoder: ZSTDDecoder) {
    const next = (): IteratorResult<Uint8Array> => {
      const value = this.waiting;
      this.waiting = undefined;
      return value ? { value } : { value, done: true };
    };
    this.steps = decoder.decodeStreaming({ [Symbol.iterator]: () => ({ next }) });
  }

  decode(piece: Uint8Array): Uint8Array {
    if (piece.length === 0) return piece;
    this.waiting = piece;
    const { value } = this.steps.next();
    if (this.waiting) throw damaged();
    return value;
  }

  /** Frees the decoder's memory, and returns whether the last piece ended a sound frame. */
  end(): boolean {
    this.waiting = undefined;
    try {
      return this.steps.next().done === true;
    } catch {
      return false;
    }
  }
}

/** `checkGrowth` hears how many bytes have been read and how many made, after each block. */
export async function* unzstd(source: ByteStream, checkGrowth: (stored: number, made: number) => void): ByteStream {
  const decoder = new PieceDecoder(await loadZstd());
  const stored = source[Symbol.asyncIterator]();
  const reader = new ByteReader(stored);
  let made = 0;
  try {
    while (await reader.has(1)) {
      const header = await readHeader(reader);
      if (!header) continue;
      decoder.decode(header.bytes);
      for (let isLast = false; !isLast; ) {
        const opening = await reader.take(3);
        const bits = opening.readUIntLE(0, 3);
        isLast = (bits & 1) === 1;
        if (bits >> 3 > MAX_BLOCK_BYTES) throw damaged();
        decoder.decode(opening);
        const bytes = decoder.decode(await reader.take(((bits >> 1) & 3) === RLE_BLOCK ? 1 : bits >> 3));
        made += bytes.length;
        checkGrowth(reader.taken, made);
        if (isLast && header.hasChecksum) decoder.decode(await reader.take(4));
        // The end of the input is checked before its last block is passed on, so a small damaged file gives nothing.
        if (isLast && !(await reader.has(1)) && !decoder.end()) throw damaged();
        if (bytes.length > 0) yield asBuffer(bytes);
      }
    }
    if (!decoder.end()) throw damaged();
  } finally {
    decoder.end();
    await stored.return?.();
  }
}

/** Reads the header of a frame, as RFC 8878 lays it out. Returns `undefined` after passing over a skippable frame. */
async function readHeader(reader: ByteReader): Promise<{ bytes: Buffer; hasChecksum: boolean } | undefined> {
  const opening = await reader.take(4);
  if (isSkippable(opening.readUInt32LE())) {
    const size = (await reader.take(4)).readUInt32LE();
    for (let left = size; left > 0; left -= READ_BYTES) await reader.take(Math.min(left, READ_BYTES));
    return undefined;
  }
  if (opening.readUInt32LE() !== FRAME_MAGIC) throw damaged();
  const flags = (await reader.take(1)).readUInt8();
  const isOneSegment = (flags & 0x20) !== 0;
  const descriptor = await reader.take(isOneSegment ? 0 : 1);
  const dictionary = await reader.take((1 << (flags & 3)) >> 1);
  const size = await reader.take(flags >> 6 ? 1 << (flags >> 6) : Number(isOneSegment));
  if (dictionary.some((byte) => byte !== 0)) {
    throw new InputError('the zstd data needs a dictionary: pipe it through `zstd -dc -D FILE`');
  }
  const window = isOneSegment
    ? size.reduceRight((value, byte) => value * 256 + byte, 0)
    : 2 ** (10 + (descriptor.readUInt8() >> 3));
  if (window > MAX_WINDOW_BYTES) {
    throw new InputError(
      `the zstd window is larger than the limit of ${MAX_WINDOW_BYTES >> 20} MiB: pipe it through \`zstd -dc --long=31\``,
    );
  }
  const bytes = Buffer.concat([opening, Buffer.of(flags), descriptor, dictionary, size]);
  return { bytes, hasChecksum: (flags & 4) !== 0 };
}
