/** The lines of a file, each with its original bytes, the records on it, and its faults. */
import { endOfValue, isDeeperThan, opens, skipSpace } from '../json/scan.js';
import type { Parsed } from '../json/splice.js';
import { lineAndColumn, syntaxFaultIn, withoutTrailingCommas } from '../json/syntax.js';
import { MAX_NESTING, parse, parseExact } from '../json/text.js';
import { isContainer, type JsonObject } from '../json/value.js';
import { InputError } from '../util/errors.js';
import { asciiJsonOf } from './ascii.js';
import { BOM, codec, countLines, isUtf8, LF, markLength } from './bytes.js';
import { unparsed } from './foreign.js';
import { COSTS, fitsHeap, outOfHeap } from './heap.js';
import { NESTED_TOO_DEEP } from './limits.js';
import { salvage } from './salvage.js';

/** A fault of the file itself, or a record that could not be read as a conversation. */
export interface FileFault {
  rule: string;
  line: number;
  message: string;
  /** Set if mending it loses bytes, which `--rejects` then receives. */
  lossy?: boolean;
}

/** One line of a file. In a pretty-printed document it is one top-level value, with the space after it. */
export interface Line {
  number: number;
  /** The bytes include the line's ending. */
  bytes: Uint8Array;
  /** There is usually one. The text of each is what would be written for it on a line of its own. */
  records: readonly Parsed[];
  faults: readonly FileFault[];
}

const NO_FAULTS: readonly FileFault[] = [];

/** A line that is one record and has no fault. A file may be held as millions of them, so it is a single small object. */
class SoundLine implements Line, Parsed {
  constructor(
    readonly number: number,
    readonly value: unknown,
    private readonly block: Uint8Array,
    private readonly start: number,
    private readonly end: number,
  ) {}

  get bytes(): Uint8Array {
    return this.block.subarray(this.start, this.end);
  }

  get records(): readonly Parsed[] {
    return [this];
  }

  get faults(): readonly FileFault[] {
    return NO_FAULTS;
  }

  /** The text is decoded again if it is wanted, so that a large file is not held twice. */
  text(): string {
    return codec.decode(this.bytes);
  }
}

export const isSound = (line: Line): line is Line & Parsed => line instanceof SoundLine;

const LARGE_BYTES = 1 << 20;

/** Splits on LF alone, since U+2028 and its kin are legal inside strings. `exact` keeps long integers whole. */
export function* linesOf(bytes: Uint8Array, firstNumber: number, exact: boolean): Generator<Line> {
  let number = firstNumber;
  for (let start = 0; start < bytes.length; ) {
    let end = start;
    while (bytes[end] === LF) end++;
    // A run of empty lines is passed on as one, since millions of them fit in a small gzip file.
    const count = end - start || 1;
    if (end === start) end = bytes.indexOf(LF, start) + 1 || bytes.length;
    yield readLine(bytes, start, end, number, exact);
    number += count;
    start = end;
  }
}

/** Reads pretty-printed JSON: one document, or several in a row as `jq .` writes them. Each becomes one `Line`. */
export function valuesOf(bytes: Uint8Array, exact: boolean, firstNumber = 1): Line[] {
  const text = codec.decodeBytewise(bytes);
  const values: Line[] = [];
  let number = firstNumber;
  for (let from = 0; from < text.length; ) {
    const start = skipSpace(text, from + markLength(bytes, from));
    const end = opens(text.charCodeAt(start)) ? endOfValue(text, start) : -1;
    const next = end === -1 ? text.length : skipSpace(text, end);
    const slice = bytes.subarray(from, next);
    if (end === -1) throw malformed(slice, number);
    values.push(readValue(slice, number, exact));
    number += countLines(slice);
    from = next;
  }
  return values;
}

/** Reads one value of a document. Unlike a line it cannot be set aside, so it is an error if it does not parse. */
export function readValue(bytes: Uint8Array, number: number, exact: boolean): Line {
  const value = readLine(bytes, 0, bytes.length, number, exact);
  const isWhole = value.records.length === 1 && value.faults.every(({ rule }) => rule !== 'unreadable-line');
  if (!isWhole) throw malformed(bytes, number);
  return value;
}

function malformed(bytes: Uint8Array, firstLine: number): InputError {
  const text = codec.decode(bytes.subarray(markLength(bytes)));
  if (isDeeperThan(text, MAX_NESTING)) return new InputError(NESTED_TOO_DEEP, firstLine);
  const { at = 0, cause = 'it cannot be read' } = syntaxFaultIn(text) ?? {};
  const { lines, column } = lineAndColumn(text, at);
  const message = `the JSON document is malformed or cut short here, at column ${column} (${cause}): mend it in an editor`;
  return unparsed(bytes, message, firstLine + lines);
}

function readLine(block: Uint8Array, start: number, end: number, number: number, exact: boolean): Line {
  const bytes = block.subarray(start, end);
  if (bytes.length >= LARGE_BYTES) refuseTooLarge(bytes, number);
  const read = exact ? parseExact : parse;
  // Most lines are sound, and are read faster as ASCII. Any other is decoded, and judged as it was written.
  const ascii = bytes.length < LARGE_BYTES && opens(bytes[0] ?? 0) && asciiJsonOf(bytes);
  const sound = ascii ? read(ascii) : undefined;
  if (sound !== undefined && !isTooDeep(sound, bytes)) return new SoundLine(number, sound, block, start, end);

  const marked = markLength(bytes) > 0;
  const text = codec.decode(bytes).slice(marked ? BOM.length : 0);
  let faults: FileFault[] = [];
  if (marked) faults.push({ rule: 'byte-order-mark', line: number, message: 'the line opens with a byte order mark' });
  if (text.includes('\ufffd') && !isUtf8(bytes)) {
    faults.push({
      rule: 'invalid-utf8',
      line: number,
      message: 'the line holds bytes that are not UTF-8',
      lossy: true,
    });
  }
  // Parsing takes a hundred bytes for each open bracket, so a large line is measured first.
  if (bytes.length >= LARGE_BYTES && isDeeperThan(text, MAX_NESTING)) throw new InputError(NESTED_TOO_DEEP, number);
  const value = isBlank(text) ? undefined : read(text);
  let records: readonly Parsed[] =
    value === undefined ? [] : [{ value, text: () => codec.decode(bytes).slice(Number(marked)) }];
  if (value === undefined && !isBlank(text)) {
    if (isDeeperThan(text, MAX_NESTING)) throw new InputError(NESTED_TOO_DEEP, number);
    const recovered = withCommasMended(text, number, read) ?? salvage(text, number, read);
    records = recovered.records;
    // A line that was torn inside a character has one fault, not two.
    faults = [...(records.length > 0 ? faults : []), ...recovered.faults];
  }
  if (records.some((record) => isTooDeep(record.value, bytes))) throw new InputError(NESTED_TOO_DEEP, number);
  return value !== undefined && faults.length === 0
    ? new SoundLine(number, value, block, start, end)
    : { number, bytes, records, faults };
}

/** Parsing cannot be stopped once the heap is full, so a large line is measured first. */
function refuseTooLarge(bytes: Uint8Array, number: number): void {
  if (fitsHeap(bytes, COSTS.parsing)) return;
  const isDeep = isDeeperThan(codec.decodeBytewise(bytes.subarray(markLength(bytes), LARGE_BYTES)), MAX_NESTING);
  throw isDeep ? new InputError(NESTED_TOO_DEEP, number) : outOfHeap(number);
}

/** A hand edit often leaves a comma before a closing bracket. The record is whole, so nothing need be lost. */
function withCommasMended(
  text: string,
  number: number,
  read: typeof parse,
): Pick<Line, 'records' | 'faults'> | undefined {
  const mended = withoutTrailingCommas(text);
  const value = mended && read(mended.text);
  if (!mended || value === undefined) return undefined;
  const { lines, column } = lineAndColumn(text, mended.at);
  const message = `a comma stands before a closing bracket, at column ${column}`;
  return {
    records: [{ value, text: () => mended.text }],
    faults: [{ rule: 'trailing-comma', line: number + lines, message }],
  };
}

function isBlank(text: string): boolean {
  return text[0] !== '{' && !/\S/.test(text);
}

const isTooDeep = (value: unknown, { length }: Uint8Array): boolean =>
  length > 2 * MAX_NESTING && exceeds(value, MAX_NESTING);

function exceeds(value: unknown, levels: number): boolean {
  if (!isContainer(value)) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) {
    for (const element of value) if (exceeds(element, levels - 1)) return true;
  } else {
    for (const key in value) if (exceeds((value as JsonObject)[key], levels - 1)) return true;
  }
  return false;
}
