/** Fits text into columns of a terminal, in which a character may be two columns wide or several code units long. */
import stringWidth from 'string-width';
import { getOrCreate, lazy } from '../../util/collections.js';

/** Finds what may not be one column by itself. ASCII is, and so are the dashes, quotes, dots and arrows of most rows. */
const NOT_NARROW = /[^ -~·\u2010-\u2027←→]/;
/** No character that a terminal draws as one is longer than this many code units. */
const LONGEST_CHARACTER = 32;
const segmenter = lazy(() => new Intl.Segmenter());
const widths = new Map<string, number>();
const unitWidths = new Map<number, number>();
const JOINS = -1;
/** These scripts put no spaces between words, so a row may end anywhere in them. */
const UNSPACED = /[\u0e00-\u0eff\u3000-\u9fff]/;
const BREAKS = [' ', ',', '/'];

/** The width of a code unit that is always a character by itself, or else `JOINS`. Nearly all are, and skip the slow segmenter. */
function widthAlone(code: number): number {
  if (code >= 0x20 && code < 0x7f) return 1;
  return getOrCreate(unitWidths, code, () => {
    const unit = String.fromCharCode(code);
    const standsAlone = unit.isWellFormed() && [...segmenter().segment(`a${unit}${unit}a`)].length === 4;
    return standsAlone ? stringWidth(unit) : JOINS;
  });
}

/** The length of the longest start of the text that fits, and at least one character. */
function lengthWithin(text: string, columns: number): number {
  if (!NOT_NARROW.test(text.slice(0, columns + 1))) return Math.min(text.length, Math.max(columns, 1));
  let length = 0;
  for (let used = 0; length < text.length; ) {
    let width = widthAlone(text.charCodeAt(length));
    let units = 1;
    if (width === JOINS || (length + 1 < text.length && widthAlone(text.charCodeAt(length + 1)) === JOINS)) {
      const rest = text.slice(length, length + LONGEST_CHARACTER);
      const character = segmenter().segment(rest).containing(0)?.segment ?? rest;
      [width, units] = [getOrCreate(widths, character, stringWidth), character.length];
    }
    used += width;
    if (used > columns && length > 0) break;
    length += units;
  }
  return length;
}

export function clip(text: string, columns: number): string {
  if (lengthWithin(text, columns) === text.length) return text;
  return `${text.slice(0, lengthWithin(text, columns - 1))}…`;
}

/** Like `clip`, but ends on a whole word, unless that would leave less than a third. */
export function clipWords(text: string, columns: number): string {
  if (lengthWithin(text, columns) === text.length) return text;
  const length = lengthWithin(text, columns - 1);
  const space = text.lastIndexOf(' ', length);
  return `${text.slice(0, space > length / 3 ? space : length)}…`;
}

/**
 * Breaks one line of text into rows, which join to give the text again. A word is broken only if it is longer than a
 * row. What does not fit in `maxRows` gives way to an ellipsis.
 */
export function wrap(text: string, columns: number, maxRows = Number.POSITIVE_INFINITY): string[] {
  const rows: string[] = [];
  let rest = text;
  for (let length = lengthWithin(rest, columns); length < rest.length; length = lengthWithin(rest, columns)) {
    if (rows.length === maxRows - 1) return [...rows, `${rest.slice(0, lengthWithin(rest, columns - 1))}…`];
    const start = rest.lastIndexOf(' ', length - 1) + 1;
    const word = rest.slice(start, start + columns + 1);
    const fitsBelow = start > 0 && (word.length <= columns || word.includes(' ')) && !UNSPACED.test(word);
    const end = fitsBelow && rest[length] !== ' ' ? start : breakNear(rest, length);
    rows.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  rows.push(rest);
  return rows;
}

/** Where to end a row that has room for `length`: after a space, a comma or a slash, if one is near. */
function breakNear(text: string, length: number): number {
  for (const mark of BREAKS) {
    const end = text.lastIndexOf(mark, length - 1) + 1;
    if (end > length * 0.6) return end;
  }
  return length;
}

/** Rows of our own prose, where the space at a break need not be kept. */
export const wrapProse = (text: string, columns: number): string[] => wrap(text, columns).map((row) => row.trimEnd());

/** Joins items into as few rows as fit, and breaks one only if it is longer than a row. */
export function fill(items: readonly string[], separator: string, columns: number): string[] {
  const rows: string[] = [];
  for (const item of items) {
    const joined = `${rows.at(-1)}${separator}${item}`;
    if (rows.length > 0 && lengthWithin(joined, columns) === joined.length) rows[rows.length - 1] = joined;
    else rows.push(...wrapProse(item, columns));
  }
  return rows;
}

/** Breaks a path only after a folder, so that every name stays whole. */
export const wrapPath = (path: string, columns: number): string[] => fill(path.split(/(?<=[/\\])/), '', columns);

/** Lines up cells. `alignment` has `l` or `r` for each column. Colours and wide characters are allowed for. */
export function table(rows: readonly (readonly string[])[], alignment: string): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
    });
  }
  const pad = (cell: string, column: number): string => {
    const space = ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
    return alignment[column] === 'r' ? space + cell : cell + space;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}
