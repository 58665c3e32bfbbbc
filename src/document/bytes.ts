/** Bytes and text, with nothing but what every JavaScript runtime has. */
import { sum } from '../util/collections.js';

export const LF = 0x0a;
export const BOM = '\ufeff';

/** The conversions that take most of the time of reading a large file. */
export interface Codec {
  /** Decodes UTF-8. A byte order mark is kept, and bad bytes become U+FFFD. */
  decode(bytes: Uint8Array): string;
  /** Gives one character for each byte, so that offsets in the text are offsets in the bytes. ASCII stays itself. */
  decodeBytewise(bytes: Uint8Array): string;
  isAscii(bytes: Uint8Array): boolean;
  encode(text: string): Uint8Array;
  concat(parts: readonly Uint8Array[]): Uint8Array;
}

/** The codec in use. Node's own conversions are several times faster, so the CLI assigns them over these. */
export const codec: Codec = {
  decode: (bytes) => new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes),
  decodeBytewise: (bytes) => new TextDecoder('latin1').decode(bytes),
  isAscii: (bytes) => bytes.every((byte) => byte < 0x80),
  encode: (text) => new TextEncoder().encode(text),
  concat(parts) {
    const whole = new Uint8Array(sum(parts, ({ length }) => length));
    let filled = 0;
    for (const part of parts) {
      whole.set(part, filled);
      filled += part.length;
    }
    return whole;
  },
};

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** The length of the byte order mark that stands at `at`, or 0. */
export function markLength(bytes: Uint8Array, at = 0): number {
  return bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf ? 3 : 0;
}

export function countLines(bytes: Uint8Array): number {
  let count = 0;
  for (let at = bytes.indexOf(LF); at !== -1; at = bytes.indexOf(LF, at + 1)) count++;
  return count;
}
