// LangChain's trimMessages, set up as its documentation advises, with a gpt-tokenizer counter.
import { AIMessage, HumanMessage, SystemMessage, ToolMessage, trimMessages } from '@langchain/core/messages';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

const PLAIN = { disallowedSpecial: new Set() };

/** `id` leads back to the Chat message, since trimMessages returns copies. */
export function toLangChain({ role, content, tool_calls = [], tool_call_id }, id) {
  const fields = { id: String(id), content: content ?? '' };
  if (role === 'tool') return new ToolMessage({ ...fields, tool_call_id });
  if (role !== 'assistant') return new (role === 'user' ? HumanMessage : SystemMessage)(fields);
  const calls = tool_calls.map(({ id, function: called }) => ({
    id,
    name: called.name,
    args: JSON.parse(called.arguments),
  }));
  return new AIMessage({ ...fields, tool_calls: calls });
}

export function tokensOf({ content, tool_calls = [] }) {
  const calls = tool_calls.map(({ name, args }) => name + JSON.stringify(args));
  return [content, ...calls].reduce((sum, text) => sum + countTokens(text, PLAIN), 3);
}

/** The places of the messages that it keeps. */
export async function trim(messages, maxTokens, count = tokensOf, options = {}) {
  const tokenCounter = (some) => some.reduce((sum, message) => sum + count(message), 3);
  const kept = await trimMessages(messages, {
    maxTokens,
    tokenCounter,
    strategy: 'last',
    includeSystem: true,
    ...options,
  });
  return kept.flatMap((message) => (message ? Number(message.id) : []));
}

/** Whether a Chat history has a result without its call, a call without its result, or nothing but a system prompt. */
export function isBroken(messages) {
  let open = [];
  for (const { role, tool_calls = [], tool_call_id } of messages) {
    if (role === 'tool' ? !open.includes(tool_call_id) : open.length > 0) return true;
    open = role === 'tool' ? open.toSpliced(open.indexOf(tool_call_id), 1) : tool_calls.map(({ id }) => id);
  }
  return open.length > 0 || messages.every(({ role }) => role === 'system');
}
