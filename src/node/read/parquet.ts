/** Reads a Parquet file as JSON Lines, a row to a line, holding one row group at a time. */
import { closeSync, openSync, readSync } from 'node:fs';
import type { AsyncBuffer, Compressors, RowGroup } from 'hyparquet';
import { heap, outOfHeap, RAISE_HEAP } from '../../document/heap.js';
import { COMPRESSION_GRACE_BYTES, MAX_RECORD_BYTES, RECORD_TOO_LARGE } from '../../document/limits.js';
import { stringify } from '../../json/text.js';
import { sum } from '../../util/collections.js';
import { ConvopackError, InputError } from '../../util/errors.js';
import { systemCauseOf } from '../output.js';
import { asJson, heapFor, PARSERS, sizeOf } from './parquet-rows.js';
import { type ByteStream, READ_BYTES, type Source } from './source.js';
import { loadZstd } from './zstd.js';

/** A column stores a repeated prompt once, so a real table grows far more than a gzip file does. */
const MAX_GROWTH = 2000;
/** Decoded, a value takes about this much heap, and a byte of text this many bytes. */
const HEAP_PER_VALUE = 100;
const HEAP_PER_BYTE = 2;
/** A byte of the file's index can stand for a whole object. */
const HEAP_PER_INDEX_BYTE = 64;
/** In the reckoning of growth, a value counts as so many bytes. */
const BYTES_PER_VALUE = 8;

const GROUP_TOO_LARGE = `a row group is held whole, and one is too large for this heap: write the file with smaller row groups, or ${RAISE_HEAP}`;
const INDEX_TOO_LARGE = `the index of the row groups is too large for this heap: write the file with fewer row groups, or ${RAISE_HEAP}`;

export const isParquet = (head: Buffer): boolean => head.toString('latin1', 0, 4) === 'PAR1';

/** `path` is the file that `source` reads, if it can be read at any offset. Parquet keeps its index at the end. */
export async function* parquetLines(
  source: Source,
  path: string | undefined,
  onRead: (bytes: number) => void,
): ByteStream {
  const [{ parquetMetadataAsync, parquetReadObjects }, { checkPages, keepingPages }] = await Promise.all([
    import('hyparquet'),
    import('./parquet-pages.js'),
  ]);
  const isOnDisk = path !== undefined && source.whole !== undefined;
  const file = isOnDisk ? await onDisk(source, path) : await held(source);
  try {
    await refuseLargeIndex(file);
    // The search for GeoParquet's columns never ends if a damaged schema has a negative number of children.
    const metadata = await parquetMetadataAsync(file, { geoparquet: false });
    const decoders = await compressorsFor(metadata.row_groups);
    const options = { file, metadata, parsers: PARSERS, utf8: false };
    const [claimPages, claimValues, claimText] = [growthOf(file), growthOf(file), growthOf(file)];
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const columns = group.columns.flatMap(({ meta_data: column }) => column ?? []);
      const values = Math.abs(Number(group.num_rows)) + sum(columns, (column) => Math.abs(Number(column.num_values)));
      claimValues(values * BYTES_PER_VALUE);
      const compressors = keepingPages(decoders);
      let need = values * HEAP_PER_VALUE;
      const claim = (size: number, containers = 0): void => {
        claimPages(size);
        need += size * HEAP_PER_BYTE + containers * HEAP_PER_VALUE;
        if (!heap.hasRoom(need)) throw new InputError(GROUP_TOO_LARGE);
      };
      for (const column of group.num_rows > 0 ? columns : []) {
        const start = Number(column.dictionary_page_offset || column.data_page_offset);
        const bytes = new Uint8Array(await file.slice(start, start + Number(column.total_compressed_size)));
        if (isOnDisk) onRead(bytes.length);
        checkPages(bytes, column, metadata.schema, compressors, claim);
      }
      const rowEnd = rowStart + Number(group.num_rows);
      const rows = rowEnd > rowStart ? await parquetReadObjects({ ...options, compressors, rowStart, rowEnd }) : [];
      if (rows.length !== rowEnd - rowStart) throw new Error('rows are missing');
      rowStart = rowEnd;
      let lines = '';
      for (const [index, row] of rows.entries()) {
        // A value that is stored once may stand in a row any number of times, so the row is measured before it is written.
        const size = sizeOf(row);
        claimText(size);
        if (size > MAX_RECORD_BYTES) throw new InputError(RECORD_TOO_LARGE, rowEnd - rows.length + index + 1);
        if (size > READ_BYTES && !heap.hasRoom(heapFor(row))) throw outOfHeap(rowEnd - rows.length + index + 1);
        lines += `${stringify(asJson(row))}\n`;
        if (lines.length < READ_BYTES && index < rows.length - 1) continue;
        yield Buffer.from(lines);
        lines = '';
      }
    }
  } catch (error) {
    if (error instanceof ConvopackError || systemCauseOf(error)) throw error;
    // hyparquet reports damage with plain errors, whose messages may quote content.
    throw new InputError(
      'the Parquet data is cut short or corrupt, or uses a feature that convopack does not read: export it again, or as JSON Lines',
    );
  } finally {
    file.close?.();
  }
}

type ParquetFile = AsyncBuffer & { close?(): void };

async function onDisk(source: Source, path: string): Promise<ParquetFile> {
  await source.close();
  const descriptor = openSync(path, 'r');
  const byteLength = source.whole?.size ?? 0;
  return {
    byteLength,
    slice(start, end = byteLength) {
      if (!(start >= 0)) throw new Error('an offset lies outside the file');
      const bytes = new Uint8Array(Math.min(end, byteLength) - start);
      readSync(descriptor, bytes, 0, bytes.length, start);
      return bytes.buffer;
    },
    close: () => closeSync(descriptor),
  };
}

async function held({ stream }: Source): Promise<ParquetFile> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const bytes of stream) {
    parts.push(bytes);
    size += bytes.length;
    if (size > MAX_RECORD_BYTES) {
      throw new InputError(
        `Parquet from a pipe is held whole, up to the limit of ${MAX_RECORD_BYTES >> 20} MiB: name the file`,
      );
    }
  }
  const whole = Buffer.concat(parts);
  return { byteLength: size, slice: (start, end) => new Uint8Array(whole.subarray(start, end)).buffer };
}

/** A file ends with its index, the length of that, and the signature. hyparquet refuses one that ends otherwise. */
async function refuseLargeIndex(file: ParquetFile): Promise<void> {
  const end = Buffer.from(await file.slice(file.byteLength - 8));
  const length = end.readUInt32LE();
  if (isParquet(end.subarray(4)) && length < file.byteLength && !heap.hasRoom(length * HEAP_PER_INDEX_BYTE))
    throw new InputError(INDEX_TOO_LARGE);
}

/** Returns a function that adds up what is made of a file, and refuses it once that is out of all proportion. */
function growthOf({ byteLength }: ParquetFile): (bytes: number) => void {
  let made = 0;
  return (bytes) => {
    made += bytes;
    if (made <= COMPRESSION_GRACE_BYTES || made <= byteLength * MAX_GROWTH) return;
    throw new InputError(
      `the Parquet data grows past the limit of ${MAX_GROWTH} times its size: if it is a real table, export it as JSON Lines`,
    );
  };
}

/** Each decoder is held to the length that its page declares. */
async function compressorsFor(groups: readonly RowGroup[]): Promise<Compressors> {
  const hasZstd = groups.some(({ columns }) => columns.some(({ meta_data: column }) => column?.codec === 'ZSTD'));
  const [{ brotliDecompressSync, gunzipSync }, { compressors }, zstd] = await Promise.all([
    import('node:zlib'),
    import('hyparquet-compressors'),
    hasZstd ? loadZstd() : undefined,
  ]);
  return {
    ...compressors,
    GZIP: (input, length) => new Uint8Array(gunzipSync(input, { maxOutputLength: length || 1 })),
    BROTLI: (input, length) => new Uint8Array(brotliDecompressSync(input, { maxOutputLength: length || 1 })),
    // The package fails on the empty page that a column of nulls has.
    LZ4_RAW: (input, length) => (length > 0 && compressors.LZ4_RAW?.(input, length)) || new Uint8Array(),
    ZSTD: (input, length) => (length > 0 && zstd ? zstd.decode(input, length) : new Uint8Array()),
  };
}
