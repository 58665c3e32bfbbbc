/** Turns the rows that hyparquet decodes into JSON, and measures them first. */
import { isUtf8 } from 'node:buffer';
import { COSTS, censusOf } from '../../document/heap.js';
import { parseExact } from '../../json/text.js';
import { isObject } from '../../json/value.js';
import { sum } from '../../util/collections.js';
import { asBuffer } from '../codec.js';

/** A value of a JSON column. hyparquet would round its long integers, and parse a whole row group of them at once. */
class JsonCell {
  constructor(readonly bytes: Uint8Array) {}
}

/** A `Date` would lose what is finer than a millisecond. */
const timeParser = (digits: number) => (time: bigint) => {
  const unit = 10n ** BigInt(digits);
  const fraction = ((time % unit) + unit) % unit;
  const seconds = new Date(Number((time - fraction) / unit) * 1000).toISOString().slice(0, -5);
  return `${seconds}.${String(fraction).padStart(digits, '0')}Z`;
};

export const PARSERS = {
  timestampFromMicroseconds: timeParser(6),
  timestampFromNanoseconds: timeParser(9),
  jsonFromBytes: (bytes: Uint8Array | undefined) => bytes && new JsonCell(bytes),
};

type Text = string | Uint8Array | JsonCell;

const isText = (value: unknown): value is Text =>
  typeof value === 'string' || value instanceof Uint8Array || value instanceof JsonCell;

const lengthOf = (text: Text): number => (text instanceof JsonCell ? text.bytes : text).length;

/** About how many bytes a value takes as JSON, if `measure` gives that of a text. */
export function sizeOf(value: unknown, measure = lengthOf): number {
  if (isText(value)) return measure(value) + 3;
  if (Array.isArray(value)) return 2 + sum(value, (entry) => sizeOf(entry, measure));
  return isObject(value) ? 2 + sum(Object.keys(value), (key) => key.length + sizeOf(value[key], measure)) : 4;
}

/** A character may take two bytes, and a line is held twice while it is put together. */
const HEAP_PER_CHARACTER = 4;

/** About how much heap it takes to write a row. Unlike `sizeOf`, this reads all of its text. */
export const heapFor = (row: unknown): number => sizeOf(row, weightOf) * HEAP_PER_CHARACTER;

/** The length of a text with its escapes. A JSON cell also has the weight of the values that it is parsed into. */
function weightOf(text: Text): number {
  if (text instanceof JsonCell) {
    const { containers, members } = censusOf(text.bytes);
    const values = containers * COSTS.parsing.container + members * COSTS.parsing.member;
    return 2 * text.bytes.length + values / HEAP_PER_CHARACTER;
  }
  let length = text.length;
  for (let at = 0; at < text.length; at++) {
    const code = typeof text === 'string' ? text.charCodeAt(at) : (text[at] as number);
    if (code === 0x22 || code === 0x5c || code === 0x0a) length += 1;
    else if (code < 0x20) length += 5;
  }
  return length;
}

/** A missing value becomes `null`, as in other exports. Bytes become text if they are UTF-8, and base64 if not. */
export function asJson(value: unknown): unknown {
  if (value instanceof JsonCell) return parsed(value);
  if (value instanceof Uint8Array) return asBuffer(value).toString(isUtf8(value) ? 'utf8' : 'base64');
  if (Array.isArray(value)) return Array.from(value, asJson);
  if (!isObject(value) || value instanceof Date) return value ?? null;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, asJson(child)]));
}

const decoder = new TextDecoder();

function parsed({ bytes }: JsonCell): unknown {
  const value = parseExact(decoder.decode(bytes));
  if (value === undefined) throw new Error('a JSON column holds other text');
  return value;
}
