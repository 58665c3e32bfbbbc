/** The bytes of a file or of standard input, as they are stored. */

import { closeSync, fstatSync, openSync, read, readFileSync, readSync, statSync } from 'node:fs';
import type { TextSource } from '../../document/chunks.js';

export type ByteStream = AsyncIterable<Buffer>;

export interface Source extends TextSource {
  head: Buffer;
  stream: ByteStream;
  /** Releases a source whose stream will not be read. */
  close(): Promise<unknown>;
}

/** The size of one read, which is small enough to stay in the processor's cache from reading to parsing. */
export const READ_BYTES = 256 << 10;
/** A file up to this size is read at once. */
const SMALL_BYTES = 1 << 20;
const SIGNATURE_BYTES = 4;

export async function open(path: string | undefined, onRead: (bytes: number) => void): Promise<Source> {
  if (path === undefined) return peek(counting(standardInput(), onRead));
  const stats = statSync(path);
  if (!stats.isFile()) return peek(counting(fileStream(path), onRead));
  if (stats.size > SMALL_BYTES) return openLarge(path, stats.size, onRead);
  const head = readFileSync(path);
  onRead(head.length);
  async function* stream(): ByteStream {
    yield head;
  }
  return { head, isWhole: true, stream: stream(), close: async () => {} };
}

async function openLarge(path: string, size: number, onRead: (bytes: number) => void): Promise<Source> {
  let streamed = 0;
  const count = (bytes: number): void => {
    streamed += bytes;
    onRead(bytes);
  };
  const read = (): Buffer => {
    const bytes = readAll(path);
    count(Math.max(0, bytes.length - streamed));
    return bytes;
  };
  return { ...(await peek(counting(fileStream(path), count))), whole: { size, read } };
}

/** Unlike `readFileSync`, this takes a file of over 2 GiB. */
function readAll(path: string): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafeSlow(fstatSync(descriptor).size);
    for (let filled = 0; filled < buffer.length; ) {
      const length = readSync(descriptor, buffer, filled, Math.min(buffer.length - filled, 1 << 30), null);
      if (length === 0) return buffer.subarray(0, filled);
      filled += length;
    }
    return buffer;
  } finally {
    closeSync(descriptor);
  }
}

export async function peek(source: ByteStream): Promise<Source> {
  const iterator = source[Symbol.asyncIterator]();
  const close = async (): Promise<unknown> => iterator.return?.();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < SIGNATURE_BYTES) {
    const { done, value } = await iterator.next();
    if (done) break;
    head = head.length === 0 ? value : Buffer.concat([head, value]);
  }
  async function* replay(): ByteStream {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await close();
    }
  }
  return { head, isWhole: false, stream: replay(), close };
}

async function* counting(stream: ByteStream, onRead: (bytes: number) => void): ByteStream {
  for await (const bytes of stream) {
    onRead(bytes.length);
    yield bytes;
  }
}

async function* fileStream(path: string): ByteStream {
  const descriptor = openSync(path, 'r');
  try {
    for (;;) {
      const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
      const length = readSync(descriptor, buffer);
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Reads the descriptor directly, since `process.stdin` takes longer to set up than a small log takes to pack. */
async function* standardInput(): ByteStream {
  const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
  for (;;) {
    const length = await new Promise<number>((resolve, reject) => {
      read(0, buffer, 0, READ_BYTES, null, (error, count) => {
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
