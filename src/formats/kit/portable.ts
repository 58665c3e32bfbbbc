/** What another provider can be given of the blocks and fields that only one provider has. */
import { textOf } from '../../json/text.js';
import { asObject, isContainer, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import { typeOfBytes } from '../../model/media.js';
import { note } from '../../model/notes.js';
import type { Other } from '../../model/transcript.js';

/** Fields that only the provider that wrote them can read. */
const SEALED = /^encrypted|signature$|^fingerprint$/i;
/** Fields in which providers put the bytes of an image or a file. A long word anywhere else may be real data. */
const HOLDS_BYTES = /^(data|bytes|base64|b64_json|file_data)$/;
const BASE64 = /^[\w+/=-]+$/;
const LONGEST_WORD = 1000;

/** What providers hang on a message or a block that itself crosses. */
const MARKS = [
  'cache_control',
  'prompt_cache_breakpoint',
  'citations',
  'annotations',
  'weight',
  'extra_content',
  'providerOptions',
  'providerMetadata',
];

export const holdsSomething = (value: unknown): boolean =>
  isContainer(value) ? Object.keys(value).length > 0 : isPresent(value) && value !== '';

export const marksOn = (block: JsonObject): string[] => MARKS.filter((mark) => holdsSomething(block[mark]));

/** The fields that name or describe an attachment for the model. A converted attachment has only a numbered name. */
const CAPTION = /^(title|context|filename|name|display_?name)$/i;

export const captionsOn = (block: JsonObject): Path[] =>
  Object.entries(block).flatMap(([key, value]): Path[] => {
    if (CAPTION.test(key)) return holdsSomething(value) ? [[key]] : [];
    return isObject(value) && !ArrayBuffer.isView(value) ? captionsOn(value).map((path) => [key, ...path]) : [];
  });

const SERVER_ITEM = /^server_tool_|^executable_?code$|^code_?execution_?result$|(?<!^tool)_call$/i;

/** Whether a block holds what a hosted tool was asked, what it answered, or both. */
export const isServerItem = ({ type }: Other): boolean => SERVER_ITEM.test(type);

/** Whether a block stands for history that the provider keeps. */
export const isServerState = ({ type }: Other): boolean => type === 'compaction' || type === 'item_reference';

/** Whether a block's prose comes from a document, and so is not the speaker's own words. */
export const isQuotation = ({ type }: Other): boolean => /^(document|file|text-plain|search_?result)$/i.test(type);

/** The prose in a block: a text document, a search result, a cited answer or a compaction's summary. */
export function proseOf(raw: unknown): string {
  const block = asObject(raw);
  // Bedrock wraps each block in its one key.
  const inner = asObject(
    block.searchResult ??
      block.citationsContent ??
      block.guardContent ??
      block.document ??
      block.audioTranscription ??
      block,
  );
  const source = asObject(inner.source);
  const held = source.type === 'text' ? source.data : (source.content ?? source.text ?? inner.content ?? inner.text);
  const texts = [held].flat().map((item) => (isObject(item) ? item.text : item));
  if (texts.length === 0 || !texts.every((text) => typeof text === 'string')) return '';
  return [inner.title, inner.source, ...texts].filter((text) => typeof text === 'string').join('\n');
}

/** A value as JSON text, without signatures, encrypted fields and the bytes of files. */
export function unsealed(value: unknown): string {
  return textOf(withoutSeals(value));
}

function isBytes(value: string, key: string): boolean {
  return (
    value.length > LONGEST_WORD && BASE64.test(value) && (HOLDS_BYTES.test(key) || typeOfBytes(value) !== undefined)
  );
}

function withoutSeals(value: unknown, key = ''): unknown {
  if (typeof value === 'string') return isBytes(value, key) ? note('bytes.') : value;
  if (Array.isArray(value)) return value.map((element) => withoutSeals(element, key));
  if (!isObject(value)) return value;
  const open = Object.entries(value).filter(([key]) => !SEALED.test(key));
  return Object.fromEntries(open.map(([key, child]) => [key, withoutSeals(child, key)]));
}
