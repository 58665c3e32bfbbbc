import type { JsonObject } from '../../json/value.js';
import type { ContentItem, RequestBuilder } from '../../model/request.js';
import { chatBlock, functionTool } from '../kit/openai.js';
import {
  fileNameOf,
  isCommonImage,
  isPdf,
  joined,
  resultTextOf,
  stringOrBlocks,
  systemText,
  USUAL_HOSTS,
  unlessEmpty,
} from '../kit/request.js';
import { inFormOf } from './forms.js';

const stored = (type: string, fields: JsonObject): JsonObject => inFormOf(undefined, type, fields);

function block(item: ContentItem): JsonObject {
  if (typeof item === 'string' || item.medium === 'image') return chatBlock(item);
  const metadata = { filename: fileNameOf(item) };
  return { type: 'file', source_type: 'base64', mime_type: item.mimeType, data: item.data, metadata };
}

/** The stored form, which `mapStoredMessagesToChatMessages` and Python's `messages_from_dict` load. */
export const langchainRequest: RequestBuilder = {
  hosts: USUAL_HOSTS,
  history: 'messages',
  flagsErrors: true,
  // A tool message goes to OpenAI as it is, where it may hold only text.
  mediaInResults: false,
  takes: (attachment) => isCommonImage(attachment) || (isPdf(attachment) && attachment.data !== undefined),
  input: ({ content }) => stored('human', { content: stringOrBlocks(content, block) }),
  turn: ({ content, calls }, answered) => [
    stored('ai', {
      content: joined(content),
      tool_calls: calls.map(({ id, name, input }) => ({ type: 'tool_call', id, name, args: input })),
    }),
    ...answered.map(({ id, name, result }) =>
      stored('tool', {
        content: resultTextOf(result),
        tool_call_id: id,
        name,
        status: result.isError ? 'error' : 'success',
      }),
    ),
  ],
  body: ({ system, tools }, history) => ({
    messages: system.length > 0 ? [stored('system', { content: systemText(system) }), ...history] : history,
    tools: unlessEmpty(tools.map(functionTool)),
  }),
};
