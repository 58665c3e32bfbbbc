/**
 * Respells JSON in ASCII. One curly quote makes a whole decoded line take two bytes a character, which is slow both to
 * decode and to parse. With that quote written as `\u2019` the line is cheap again, and parses to the very same value.
 */
import { codec } from './bytes.js';

const BACKSLASH = 0x5c;
/** Escaping stops paying once more than this many bytes of a line, and this share of it, lie outside ASCII. */
const FEW_BYTES = 24;
const SMALL_SHARE = 1 / 128;

/**
 * Returns ASCII text that is JSON if and only if the decoded bytes are, and then has the same value. Returns
 * `undefined` if the bytes may not be UTF-8, or if too many of them would need an escape.
 */
export function asciiJsonOf(bytes: Uint8Array): string | undefined {
  if (codec.isAscii(bytes)) return codec.decodeBytewise(bytes);
  const { length } = bytes;
  const view = new DataView(bytes.buffer, bytes.byteOffset, length);
  const bytewise = codec.decodeBytewise(bytes);
  let allowance = FEW_BYTES + length * SMALL_SHARE;
  let text = '';
  let end = 0;
  for (let start = pastAscii(view, 0); start < length; start = pastAscii(view, end)) {
    text += bytewise.slice(end, start);
    for (end = start; end < length && view.getInt8(end) < 0; ) end++;
    allowance -= end - start;
    // After a backslash, the escape would turn a syntax error into text.
    if (allowance < 0 || bytes[start - 1] === BACKSLASH) return undefined;
    const run = bytewise.slice(start, end);
    const escapes = remembered.get(run) ?? escapesOf(run, bytes.subarray(start, end));
    if (escapes.includes('\\ufffd')) return undefined;
    text += escapes;
  }
  return text + bytewise.slice(end);
}

/** Returns the offset of the next byte outside ASCII, or the length. */
function pastAscii(view: DataView, from: number): number {
  const { byteLength } = view;
  let at = from;
  while (at + 8 <= byteLength && ((view.getInt32(at, true) | view.getInt32(at + 4, true)) & 0x80808080) === 0) at += 8;
  while (at < byteLength && view.getInt8(at) >= 0) at++;
  return at;
}

/** The escapes of single characters, of which a log repeats a few. A longer key could keep its whole line in memory. */
const remembered = new Map<string, string>();
const MAX_KEY_LENGTH = 4;
const MAX_REMEMBERED = 1024;

function escapesOf(run: string, bytes: Uint8Array): string {
  const escapes = codec
    .decode(bytes)
    .replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  if (run.length <= MAX_KEY_LENGTH) remembered.set(run, escapes);
  return escapes;
}
