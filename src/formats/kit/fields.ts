/** Accounts for every field of a message: it is read, known to be bookkeeping, or unread. */
import { asObject, isContainer, isObject, type JsonObject, type Path, valueAt } from '../../json/value.js';
import type { Fields, FieldTable } from '../../model/format.js';
import type { Message, Part, Unread } from '../../model/transcript.js';

/** The fields of one kind of object, as names with spaces between them. */
interface FieldLists {
  /** What the adapter always reads. A field that a part's path leads through is read without being listed. */
  read?: string;
  /** What no model reads, and what only repeats something that is read. */
  bookkeeping?: string;
  /** Objects whose own fields are accounted for by these same lists. */
  nested?: string;
  /** What is read, or is a copy, only in a message or block from which a part of this kind was read. */
  beside?: Partial<Record<Part['kind'], string>>;
}

interface FieldsSpec extends FieldLists {
  /** The fields of which a message with a `role` must have one. They are not thereby read. */
  content?: string;
  /** The fields of the blocks, calls and results in a message's lists. */
  block?: FieldLists;
  /** The types of the `other` parts that are known to need no pairing, such as a hosted tool's whole exchange. */
  passedThrough?: RegExp;
}

export const namesIn = (list = ''): string[] => list.split(/\s+/).filter(Boolean);

function tableOf({ read, bookkeeping, nested, beside = {} }: FieldLists): FieldTable {
  return new Map([
    ...Object.entries(beside).flatMap(([kind, list]) =>
      namesIn(list).map((name) => [name, kind as Part['kind']] as const),
    ),
    ...namesIn(nested).map((name) => [name, 'nested'] as const),
    ...[...namesIn(read), ...namesIn(bookkeeping)].map((name) => [name, 'known'] as const),
  ]);
}

export function defineFields({ content, block = {}, passedThrough, ...message }: FieldsSpec): Fields {
  return { content: namesIn(content), message: tableOf(message), block: tableOf(block), passedThrough };
}

/** The fields of the text and media blocks that `readBlock` reads. */
export const BLOCK_FIELDS = `type text refusal source data url base64 detail filename file_id file_data file_url fileId
  image image_url input_audio audio audio_url video video_url document document_url document_name file media
  media_type mediaType mimeType mime_type source_type cache_control prompt_cache_breakpoint`;

const TOP: Path = [];

/**
 * Sets `message.unread`. `transcriptAt` does this for a message format. A session's adapter calls it for each message,
 * with `base` leading from the record to what the client sends.
 */
export function accountFor(message: Message, fields: Fields, base: Path = TOP): void {
  const { raw, parts } = message;
  // A part of the kind `other` is counted whole, so none of its fields is missed.
  const isOpaque = parts.length === 1 && parts[0]?.kind === 'other' && parts[0].path.length === 0;
  const sent = base === TOP ? raw : valueAt(raw, base);
  if (!isOpaque && isObject(sent)) accountForObject(message, sent, base, fields.message, parts);
  for (const part of parts) {
    const { kind, path, raw: value } = part;
    if (!isContainer(value) || (path.length === 0 && kind !== 'other')) continue;
    // One block may stand alone in the place of a list.
    const isBlock =
      typeof path[path.length - 1] === 'number' || (kind === 'text' && part.text === asObject(value).text);
    if (kind === 'other') {
      if (!fields.passedThrough?.test(part.type)) add(message, { path, value, isPart: true });
    } else if (isBlock) {
      // A result that is stored with its call has the call's block.
      if (isObject(value) && !(kind === 'result' && part.inline))
        accountForObject(message, value, path, fields.block, [part]);
    } else if (kind === 'text') {
      // The content is JSON of some other shape, which was read as text.
      add(message, { path, value, isPart: true });
    }
  }
}

/** `parts` are those that were read from this object. */
function accountForObject(
  message: Message,
  object: JsonObject,
  base: Path,
  table: FieldTable,
  parts: readonly Part[],
): void {
  for (const key in object) {
    const use = table.get(key);
    if (use === 'known') continue;
    const value = object[key];
    if (typeof value === 'string' || Array.isArray(value) ? value.length === 0 : !isObject(value)) continue;
    if (use === 'nested' && isObject(value)) accountForObject(message, value, [...base, key], table, parts);
    else if (!wasRead(parts, use, base, key)) {
      add(message, { path: [...base, key], value, holder: object });
    }
  }
}

/** Whether a part is of the kind that makes a field known, or has a path that leads through the field. */
function wasRead(parts: readonly Part[], use: string | undefined, base: Path, key: string): boolean {
  for (const { kind, path } of parts) {
    if (kind === use || (path[base.length] === key && base.every((step, index) => path[index] === step))) return true;
  }
  return false;
}

function add(message: Message, unread: Unread): void {
  message.unread ??= [];
  message.unread.push(unread);
}
