import type { JsonObject } from '../../json/value.js';
import type { RequestBuilder, ToolCall } from '../../model/request.js';
import { chatBlock, functionTool } from '../kit/openai.js';
import { isCommonImage, isPdf, joined, resultTextOf, stringOrBlocks, systemText, unlessEmpty } from '../kit/request.js';

const call = ({ id, name, json }: ToolCall): JsonObject => ({
  id,
  type: 'function',
  function: { name, arguments: json },
});

export const openaiChatRequest: RequestBuilder = {
  hosts: ['openai'],
  history: 'messages',
  flagsErrors: false,
  mediaInResults: false,
  takesLateSystem: () => true,
  takes(attachment, target) {
    if (isCommonImage(attachment)) return true;
    // Compatible hosts each write files and sound in a way of their own, if they take them at all.
    const isInline = attachment.data !== undefined && target === 'openai';
    return isInline && (isPdf(attachment) || /^audio\/(mpeg|wav)$/.test(attachment.mimeType));
  },
  input: ({ role, content }) => ({ role, content: stringOrBlocks(content, chatBlock) }),
  turn: ({ content, calls }, answered) => [
    { role: 'assistant', content: joined(content) || null, ...(calls.length > 0 && { tool_calls: calls.map(call) }) },
    ...answered.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: resultTextOf(result) })),
  ],
  body: ({ system, tools }, history) => ({
    messages: system.length > 0 ? [{ role: 'system', content: systemText(system) }, ...history] : history,
    tools: unlessEmpty(tools.map(functionTool)),
  }),
};
