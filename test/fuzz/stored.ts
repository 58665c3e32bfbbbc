/** Logs as they are stored: compressed, as Parquet, as UTF-16 or as one large array, and then damaged. */

import { readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { Zstd } from '@hpcc-js/wasm-zstd';
import { parquetWriteBuffer } from 'hyparquet-writer';
import xxhash from 'xxhash-wasm';
import { chunksOf, withLayout } from '../../src/document/chunks.js';
import { parseChunk } from '../../src/document/sections.js';
import { inputAt } from '../../src/node/inputs.js';
import { decode } from '../../src/node/read/decode.js';
import { ConvopackError } from '../../src/util/errors.js';

const [zstd, { h64Raw }] = await Promise.all([Zstd.load(), xxhash()]);
const fixture = (name) => readFileSync(new URL(`../../fixtures/${name}`, import.meta.url));
const linesOf = (records) => Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''));

function withChecksum(text) {
  const frame = Buffer.concat([zstd.compress(text), Buffer.alloc(4)]);
  frame[4] |= 4;
  frame.writeUInt32LE(Number(h64Raw(text) & 0xffffffffn), frame.length - 4);
  return frame;
}

const CODECS = {
  UNCOMPRESSED: undefined,
  SNAPPY: undefined,
  GZIP: gzipSync,
  BROTLI: brotliCompressSync,
  ZSTD: (page) => zstd.compress(page),
};

/** hyparquet-writer makes pages of the second version. The fixture, which pyarrow wrote, has the first, and structs. */
function table(records, pick) {
  const [codec, compress] = pick(Object.entries(CODECS));
  const encoding = pick([undefined, 'PLAIN', 'RLE_DICTIONARY', 'DELTA_BYTE_ARRAY', 'DELTA_LENGTH_BYTE_ARRAY']);
  const rows = Array.from({ length: 12 }, (_, index) => index);
  const history = JSON.stringify(records.length === 1 ? records[0] : records);
  const columnData = [
    { name: 'id', type: 'INT32', data: rows, encoding: pick(['PLAIN', 'DELTA_BINARY_PACKED']) },
    { name: 'done', type: 'BOOLEAN', data: rows.map((row) => row % 3 === 0), encoding: pick(['PLAIN', 'RLE']) },
    { name: 'messages', type: 'STRING', data: rows.map((row) => (row === 5 ? null : history)), encoding },
    { name: 'meta', type: 'JSON', data: rows.map((row) => (row === 7 ? null : { row, tags: ['a'] })) },
  ];
  const compressors = compress && { [codec]: compress };
  return Buffer.from(parquetWriteBuffer({ columnData, codec, compressors, rowGroupSize: pick([5, 100]) }));
}

function largeArray(records, pick) {
  const row = { messages: [{ role: 'user', content: 'A "]},{" é. '.repeat(5000) }] };
  return Buffer.from(JSON.stringify([...Array(20).fill(row), records, row], null, pick([0, 1])));
}

/** `isChecked` says that the kind has a checksum, and `hasEnd` that it shows where it ends. */
const KINDS = [
  { name: 'gzip', store: (records) => gzipSync(linesOf(records)), isChecked: true, hasEnd: true },
  { name: 'zstd', store: (records) => withChecksum(linesOf(records)), isChecked: true, hasEnd: true },
  { name: 'zstd with no checksum', store: (records) => Buffer.from(zstd.compress(linesOf(records))), hasEnd: true },
  { name: 'Parquet', store: table, hasEnd: true },
  { name: 'Parquet of structs', store: () => fixture('tables/structs.parquet'), hasEnd: true },
  { name: 'UTF-16', store: (records) => Buffer.from(`\ufeff${linesOf(records)}`, 'utf16le') },
];

const RARE_KINDS = [
  { name: 'a large array', store: largeArray, hasEnd: true },
  { name: 'a gzip bomb', store: () => Buffer.concat(Array(500).fill(gzipSync(Buffer.alloc(4e6, ' ')))), isBomb: true },
  { name: 'a zstd bomb', store: () => Buffer.from(`28b52ffd0088${'02001020'.repeat(50_000)}`, 'hex'), isBomb: true },
  { name: 'a Parquet bomb', store: () => fixture('tables/bomb.parquet'), isBomb: true },
];

/** The largest counts and lengths that fit in one, four and five bytes, plain and as varints. */
const EXTREMES = ['00', '7f', 'ff', 'ffffff7f', 'ffffffff', 'feffffff07', 'feffffff0f', 'ffffffff0f', 'feffff3f'];

const DAMAGE = {
  none: (bytes) => bytes,
  cut: (bytes, at) => bytes.subarray(0, at),
  bit: (bytes, at, random) => Buffer.from(bytes).fill(bytes[at] ^ (1 << random(8)), at, at + 1),
  byte: (bytes, at, random) => Buffer.from(bytes).fill(random(256), at, at + 1),
  extreme(bytes, at, random) {
    const copy = Buffer.from(bytes);
    copy.write(EXTREMES[random(EXTREMES.length)], at, 'hex');
    return copy;
  },
  gap: (bytes, at, random) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + random(16))]),
};

/** `seeds` are files, each a list of records. Returns one of them, stored in some way and damaged. */
export function storedMutant(seeds, random) {
  const pick = (list) => list[random(list.length)];
  const kind = pick(random(60) === 0 ? RARE_KINDS : KINDS);
  const whole = kind.store(pick(seeds), pick);
  const damage = pick(Object.keys(DAMAGE));
  // Headers and indexes lie at the two ends.
  const near = random(Math.min(whole.length, 64));
  const at = pick([near, whole.length - 1 - near, random(whole.length), random(whole.length)]);
  return { kind, damage, whole, bytes: DAMAGE[damage](whole, at, random) };
}

/** Reads a file as the CLI does. Returns its text, and whether it was then refused, or nothing if it cannot be decoded. */
async function read(file, bytes) {
  writeFileSync(file, bytes);
  const parts = [];
  let isDecoded = false;
  try {
    for await (const part of (await decode(inputAt(file))).stream) parts.push(Buffer.from(part));
    isDecoded = true;
    for await (const chunk of chunksOf(file, await decode(inputAt(file)), {}))
      for (const _ of parseChunk(withLayout(chunk), {}, true));
    return { text: Buffer.concat(parts) };
  } catch (error) {
    if (!(error instanceof ConvopackError)) throw error;
    return isDecoded ? { text: Buffer.concat(parts), isRefused: true } : undefined;
  }
}

/** Throws if the reader crashes, or passes what it should refuse. Returns whether the file was refused. */
export async function probeStored({ kind, damage, whole, bytes }, file) {
  const found = await read(file, bytes);
  const isRefused = !found || found.isRefused === true;
  const fail = (what) => {
    throw new Error(`${kind.name}, damage ${damage}: ${what}`);
  };
  if (damage === 'none' && !found !== Boolean(kind.isBomb)) fail(found ? 'it was decoded' : 'it was refused');
  if (damage === 'cut' && kind.hasEnd && !isRefused) fail('it was not refused');
  if (kind.isChecked && !isRefused && !found.text.equals((await read(file, whole)).text)) {
    // With its signature gone, a file is taken for plain text.
    if (!found.text.equals(bytes)) fail('other text came out');
  }
  return isRefused;
}
