/** What both of OpenAI's APIs write alike, and what LangChain has taken from them. */
import type { JsonObject } from '../../json/value.js';
import type { ContentItem, Tool } from '../../model/request.js';
import { textBlock } from './content.js';
import { extensionOf, fileNameOf, urlOf } from './request.js';

/** An error as both of OpenAI's APIs write it. */
export const openAiError = (status: number, message: string): JsonObject => ({
  error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', param: null, code: null },
});

export const functionTool = (tool: Tool): JsonObject => ({ type: 'function', function: tool });

/** Gemini's media resolutions mean nothing to OpenAI. */
export const detailOf = (detail: string | undefined): string | undefined =>
  detail === 'low' || detail === 'high' ? detail : undefined;

/** A content part of Chat Completions, which LangChain takes too. */
export function chatBlock(item: ContentItem): JsonObject {
  if (typeof item === 'string') return textBlock(item);
  if (item.medium === 'image') {
    const detail = detailOf(item.detail);
    return { type: 'image_url', image_url: { url: urlOf(item), ...(detail && { detail }) } };
  }
  if (item.medium === 'audio')
    return { type: 'input_audio', input_audio: { data: item.data, format: extensionOf(item) } };
  return { type: 'file', file: { filename: fileNameOf(item), file_data: urlOf(item) } };
}
