/** Character classes over well-formed UTF-8 that ends in the byte `END`, so that no loop needs to know the length. */

/** Never part of UTF-8. It is of no class. */
export const END = 0xff;

export const UPPER = 1;
export const LOWER = 2;
/** A letter of a script that has no case. */
export const CASELESS = 4;
export const MARK = 8;
export const DIGIT = 16;
export const NEWLINE = 32;
/** White space other than CR and LF. */
export const BLANK = 64;
export const SYMBOL = 128;

/** Asking the engine, on first sight, keeps the classes at the Unicode version that its regular expressions have. */
const CLASSES = /([\p{Lu}\p{Lt}])|(\p{Ll})|(\p{L})|(\p{M})|(\p{N})|([\r\n])|(\s)|(.)/su;
const ASCII_CLASSES = /([A-Z])|([a-z])|([])|([])|(\d)|([\r\n])|(\s)|(.)/s;

function classify(codePoint: number, classes: RegExp): number {
  const character = String.fromCodePoint(codePoint);
  return 1 << ((classes.exec(character) as string[]).indexOf(character, 1) - 1);
}

/** By byte, and 0 outside ASCII. */
const ascii = new Uint8Array(256);
for (let byte = 0; byte < 128; byte++) ascii[byte] = classify(byte, ASCII_CLASSES);

/** By code point, and 0 until it is seen. */
const seen = new Uint8Array(0x110000);

function wideClassAt(bytes: Uint8Array, at: number): number {
  if (bytes[at] === END) return 0;
  const width = widthAt(bytes, at);
  let codePoint = (bytes[at] as number) & (0x7f >> width);
  for (let next = 1; next < width; next++) codePoint = (codePoint << 6) | ((bytes[at + next] as number) & 0x3f);
  seen[codePoint] ||= classify(codePoint, CLASSES);
  return seen[codePoint] as number;
}

export function classAt(bytes: Uint8Array, at: number): number {
  return (ascii[bytes[at] as number] as number) || wideClassAt(bytes, at);
}

export function widthAt(bytes: Uint8Array, at: number): number {
  const lead = bytes[at] as number;
  return lead < 0x80 ? 1 : Math.clz32(~lead << 24);
}

/** Where the character that ends at `end` begins. */
export function startBefore(bytes: Uint8Array, end: number): number {
  let at = end - 1;
  while (((bytes[at] as number) & 0xc0) === 0x80) at--;
  return at;
}

/** The end of the run of characters that are of any of `classes`. */
export function skip(bytes: Uint8Array, start: number, classes: number): number {
  let at = start;
  for (;;) {
    const found = ascii[bytes[at] as number] as number;
    if (found & classes) at++;
    else if (found === 0 && wideClassAt(bytes, at) & classes) at += widthAt(bytes, at);
    else return at;
  }
}
