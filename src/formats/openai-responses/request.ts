import type { JsonObject } from '../../json/value.js';
import type { ContentItem, RequestBuilder } from '../../model/request.js';
import { detailOf } from '../kit/openai.js';
import {
  fileNameOf,
  isCommonImage,
  isPdf,
  isPlain,
  joined,
  joinText,
  resultTextOf,
  stringOrBlocks,
  systemText,
  unlessEmpty,
  urlOf,
} from '../kit/request.js';

function block(item: ContentItem): JsonObject {
  if (typeof item === 'string') return { type: 'input_text', text: item };
  if (item.medium === 'image')
    return { type: 'input_image', image_url: urlOf(item), detail: detailOf(item.detail) ?? 'auto' };
  if (item.url) return { type: 'input_file', file_url: item.url };
  return { type: 'input_file', filename: fileNameOf(item), file_data: urlOf(item) };
}

/** Items get no `id`: one that the server did not issue is refused. */
export const openaiResponsesRequest: RequestBuilder = {
  hosts: ['openai'],
  history: 'input',
  flagsErrors: false,
  mediaInResults: true,
  takesLateSystem: () => true,
  takes: (attachment) => isCommonImage(attachment) || isPdf(attachment),
  join: (last, next) => last.role === 'assistant' && next.role === 'assistant' && joinText(last, next, 'content'),
  input: ({ role, content }) => ({ type: 'message', role, content: stringOrBlocks(content, block) }),
  turn: ({ content, calls }, answered) => [
    ...(content.length > 0 ? [{ type: 'message', role: 'assistant', content: joined(content) }] : []),
    ...calls.map(({ id, name, json }) => ({ type: 'function_call', call_id: id, name, arguments: json })),
    ...answered.map(({ id, result }) => ({
      type: 'function_call_output',
      call_id: id,
      output: isPlain(result.content) ? resultTextOf(result) : result.content.map(block),
    })),
  ],
  body: ({ system, tools }, input) => ({
    instructions: systemText(system),
    input,
    // Strict is the default here, and would make every optional argument required.
    tools: unlessEmpty(tools.map((tool) => ({ type: 'function', ...tool, strict: false }))),
  }),
};
