/**
 * Checks the pages of a Parquet column before hyparquet decodes them. It believes every count that it reads, so one
 * damaged byte could otherwise make it loop for minutes or fill the heap.
 */
import * as zlib from 'node:zlib';
import type { ColumnMetaData, Compressors, SchemaElement } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import { readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import { getMaxDefinitionLevel, getMaxRepetitionLevel, getSchemaPath } from 'hyparquet/src/schema.js';
import { readVarInt } from 'hyparquet/src/thrift.js';

type PageHeader = ReturnType<typeof parquetHeader>;
type Inflate = (page: Uint8Array, size: number) => Uint8Array;
/** Hears of what decoding will make, before it is made: bytes, and lists and structs beyond one for each value. */
type Claim = (size: number, containers?: number) => void;

interface Column {
  metadata: ColumnMetaData;
  /** The highest repetition level and the highest definition level. */
  levels: readonly number[];
  /** For each repetition level, the definition level of the list that it continues. */
  listLevels: readonly number[];
  inflate: Inflate;
  claim: Claim;
}

/** A writer may pad the last run of a page with so many values. */
const RUN_PADDING = 1024;

const readerOf = (bytes: Uint8Array, offset = 0) => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset,
});

function ensure(holds: boolean): void {
  if (!holds) throw new Error('a page contradicts its column');
}

const isCount = (count: number, most: number): boolean => Number.isInteger(count) && count >= 0 && count <= most;

/**
 * Keeps each decompressed page until it is asked for again, so that the check and hyparquet share the work. hyparquet
 * reads its own copy of the file, so a page is found by its sizes and then compared.
 */
export function keepingPages(compressors: Compressors): Compressors {
  const keeping = (inflate: Inflate): Inflate => {
    const kept = new Map<string, { stored: Uint8Array; page: Uint8Array }>();
    return (stored, size) => {
      const key = `${stored.length} ${size}`;
      const known = kept.get(key);
      if (known && Buffer.compare(known.stored, stored) === 0) {
        kept.delete(key);
        return known.page;
      }
      const page = inflate(stored, size);
      kept.set(key, { stored, page });
      return page;
    };
  };
  return Object.fromEntries(Object.entries(compressors).map(([codec, inflate]) => [codec, keeping(inflate)]));
}

/** Throws if a page is damaged. */
export function checkPages(
  bytes: Uint8Array,
  metadata: ColumnMetaData,
  schema: SchemaElement[],
  compressors: Compressors,
  claim: Claim,
): void {
  const path = getSchemaPath(schema, metadata.path_in_schema);
  const column: Column = {
    metadata,
    levels: [getMaxRepetitionLevel(path), getMaxDefinitionLevel(path)],
    listLevels: path.flatMap(({ element }, depth) =>
      depth === 0 || element.repetition_type === 'REPEATED' ? getMaxDefinitionLevel(path.slice(0, depth + 1)) : [],
    ),
    inflate: (page, size) => decompressPage(page, size, metadata.codec, compressors),
    claim,
  };
  let left = Number(metadata.num_values);
  for (const reader = readerOf(bytes); reader.offset < bytes.length - 1; ) {
    const header = parquetHeader(reader);
    const { compressed_page_size: stored, uncompressed_page_size: size, crc } = header;
    ensure(isCount(stored, bytes.length - reader.offset) && size >= 0);
    claim(size);
    const page = bytes.subarray(reader.offset, reader.offset + stored);
    reader.offset += stored;
    // Node has had `crc32` since 20.15.
    if (crc !== undefined && 'crc32' in zlib) ensure(zlib.crc32(page) === crc >>> 0);
    if (header.type === 'DICTIONARY_PAGE') {
      ensure(isCount(header.dictionary_page_header?.num_values ?? -1, size * 8));
      continue;
    }
    const count =
      (header.type === 'DATA_PAGE' ? header.data_page_header : header.data_page_header_v2)?.num_values ?? -1;
    ensure(isCount(count, left));
    left -= count;
    checkData(page, header, count, column);
  }
  ensure(left === 0);
}

/** A page holds repetition levels, definition levels and values. Its second version compresses only the values. */
function checkData(
  page: Uint8Array,
  { type, uncompressed_page_size: size, data_page_header: first, data_page_header_v2: second }: PageHeader,
  count: number,
  { metadata, levels, listLevels, inflate, claim }: Column,
): void {
  const v2 = type === 'DATA_PAGE' ? undefined : second;
  const lengths = v2 && [v2.repetition_levels_byte_length, v2.definition_levels_byte_length];
  let rest = v2 ? page : inflate(page, size);
  const [repetitions, definitions] = levels.map((most, index) => {
    const start = lengths || most === 0 ? 0 : 4;
    const length = lengths?.[index] ?? (most === 0 ? 0 : readerOf(rest).view.getUint32(0, true));
    ensure(isCount(length, rest.length - start) && (most > 0 || length === 0));
    const runs = rest.subarray(start, start + length);
    if (most > 0) ensure(runsIn(runs, widthOf(most), count) >= count);
    rest = rest.subarray(start + length);
    return levelsIn(runs, most, count);
  }) as [Uint32Array, Uint32Array];
  claim(0, containersOpened(repetitions, definitions, listLevels));
  if (v2) ensure(isCount(v2.num_nulls, count));
  const encoding = (v2 ?? first)?.encoding ?? '';
  if (!/^RLE|DICTIONARY$|^DELTA/.test(encoding)) return;
  const valuesSize = size - (page.length - rest.length);
  const values = v2 && v2.is_compressed !== false && valuesSize > 0 ? inflate(rest, valuesSize) : rest;
  if (encoding.startsWith('DELTA')) {
    const defined = definitions.filter((level) => level === levels[1]).length;
    // A page of a plain column says how many of its values are null, and hyparquet goes by that.
    if (v2 && (metadata.path_in_schema.length === 1 || levels[1] === 0) && levels[0] === 0)
      ensure(defined === count - v2.num_nulls);
    if (defined > 0) checkDeltas(values);
    if (defined > 0 && encoding === 'DELTA_BYTE_ARRAY') claim(sharedBytesIn(values, defined));
  } else if (metadata.type === 'BOOLEAN') runsIn(values.subarray(4), 1, count);
  else runsIn(values.subarray(1), values[0] ?? 0, count);
}

const widthOf = (most: number): number => 32 - Math.clz32(most);

function levelsIn(runs: Uint8Array, most: number, count: number): Uint32Array {
  const levels = new Uint32Array(count);
  if (most > 0) readRleBitPackedHybrid(readerOf(runs), widthOf(most), levels, runs.length);
  return levels;
}

/** A value opens a list or a struct for each level between its own and that of the list which it continues. */
function containersOpened(repetitions: Uint32Array, definitions: Uint32Array, listLevels: readonly number[]): number {
  let opened = 0;
  definitions.forEach((level, index) => {
    // The last level is the value itself, and one container is reckoned with every value.
    opened += Math.max(0, level - (listLevels[repetitions[index] as number] ?? 0) - 2);
  });
  return opened;
}

/** Deltas open with the size of a block and the number of its parts. */
function checkDeltas(bytes: Uint8Array): void {
  const header = readerOf(bytes);
  const [size, parts] = [readVarInt(header), readVarInt(header)];
  ensure(parts > 0 && size >= parts && size % (parts * 8) === 0);
}

/** How many bytes a page's strings copy from those before them. A second list of deltas follows those lengths. */
function sharedBytesIn(bytes: Uint8Array, count: number): number {
  const reader = readerOf(bytes);
  const lengths = new Int32Array(count);
  deltaBinaryUnpack(reader, count, lengths);
  checkDeltas(bytes.subarray(reader.offset));
  return lengths.reduce((total, length) => total + Math.abs(length), 0);
}

/** Walks runs of repeated or bit-packed numbers, none of which may be longer than the page. Returns how many they hold. */
function runsIn(bytes: Uint8Array, width: number, count: number): number {
  ensure(width <= 32);
  let seen = 0;
  for (const reader = readerOf(bytes); seen < count && reader.offset < bytes.length; ) {
    const header = readVarInt(reader) >>> 0;
    const isPacked = (header & 1) === 1;
    const length = (header >>> 1) * (isPacked ? 8 : 1);
    ensure(length <= count - seen + RUN_PADDING);
    seen += length;
    reader.offset += isPacked ? (length / 8) * width : Math.ceil(width / 8);
  }
  return seen;
}
