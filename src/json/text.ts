/** JSON text in and out, keeping what `JSON.parse` would round or refuse: long integers and Python's `NaN`. */
import { endOfString } from './scan.js';
import { isContainer, type JsonObject, setOwn } from './value.js';

/** Deeper values are refused, since walking one could overflow the stack. */
export const MAX_NESTING = 512;

const STRING_OR_ODD_NUMBER = /"|NaN|-?Infinity|-?\d[\d.eE+-]*/g;
/** Stands before a number that is carried through `JSON.parse` as a string. */
const CARRIED = '\u0000\uffffnumber:';
const LEVELS_SEARCHED = 64;

/** The value, or `undefined` where the text is not JSON. The parser's message quotes content, so it is dropped. */
export function parse(text: string): unknown {
  const value = tryParse(text);
  if (value === undefined) return /NaN|Infinity/.test(text) ? parseOddNumbers(text) : undefined;
  observer?.(value, text);
  return value;
}

const UNESCAPED = String.raw`[^"\\\x00-\x1f]*`;
const STRING = String.raw`"${UNESCAPED}(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${UNESCAPED})*"`;
const SCALAR = String.raw`(?:${STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null)`;
const objectOf = (value: string): string => String.raw`\{(?:${STRING}: ?${value}(?:, ?(?=")|(?=\})))*\}`;
const listOf = (value: string): string => String.raw`\[(?:${value}(?:, ?(?![ \]])|(?=\])))*\]`;
const SHALLOW_OBJECT = new RegExp(`^${objectOf(`(?:${SCALAR}|${listOf(`(?:${SCALAR}|${objectOf(SCALAR)})`)})`)}$`);
/** In a longer text, the expression could run out of stack. */
const MAX_MATCHED_LENGTH = 8192;

/** Whether `parse` gives a value. A call's arguments are mostly a shallow object, which an expression confirms several times as fast. */
export function isJson(text: string): boolean {
  return (text.length <= MAX_MATCHED_LENGTH && SHALLOW_OBJECT.test(text)) || parse(text) !== undefined;
}

let observer: ((value: unknown, text: string) => void) | undefined;

/** Has every parsed value shown to a function beside its text, for what only the text can tell. */
export function observeParsing(observe: typeof observer): void {
  observer = observe;
}

/** Like `parse`, but an integer too long for a double becomes a `bigint`. */
export function parseExact(text: string): unknown {
  const value = parse(text);
  return mayBeRounded(value, LEVELS_SEARCHED) ? parseOddNumbers(text) : value;
}

/** Looks for a number that may have been rounded. Walking the value is ten times quicker than searching its text. */
function mayBeRounded(value: unknown, levels: number): boolean {
  if (!isContainer(value)) return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (levels === 0) return true;
  if (Array.isArray(value)) {
    for (const element of value) if (mayBeRounded(element, levels - 1)) return true;
  } else {
    for (const key in value) if (mayBeRounded(value[key], levels - 1)) return true;
  }
  return false;
}

function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function parseOddNumbers(text: string): unknown {
  let carried = '';
  let copied = 0;
  const token = new RegExp(STRING_OR_ODD_NUMBER);
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') {
      token.lastIndex = endOfString(text, match.index);
      if (token.lastIndex === -1) return undefined;
    } else if (isOdd(match[0])) {
      carried += text.slice(copied, match.index) + JSON.stringify(CARRIED + match[0]);
      copied = token.lastIndex;
    }
  }
  const value = tryParse(carried + text.slice(copied));
  if (copied === 0 || value === undefined) return value;
  const restored = restoreNumbers(value);
  observer?.(restored, text);
  return restored;
}

function isOdd(literal: string): boolean {
  return /[NI]/.test(literal) || (/^-?[1-9]\d{15,}$/.test(literal) && !Number.isSafeInteger(Number(literal)));
}

/** Turns the carried strings back into numbers. It does not recurse, because the depth of the value has not been checked yet. */
function restoreNumbers(value: unknown): unknown {
  const holder: JsonObject = { value };
  const pending = [holder];
  for (let container = pending.pop(); container; container = pending.pop()) {
    for (const [key, child] of Object.entries(container)) {
      if (isContainer(child)) pending.push(child as JsonObject);
      else if (typeof child === 'string' && child.startsWith(CARRIED)) {
        const literal = child.slice(CARRIED.length);
        if (isOdd(literal)) setOwn(container, key, /[NI]/.test(literal) ? Number(literal) : BigInt(literal));
      }
    }
  }
  return holder.value;
}

/** Compact JSON, with a `bigint` written as its digits. */
export function stringify(value: unknown): string {
  try {
    return JSON.stringify(value) ?? 'null';
  } catch {
    const carried = JSON.stringify(value, (_, child) => (typeof child === 'bigint' ? CARRIED + child : child));
    return carried.replace(/"\\u0000\uffffnumber:(-?\d+)"/g, '$1');
  }
}

/** A string as it is, anything else as JSON: how a model reads arguments and results. */
export function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  return value === undefined || value === null ? '' : stringify(value);
}
