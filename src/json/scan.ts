/** Finds where values begin and end in JSON text, without building them. */

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

export interface Span {
  start: number;
  end: number;
}

/** One element of an array or member of an object. `start` is at the key, if there is one. */
export interface Child extends Span {
  key: string | undefined;
  valueStart: number;
  /** The value's own children, where they are known already. */
  elements: Child[] | undefined;
}

export const opens = (code: number): boolean => code === 0x7b || code === 0x5b;
export const closes = (code: number): boolean => code === 0x7d || code === 0x5d;
const isSpace = (code: number): boolean => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09;

export function skipSpace(text: string, from: number): number {
  let at = from;
  while (isSpace(text.charCodeAt(at))) at++;
  return at;
}

export function isEscaped(text: string, at: number): boolean {
  let slashes = 0;
  while (text.charCodeAt(at - slashes - 1) === BACKSLASH) slashes++;
  return slashes % 2 === 1;
}

/** The index after the string that opens at `start`, or -1 if it never closes. */
export function endOfString(text: string, start: number): number {
  let at = text.indexOf('"', start + 1);
  while (at !== -1 && isEscaped(text, at)) at = text.indexOf('"', at + 1);
  return at === -1 ? -1 : at + 1;
}

/** The index after the value that opens at `start`, or -1 if it never closes. */
export function endOfValue(text: string, start: number): number {
  const first = text.charCodeAt(start);
  if (first === QUOTE) return endOfString(text, start);
  if (!opens(first)) return endOfLiteral(text, start);
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = endOfString(text, at) - 1;
      if (at < 0) return -1;
    } else if (opens(code)) depth++;
    else if (closes(code) && --depth === 0) return at + 1;
  }
  return -1;
}

/** Whether the array or object that the text opens with has more than so many levels, closed or not. */
export function isDeeperThan(text: string, levels: number): boolean {
  let depth = 0;
  for (let at = skipSpace(text, 0); at >= 0 && at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (opens(code)) depth++;
    else if (closes(code)) depth--;
    else if (code === QUOTE) at = endOfString(text, at) - 1;
    if (depth <= 0 || depth > levels) break;
  }
  return depth > levels;
}

function endOfLiteral(text: string, start: number): number {
  let at = start;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x2c || closes(code) || isSpace(code)) break;
  }
  return at;
}

/** The children of the well-formed array or object that opens at `start`. */
export function childrenOf(text: string, start: number): Child[] {
  const keyed = text[start] === '{';
  const children: Child[] = [];
  let at = skipSpace(text, start + 1);
  while (!closes(text.charCodeAt(at))) {
    let key: string | undefined;
    let valueStart = at;
    if (keyed) {
      const keyEnd = endOfString(text, at);
      key = JSON.parse(text.slice(at, keyEnd));
      valueStart = skipSpace(text, skipSpace(text, keyEnd) + 1);
    }
    // A list in an object is most of the text and is usually opened next, so it is scanned once for both.
    const elements = keyed && text[valueStart] === '[' ? childrenOf(text, valueStart) : undefined;
    const end = elements ? skipSpace(text, elements.at(-1)?.end ?? valueStart + 1) + 1 : endOfValue(text, valueStart);
    children.push({ key, start: at, valueStart, end, elements });
    at = skipSpace(text, end);
    if (text[at] === ',') at = skipSpace(text, at + 1);
  }
  return children;
}
