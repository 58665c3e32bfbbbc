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

function tokensOf({ content, tool_calls = [] }) {
  const calls = tool_calls.map(({ name, args }) => name + JSON.stringify(args));
  return [content, ...calls].reduce((sum, text) => sum + countTokens(text, PLAIN), 3);
}

/**
 * The places of the messages that it keeps. It asks for each message's count many times, so the counts are kept in
 * `counts`, which a caller may pass again. Starting on `ai` too lets it keep the end of a long tool loop.
 */
export async function trim(messages, maxTokens, { counts = [], startOn = ['human', 'ai'] } = {}) {
  function count(message) {
    counts[message.id] ??= tokensOf(message);
    return counts[message.id];
  }
  const tokenCounter = (some) => some.reduce((sum, message) => sum + count(message), 3);
  const kept = await trimMessages(messages, {
    maxTokens,
    tokenCounter,
    strategy: 'last',
    includeSystem: true,
    startOn,
  });
  return kept.flatMap((message) => (message ? Number(message.id) : []));
}
