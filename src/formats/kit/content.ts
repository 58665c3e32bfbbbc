/** Text and media, as the formats whose blocks have a `type` write them. */

import { bytesOf } from '../../json/foreign.js';
import { textOf } from '../../json/text.js';
import { asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import type { NewContent } from '../../model/edits.js';
import type { Content, Media, Message, Other, Part, Text } from '../../model/transcript.js';
import { toBase64 } from '../../util/base64.js';
import { BLOCK_FIELDS, namesIn } from './fields.js';

export function textPart(message: Message, path: Path, raw: unknown, text: string): Text {
  return { kind: 'text', message, path, raw, text };
}

export function otherPart(message: Message, path: Path, raw: unknown, type: unknown): Other {
  return { kind: 'other', message, path, raw, type: asString(type) ?? '' };
}

type MediaFields = Pick<Media, 'medium' | 'mimeType' | 'data' | 'url' | 'detail'>;

export function mediaPart(message: Message, path: Path, raw: unknown, fields: MediaFields): Media {
  return { kind: 'media', message, path, raw, ...fields };
}

export function mediumOf(mimeType: string | undefined): Media['medium'] {
  const kind = mimeType?.split('/')[0];
  return kind === 'image' || kind === 'audio' || kind === 'video' ? kind : 'document';
}

/** Tells a data URL, a link and bare base64 apart. A library's caller may also pass a `URL`, or the bytes. */
export function sourceOf(value: unknown): Pick<Media, 'mimeType' | 'data' | 'url'> {
  if (value instanceof URL) return sourceOf(value.href);
  const bytes = bytesOf(value);
  if (bytes) return { data: toBase64(bytes) };
  if (typeof value !== 'string') return {};
  const inline = /^data:([^;,]*)[^,]*;base64,/.exec(value.slice(0, 200));
  if (inline) return { mimeType: inline[1], data: value.slice(inline[0].length) };
  return /^[a-z][\w+.-]*:/i.test(value.slice(0, 20)) ? { url: value } : { data: value };
}

const TEXT_TYPES = new Set(['text', 'input_text', 'output_text']);

/** The medium of each type of block. It is `undefined` where the MIME type decides. */
const MEDIA_TYPES = new Map<unknown, Media['medium'] | undefined>([
  ...['image', 'image_url', 'input_image', 'image-data', 'image-url'].map((type) => [type, 'image'] as const),
  ...['audio', 'input_audio', 'audio_url'].map((type) => [type, 'audio'] as const),
  ...['video', 'video_url'].map((type) => [type, 'video'] as const),
  ...['document', 'document_url'].map((type) => [type, 'document'] as const),
  ...['file', 'input_file', 'media', 'file-data', 'file-url', 'text-plain'].map((type) => [type, undefined] as const),
]);

export function readBlock(message: Message, path: Path, raw: unknown): Content {
  if (typeof raw === 'string') return textPart(message, path, raw, raw);
  const block = asObject(raw);
  const { type, text } = block;
  if (typeof text === 'string' && TEXT_TYPES.has(type as string)) return textPart(message, path, raw, text);
  if (type === 'refusal' && typeof block.refusal === 'string') return textPart(message, path, raw, block.refusal);
  const media = MEDIA_TYPES.has(type) ? mediaIn(block, type as string) : undefined;
  return media ? mediaPart(message, path, raw, media) : otherPart(message, path, raw, type);
}

function mediaIn(block: JsonObject, type: string): MediaFields | undefined {
  const held = block.source ?? block[type];
  const isSource = typeof held === 'string' || held instanceof URL || bytesOf(held) !== undefined;
  const holder = !isSource && isObject(held) ? held : block;
  // A document given as text costs what its text costs.
  if (holder.type === 'text' || holder.type === 'content' || typeof holder.text === 'string') return undefined;
  const source = sourceOf(
    (isSource ? held : undefined) ??
      holder.url ??
      holder.data ??
      holder.file_data ??
      holder.image_url ??
      holder.file_url ??
      holder.base64,
  );
  const audioType = type === 'input_audio' && typeof holder.format === 'string' ? `audio/${holder.format}` : undefined;
  const mimeType =
    source.mimeType ?? asString(holder.media_type ?? block.mediaType ?? block.mimeType ?? block.mime_type) ?? audioType;
  return { ...source, mimeType, medium: MEDIA_TYPES.get(type) ?? mediumOf(mimeType), detail: asString(holder.detail) };
}

/** Reads a field that holds a string or a list of blocks into the message's parts. An empty string is no part. */
export function readContent(
  message: Message,
  path: Path,
  content: unknown,
  read: (message: Message, path: Path, raw: unknown) => Part | undefined = readBlock,
): void {
  if (Array.isArray(content)) {
    content.forEach((raw, index) => {
      const part = read(message, [...path, index], raw);
      if (part) message.parts.push(part);
    });
    return;
  }
  const text = textOf(content);
  if (text) message.parts.push(textPart(message, path, content, text));
}

/** What a tool returned: a string, a list of blocks, or any other JSON, which the model reads as text. */
export function readOutput(message: Message, path: Path, output: unknown): Content[] {
  if (isBlockList(output)) return output.map((raw, index) => readOutputEntry(message, [...path, index], raw));
  return jsonOutput(message, path, output);
}

/** What providers, frameworks and MCP put on a block beside its text or its link. */
const BLOCK_KEYS = new Set(
  namesIn(`${BLOCK_FIELDS} id index annotations citations logprobs format extras metadata meta _meta providerOptions
    providerMetadata providerData textSignature`),
);

/**
 * A tool's own data may be a list of things that have a `type`, as in `{type: 'file', path: 'a.txt'}`. Read as a block,
 * such an entry would lose its other fields, so it is read as JSON. A block that holds bytes or a source is media all the same.
 */
function readOutputEntry(message: Message, path: Path, raw: JsonObject): Content {
  const block = readBlock(message, path, raw);
  if (
    block.kind === 'other' ||
    (block.kind === 'media' && (block.data || isObject(raw.source ?? raw[textOf(raw.type)])))
  )
    return block;
  for (const key in raw) {
    if (!BLOCK_KEYS.has(key) && isPresent(raw[key])) return textPart(message, path, raw, textOf(raw));
  }
  return block;
}

export function jsonOutput(message: Message, path: Path, output: unknown): Content[] {
  const text = textOf(output);
  return text ? [textPart(message, path, output, text)] : [];
}

const UNCHANGED = /^.{0,40}file unchanged since (your )?last read/i;

/** Whether a result is a coding client's short note that an earlier call's result still holds. */
export function saysUnchanged([first]: readonly Content[]): boolean {
  return first?.kind === 'text' && first.text.length < 1000 && UNCHANGED.test(first.text);
}

function isBlockList(value: unknown): value is JsonObject[] {
  return Array.isArray(value) && value.every((block) => typeof asObject(block).type === 'string');
}

export const textBlock = (text: string): JsonObject => ({ type: 'text', text });

/** A text block of the formats whose blocks have no `type`. */
export const bareTextBlock = (text: string): JsonObject => ({ text });

export const isMedia = (item: NewContent): item is Media => typeof item !== 'string' && item.kind === 'media';

export function toBlocks(content: readonly NewContent[], text: (text: string) => unknown = textBlock): unknown[] {
  return content.map((item) => {
    if (typeof item === 'string') return text(item);
    // Text that was a bare string, or JSON, has no block to carry over.
    return item.kind === 'text' && asObject(item.raw).text !== item.text ? text(item.text) : item.raw;
  });
}

/** Returns one string where there is only text, and blocks otherwise. */
export function toContent(content: readonly NewContent[], text?: (text: string) => unknown): unknown {
  return content.every((item) => typeof item === 'string') ? content.join('\n') : toBlocks(content, text);
}

/** Returns the content as one string, for a field that can hold nothing but text. */
export function toText(content: readonly NewContent[]): string {
  return content
    .map((item) => (typeof item === 'string' ? item : item.kind === 'text' ? item.text : textOf(item.raw)))
    .join('\n');
}
