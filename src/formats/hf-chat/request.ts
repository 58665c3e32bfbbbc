import type { JsonObject } from '../../json/value.js';
import { type ContentItem, type RequestBuilder, textsOf } from '../../model/request.js';
import { textBlock } from '../kit/content.js';
import { isCommonImage, isPlain, joined, resultTextOf, UNHOSTED, urlOf } from '../kit/request.js';
import { openaiChatRequest } from '../openai-chat/request.js';

const block = (item: ContentItem): JsonObject =>
  typeof item === 'string' ? textBlock(item) : { type: 'image', url: urlOf(item) };

/** A text model's template can only join strings, so content is a list only where it holds an image, and never null. */
export const hfChatRequest: RequestBuilder = {
  ...openaiChatRequest,
  ...UNHOSTED,

  // Many templates refuse a system message that is not the first.
  takesLateSystem: undefined,
  takes: isCommonImage,
  input: ({ role, content }) => ({ role, content: isPlain(content) ? joined(textsOf(content)) : content.map(block) }),
  turn: ({ content, calls }, answered) => [
    {
      role: 'assistant',
      content: joined(content),
      ...(calls.length > 0 && {
        tool_calls: calls.map(({ name, input }) => ({ type: 'function', function: { name, arguments: input } })),
      }),
    },
    ...answered.map(({ name, result }) => ({ role: 'tool', name, content: resultTextOf(result) })),
  ],
};
