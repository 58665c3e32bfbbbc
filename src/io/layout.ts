/** How a file lays its conversations out, judged from its first records. */
import { NoConversation } from '../errors.js';
import { isMessage, sessionFormatOf } from '../formats/detect.js';
import { messageIn, parsePath, placesIn } from '../formats/locate.js';
import { endOfValue, opens, skipSpace } from '../json/scan.js';
import { isObject } from '../json/value.js';
import { BOM, LF, type Line } from './lines.js';

/** `conversations`: each record is whole, so the file streams. `messages`: the records together are one conversation. */
export type Layout = 'conversations' | 'messages';

const MAX_BLANK_HEAD = 1 << 20;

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

/** Whether a file that opens with these lines is a value spread over several. `undefined` if more must be seen. */
export function isDocument(head: Buffer, isAll: boolean): boolean | undefined {
  const lines = filledLinesOf(head);
  const first = lines.next().value;
  if (first === undefined) return isAll || head.length > MAX_BLANK_HEAD ? false : undefined;
  const start = skipSpace(first, 0);
  if (!opens(first.charCodeAt(start)) || endOfValue(first, start) !== -1) return false;
  const [second, third] = lines;
  const blank = head.length - first.length - (second?.length ?? 0);
  if (third === undefined && !isAll && blank <= MAX_BLANK_HEAD) return undefined;
  if (second === undefined) return false;
  // Within a document, two whole values cannot follow each other without a comma.
  const isRecord = opens(second.charCodeAt(0)) && endOfValue(second, 0) === second.trimEnd().length;
  if (isRecord && !/^\s*[\]},]/.test(third ?? '')) return false;
  return /[[{,:]/.test(first.trimEnd().slice(-1)) || /^[\s,\]}]/.test(second);
}

/** As Latin-1, which is enough to see brackets and quotes. */
function* filledLinesOf(bytes: Buffer): Generator<string, undefined> {
  for (let start = bytes.toString('utf8', 0, 3) === BOM ? 3 : 0; start < bytes.length; ) {
    const end = bytes.indexOf(LF, start) + 1 || bytes.length;
    const line = bytes.toString('latin1', start, end);
    if (skipSpace(line, 0) < line.length) yield line;
    start = end;
  }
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
