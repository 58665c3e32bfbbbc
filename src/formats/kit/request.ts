/** What the request builders have in common. */

import { asArray, type JsonObject } from '../../json/value.js';
import { isBlank } from '../../model/notes.js';
import {
  type Attachment,
  type ContentItem,
  type RequestBuilder,
  type ToolResult,
  textsOf,
} from '../../model/request.js';
import type { TargetName } from '../../model/target.js';

import { extensionFor } from './media-types.js';

/** A framework may send a history to any provider, so it is made fit for these. */
export const USUAL_HOSTS: readonly TargetName[] = ['gemini', 'anthropic', 'openai'];

export const isGoogle = (target: TargetName | undefined): boolean => target === 'gemini' || target === 'vertex';

/** Citations cut one sentence into several blocks, so a gap is added only where the texts do not run on. */
export function joined(texts: readonly string[]): string {
  const runsOn = (text: string, index: number): boolean =>
    index === 0 || /^[\s.,;:!?)]/.test(text) || /\s/.test(texts[index - 1]?.at(-1) ?? '');
  return texts.map((text, index) => (runsOn(text, index) ? text : `\n\n${text}`)).join('');
}

export const systemText = (system: readonly string[]): string | undefined => system.join('\n\n') || undefined;

export const resultTextOf = ({ content }: ToolResult): string => textsOf(content).join('\n');

export const isPlain = (content: readonly ContentItem[]): boolean => content.every((item) => typeof item === 'string');

/** A lone text as a string, anything else as blocks. */
export function stringOrBlocks(content: readonly ContentItem[], block: (item: ContentItem) => unknown): unknown {
  return content.length === 1 && isPlain(content) ? content[0] : content.map(block);
}

/** Providers refuse an empty list where they take an absent one. */
export const unlessEmpty = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

/** A result may be blank as a whole, but a block within it may not. */
export const withoutBlanks = (content: readonly ContentItem[]): ContentItem[] =>
  content.filter((item) => typeof item !== 'string' || !isBlank(item));

export function joinBlocks(last: JsonObject, next: JsonObject, key = 'content'): boolean {
  const blocks = last[key];
  if (last.role !== next.role || !Array.isArray(blocks)) return false;
  for (const block of asArray(next[key])) blocks.push(block);
  return true;
}

export function joinText(last: JsonObject, next: JsonObject, key: string): true {
  last[key] = `${last[key]}\n\n${next[key]}`;
  return true;
}

export const extensionOf = ({ mimeType }: Attachment): string => extensionFor(mimeType);

/** Google's file store and YouTube answer Gemini alone. */
const GEMINI_ONLY = /^https:\/\/(generativelanguage\.googleapis\.com|(\w+\.)?youtube\.com|youtu\.be)\//;

/** Whether any provider can get at its bytes. */
const isReachable = ({ url }: Attachment): boolean =>
  url === undefined || (/^https?:/i.test(url) && !GEMINI_ONLY.test(url));

/** An image of a type that every provider reads. */
export const isCommonImage = (attachment: Attachment): boolean =>
  attachment.medium === 'image' &&
  /^(image\/(png|jpeg|gif|webp))?$/.test(attachment.mimeType) &&
  isReachable(attachment);

/** Links to documents seldom show a type, and the formats that have such links take nothing but PDF. */
export const isPdf = (attachment: Attachment): boolean =>
  attachment.medium === 'document' && /^(application\/pdf)?$/.test(attachment.mimeType) && isReachable(attachment);

export const urlOf = ({ url, mimeType, data }: Attachment): string => url ?? `data:${mimeType};base64,${data}`;

export const fileNameOf = (attachment: Attachment): string =>
  [attachment.name, extensionOf(attachment)].filter(Boolean).join('.');

/** The settings of a builder whose format pairs by order and has no host of its own, so that any tool name will do. */
export const UNHOSTED = {
  hosts: [],
  toolNames: (target) => (target ? undefined : /./),
  hasIds: false,
} satisfies Partial<RequestBuilder>;
