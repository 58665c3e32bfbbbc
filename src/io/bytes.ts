/** A file or standard input as chunks of UTF-8, whatever it was compressed or encoded as. */
import { closeSync, openSync, read, readSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { InputError, NoConversation } from '../errors.js';
import type { Input } from './inputs.js';
import { GZIP_GRACE_BYTES, MAX_GZIP_RATIO } from './limits.js';

export type Encoding = 'utf8' | 'utf16le' | 'utf16be';
type Chunks = AsyncIterable<Buffer>;

export interface Decoded {
  chunks: Chunks;
  encoding: Encoding;
  compressed: boolean;
}

const CHUNK_BYTES = 1 << 20;
const SIGNATURE_BYTES = 4;

export async function decode(input: Input): Promise<Decoded> {
  const raw = await peek(input.path === undefined ? standardInput() : fileChunks(input.path));
  const compressed = raw.head[0] === 0x1f && raw.head[1] === 0x8b;
  const { head, chunks } = compressed ? await peek(gunzip(raw.chunks)) : raw;
  const encoding = encodingOf(head);
  if (encoding !== 'utf8') return { chunks: fromUtf16(chunks, encoding), encoding, compressed };
  refuseBinary(head);
  return { chunks, encoding, compressed };
}

export function encode(utf8: Uint8Array, encoding: Encoding): Uint8Array {
  if (encoding === 'utf8') return utf8;
  const bytes = Buffer.from(asBuffer(utf8).toString(), 'utf16le');
  return encoding === 'utf16be' ? bytes.swap16() : bytes;
}

/** A buffer that has crossed between threads arrives as a plain array of bytes. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

async function* fileChunks(path: string): Chunks {
  const descriptor = openSync(path, 'r');
  try {
    for (;;) {
      const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);
      const length = readSync(descriptor, buffer);
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Read directly, since `process.stdin` takes longer to set up than a small log takes to pack. */
async function* standardInput(): Chunks {
  const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);
  for (;;) {
    const length = await new Promise<number>((resolve, reject) => {
      read(0, buffer, 0, CHUNK_BYTES, null, (error, count) => {
        if (error?.code === 'EAGAIN') resolve(-1);
        else if (error && error.code !== 'EOF') reject(error);
        else resolve(count);
      });
    });
    if (length === 0) return;
    if (length === -1) return yield* process.stdin;
    yield Buffer.from(buffer.subarray(0, length));
  }
}

async function peek(source: Chunks): Promise<{ head: Buffer; chunks: Chunks }> {
  const iterator = source[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < SIGNATURE_BYTES) {
    const { done, value } = await iterator.next();
    if (done) break;
    head = head.length === 0 ? value : Buffer.concat([head, value]);
  }
  async function* replay(): Chunks {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { head, chunks: replay() };
}

async function* gunzip(source: Chunks): Chunks {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import('node:zlib'), import('node:stream')]);
  const inflater = createGunzip({ chunkSize: CHUNK_BYTES });
  // The loop below meets any error, because the pipeline destroys the inflater with it.
  pipeline(source, inflater, () => {});
  let inflated = 0;
  try {
    for await (const chunk of inflater) {
      inflated += chunk.length;
      if (inflated > GZIP_GRACE_BYTES && inflated > inflater.bytesWritten * MAX_GZIP_RATIO) {
        throw new InputError(
          `the gzip data grows past the limit of ${MAX_GZIP_RATIO} times its size: if it is a real log, pipe it through gunzip`,
        );
      }
      yield chunk;
    }
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith('Z_')) throw error;
    throw new InputError('the gzip data is cut short or corrupt: pipe it through gunzip to get the part that is whole');
  }
}

/** By the byte order mark, or by the zero bytes of the ASCII that JSON opens with. */
function encodingOf([a, b, c, d]: Buffer): Encoding {
  if ((a === 0xff && b === 0xfe && c) || (a && b === 0 && c && d === 0)) return 'utf16le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return 'utf16be';
  return 'utf8';
}

async function* fromUtf16(source: Chunks, encoding: Encoding): Chunks {
  const decoder = new StringDecoder('utf16le');
  let odd: Buffer = Buffer.alloc(0);
  for await (const chunk of source) {
    const bytes = Buffer.concat([odd, chunk]);
    const whole = bytes.subarray(0, bytes.length & ~1);
    odd = bytes.subarray(whole.length);
    yield Buffer.from(decoder.write(encoding === 'utf16be' ? whole.swap16() : whole));
  }
  yield Buffer.from(decoder.end());
}

function refuseBinary(head: Buffer): void {
  if (head.length >= 4 && head.readUInt32LE(0) === 0xfd2fb528) {
    throw new NoConversation('the file is compressed with zstd: pipe it through `zstd -dc`');
  }
  const sample = head.subarray(0, 1024);
  const controls = sample.filter((byte) => (byte > 0 && byte < 9) || (byte > 13 && byte < 27)).length;
  const utf32 = sample[0] === 0xff && sample[1] === 0xfe;
  if (utf32 || (controls > 2 && controls > sample.length / 50 && sample[0] !== 0x7b)) {
    throw new NoConversation(
      'the file is binary: convopack reads JSON and JSON Lines, in UTF-8 or UTF-16, plain or gzipped',
    );
  }
}
