/** How a file lays its conversations out, judged from its first records. */
import { NoConversation } from '../errors.js';
import { isMessage, sessionFormatOf } from '../formats/detect.js';
import { messageIn, parsePath, placesIn } from '../formats/locate.js';
import { parse } from '../json/text.js';
import { isObject } from '../json/value.js';
import type { Line } from './lines.js';

/** `conversations`: each record is whole, so the file streams. `messages`: the records together are one conversation. */
export type Layout = 'conversations' | 'messages';

/** `undefined` if these lines do not tell. */
export function layoutOf(lines: Iterable<Line>, path: string | undefined): Layout | undefined {
  for (const { records } of lines) {
    for (const { value } of records) {
      if (path === undefined && (sessionFormatOf(value) || isMessage(value))) return 'messages';
      if (placesIn(value, path).length > 0) return 'conversations';
      if (messageIn(value, parsePath(path))) return 'messages';
    }
  }
  return undefined;
}

/** Whether the text is a value spread over several lines. `undefined` if more of it has to be seen. */
export function isDocument(head: string, isAll: boolean): boolean | undefined {
  const lines = head.replace(/^\ufeff/, '').split('\n', 64);
  const [first, second, third] = (isAll ? lines : lines.slice(0, -1)).filter((line) => /\S/.test(line));
  if (first === undefined) return isAll || lines.length === 64 ? false : undefined;
  if (!/^\s*[[{]/.test(first) || parse(first) !== undefined) return false;
  if (third === undefined && !isAll && lines.length < 64) return undefined;
  if (second === undefined) return false;
  // Within a document, two whole values cannot follow each other without a comma.
  if (/^[[{]/.test(second) && parse(second) !== undefined && !/^\s*[\]},]/.test(third ?? '')) return false;
  return /[[{,:]$/.test(first.trimEnd().slice(-1)) || /^[\s,\]}]/.test(second);
}

/** Says what was seen in place of a conversation. Keys are structure, not content, so they may be shown. */
export function noConversationIn(lines: Iterable<Line>, path: string | undefined): NoConversation {
  for (const { records, damage, number } of lines) {
    const [record] = records;
    if (record) {
      const first = Array.isArray(record.value) ? record.value[0] : record.value;
      const keys = isObject(first) ? Object.keys(first).filter((key) => /^[\w.$-]{1,40}$/.test(key)) : [];
      const seen =
        keys.length > 0
          ? `the first record has the keys ${keys.slice(0, 8).join(', ')}`
          : 'the records hold no messages';
      const where = path === undefined ? '' : ` at --path ${path}`;
      return new NoConversation(
        `no conversation found${where}: ${seen}. Say where the history is with --path, and its format with --from`,
        number,
      );
    }
    const lost = damage.find(({ lossy }) => lossy);
    if (lost) return new NoConversation(`no conversation found: ${lost.message}`, number);
  }
  return new NoConversation('no conversation found: the input is empty');
}
