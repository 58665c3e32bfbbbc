/** Pre-tokenizers: each cuts text where its encoding's regular expression would. No token spans two pieces. */
import {
  BLANK,
  CASELESS,
  classAt,
  DIGIT,
  LOWER,
  MARK,
  NEWLINE,
  SYMBOL,
  skip,
  startBefore,
  UPPER,
  widthAt,
} from './characters.js';

const LETTER = UPPER | LOWER | CASELESS;
/** In o200k, these count as upper and as lower case. */
const EITHER_CASE = CASELESS | MARK;

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const APOSTROPHE = 0x27;
const SLASH = 0x2f;

export function endOfO200kPiece(bytes: Uint8Array, start: number): number {
  const first = classAt(bytes, start);
  if (first & (LETTER | MARK)) return endOfCasedWord(bytes, start);
  if (first === DIGIT) return endOfDigits(bytes, start);
  const next = start + widthAt(bytes, start);
  const second = classAt(bytes, next);
  if (first !== NEWLINE && second & (LETTER | MARK)) return endOfCasedWord(bytes, next);
  if (first === SYMBOL || (bytes[start] === SPACE && second === SYMBOL)) return endOfSymbols(bytes, next, SLASH);
  return endOfWhiteSpace(bytes, start);
}

export function endOfCl100kPiece(bytes: Uint8Array, start: number): number {
  const first = classAt(bytes, start);
  if (first & LETTER) return skip(bytes, start, LETTER);
  if (first === DIGIT) return endOfDigits(bytes, start);
  const contraction = endOfContraction(bytes, start);
  if (contraction > start) return contraction;
  const next = start + widthAt(bytes, start);
  const second = classAt(bytes, next);
  if (first !== NEWLINE && second & LETTER) return skip(bytes, next, LETTER);
  if ((bytes[start] === SPACE ? second : first) & (SYMBOL | MARK)) return endOfSymbols(bytes, next, LF);
  return endOfWhiteSpace(bytes, start);
}

/** Upper case, then lower case, then perhaps a contraction. */
function endOfCasedWord(bytes: Uint8Array, start: number): number {
  const capitals = skip(bytes, start, UPPER | EITHER_CASE);
  const end = skip(bytes, capitals, LOWER | EITHER_CASE);
  return endOfContraction(bytes, end > capitals ? end : endOfLastCaseless(bytes, start, end));
}

/** With no lower case to end on, a word ends on its last character that can pass for it, if it has one. */
function endOfLastCaseless(bytes: Uint8Array, start: number, end: number): number {
  for (let at = end; at > start; at = startBefore(bytes, at)) {
    if (classAt(bytes, startBefore(bytes, at)) & EITHER_CASE) return at;
  }
  return end;
}

function endOfContraction(bytes: Uint8Array, start: number): number {
  return bytes[start] === APOSTROPHE ? start + lengthOfContraction(bytes, start) : start;
}

function lengthOfContraction(bytes: Uint8Array, start: number): number {
  const lowerCaseAt = (at: number) => String.fromCharCode((bytes[at] as number) | 0x20);
  const first = lowerCaseAt(start + 1);
  if (first === 's' || first === 't' || first === 'm' || first === 'd') return 2;
  if (first === 'r' || first === 'v') return lowerCaseAt(start + 2) === 'e' ? 3 : 0;
  return first === 'l' && lowerCaseAt(start + 2) === 'l' ? 3 : 0;
}

function endOfDigits(bytes: Uint8Array, start: number): number {
  let at = start;
  for (let digits = 0; digits < 3 && classAt(bytes, at) === DIGIT; digits++) at += widthAt(bytes, at);
  return at;
}

/** Symbols, then any run of line ends and the byte `trailer`. */
function endOfSymbols(bytes: Uint8Array, start: number, trailer: number): number {
  let at = skip(bytes, start, SYMBOL | MARK);
  while (bytes[at] === LF || bytes[at] === CR || bytes[at] === trailer) at++;
  return at;
}

/** Up to the last line end; with none, all but the last blank, which goes with what follows. */
function endOfWhiteSpace(bytes: Uint8Array, start: number): number {
  const end = skip(bytes, start, BLANK | NEWLINE);
  for (let at = end; at > start; at--) if (bytes[at - 1] === LF || bytes[at - 1] === CR) return at;
  const last = startBefore(bytes, end);
  return last === start || classAt(bytes, end) === 0 ? end : last;
}
