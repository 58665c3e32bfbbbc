import { attachmentsOf, type RequestBuilder, textsOf } from '../../model/request.js';
import { isCommonImage, joined, resultTextOf, UNHOSTED } from '../kit/request.js';
import { openaiChatRequest } from '../openai-chat/request.js';

export const ollamaRequest: RequestBuilder = {
  ...openaiChatRequest,
  ...UNHOSTED,

  // The server fetches no links.
  takes: (attachment) => isCommonImage(attachment) && attachment.data !== undefined,
  input({ role, content }) {
    const images = attachmentsOf(content).map(({ data }) => data);
    return { role, content: joined(textsOf(content)), ...(images.length > 0 && { images }) };
  },
  turn: ({ content, calls }, answered) => [
    {
      role: 'assistant',
      content: joined(content),
      ...(calls.length > 0 && {
        tool_calls: calls.map(({ name, input }) => ({ function: { name, arguments: input } })),
      }),
    },
    ...answered.map(({ name, result }) => ({ role: 'tool', tool_name: name, content: resultTextOf(result) })),
  ],
};
