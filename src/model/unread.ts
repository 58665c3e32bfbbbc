/** What an adapter left unread in a message: how much text it holds, and what to call it in a summary. */
import { isContainer, isObject, type JsonObject, type Key, type Path } from '../json/value.js';
import { getOrCreate } from '../util/collections.js';
import { label } from './notes.js';
import type { Message, Transcript, Unread } from './transcript.js';

/** A value within another, with the way back up. */
export interface Node {
  value: unknown;
  /** Its key or index in the value above. */
  key: Key;
  above?: Node;
}

/** The key that names a value. An entry of a list has the name of the list. */
export function nameOf(node: Node | undefined): string {
  while (typeof node?.key === 'number') node = node.above;
  return node?.key ?? '';
}

/**
 * Visits a value and everything in it, in order. `visit` returns what to look into next, if anything. A caller's own
 * objects may be cyclic or very deep, so the walk keeps its own stack and enters nothing twice.
 */
export function walk(start: Node, visit: (node: Node) => unknown): void {
  const stack = [start];
  let seen: Set<unknown> | undefined;
  for (let node = stack.pop(); node; node = stack.pop()) {
    const inner = visit(node);
    if (!isContainer(inner) || ArrayBuffer.isView(inner) || seen?.has(inner)) continue;
    seen ??= new Set();
    seen.add(inner);
    const keys: Key[] = Array.isArray(inner) ? [...inner.keys()] : Object.keys(inner);
    for (const key of keys.reverse()) stack.push({ value: (inner as JsonObject)[key], key, above: node });
  }
}

export function nodeAt(path: Path, value: unknown): Node {
  const above = path.length > 1 ? nodeAt(path.slice(0, -1), undefined) : undefined;
  return { value, key: path.at(-1) ?? '', above };
}

/** A log repeats the same few keys, so what is worked out from one is remembered, for this many of them. */
const MAX_KEYS = 2000;

export function byKey<T>(workOut: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    const value = known.get(key);
    if (value !== undefined) return value;
    if (known.size >= MAX_KEYS) known.clear();
    return getOrCreate(known, key, workOut);
  };
}

/** A key in lower case with a space between its words, so that `toolCallId` and `tool_call_id` are one. */
export const wordsOf = byKey((key) =>
  key
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[\s_.:/-]+/g, ' ')
    .trim()
    .toLowerCase(),
);

/** The keys of ids, times and usage, which no model reads. */
const FREE_KEY = /(^| )(ids?|uuid|guid|hash|signatures?|time|timestamp|date|created|updated|at|usage|tokens|cost)$/;
/** The keys under which even a single word counts as text. */
const TEXT_KEY = /(^| )(text|content|message|body|thinking|thoughts?|reasoning|answer|output|result|summary)$/;
/** A code, tag, address or date, as metadata is made of. Some scripts have no spaces, so outside ASCII it is short. */
const LABEL = /^([!-~]{1,100}|[^ \n]{1,16}|\d[\d/.-]+ [\d:.]+( ?[A-Z+-][\w:+-]*)?)$/;
/** More labels than this many characters in one field are data, such as a list of words. */
const MAX_LABELS_LENGTH = 400;

const useOf = byKey((key) => (FREE_KEY.test(wordsOf(key)) ? 'free' : TEXT_KEY.test(wordsOf(key)) ? 'text' : 'any'));

/** The text in an unread field. Numbers, ids, times and a few labels are not text. */
export function textIn({ path, value }: Unread): string {
  const found = { text: '', labels: '' };
  const key = path[path.length - 1];
  gather(value, typeof key === 'string' ? useOf(key) : 'any', found);
  return (found.labels.length > MAX_LABELS_LENGTH ? found.text + found.labels : found.text).slice(1);
}

function gather(value: unknown, use: ReturnType<typeof useOf>, found: { text: string; labels: string }): void {
  if (typeof value === 'string') {
    if (value === '' || (use === 'free' && (!value.includes(' ') || LABEL.test(value)))) return;
    if (use !== 'text' && LABEL.test(value)) found.labels += ` ${value}`;
    else found.text += `\n${value}`;
  } else if (Array.isArray(value)) {
    for (const entry of value) gather(entry, use, found);
  } else if (isObject(value) && use !== 'free' && !ArrayBuffer.isView(value)) {
    for (const key in value) gather(value[key], useOf(key), found);
  }
}

/** The text of a message that no part holds, by field. */
export function unreadTextOf({ unread = [] }: Message): { name: string; text: string }[] {
  return unread.flatMap((field) => {
    const text = field.isPart ? '' : textIn(field);
    return text ? { name: unreadName(field), text } : [];
  });
}

/** A field's path without its indexes, or a block's type. Both are structure, so they may be shown. */
export function unreadName({ path, value, isPart }: Unread): string {
  const field = path
    .filter((key) => typeof key === 'string')
    .map(label)
    .join('.');
  const type = isPart && isObject(value) && typeof value.type === 'string' ? label(value.type) : undefined;
  return type ? `${field}[type=${type}]` : field;
}

const MAX_NAMES = 100;
const NAMES_SHOWN = 8;

/** The names of unread fields, as a summary lists them. */
export function listed(names: readonly string[]): string {
  return names.slice(0, NAMES_SHOWN).join(', ') + (names.length > NAMES_SHOWN ? ' and others' : '');
}

/** Adds the names of the unread fields and blocks that hold text. */
export function addUnreadNames(names: Set<string>, { messages }: Transcript): void {
  for (const { unread } of messages) {
    if (!unread || names.size >= MAX_NAMES) continue;
    for (const field of unread) {
      const isNamed = field.path.length === 1 && names.has(field.path[0] as string);
      if (!isNamed && textIn(field)) names.add(unreadName(field));
    }
  }
}
