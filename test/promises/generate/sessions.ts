/**
 * A script as a coding agent logs it. `sent` gives the history that the client would rebuild from the records, in the
 * format `format`, which is what the judge reads.
 */
import { anthropicBlock, history, responses } from './providers.js';

const timeOf = (index) => new Date(Date.UTC(2026, 0, 1, 0, index)).toISOString();

/** From the root to the last record that has an id. */
function branchOf(records, idKey, parentKey) {
  const byId = new Map(records.map((record) => [record[idKey], record]));
  const branch = [records.findLast((record) => parentKey in record)].filter(Boolean);
  while (branch[0]?.[parentKey] && byId.has(branch[0][parentKey])) branch.unshift(byId.get(branch[0][parentKey]));
  return branch;
}

export const claudeCode = {
  format: 'anthropic',
  can: { think: true, search: true, returnImages: true, reuseIds: false },
  spell: (entries) =>
    history(entries)
      .flatMap(({ role, items }, reply) => {
        if (role === 'user') return items.length > 0 ? { role, content: items.map(anthropicBlock) } : [];
        const speaker = role === 'tool' ? { role: 'user' } : { id: `msg_${reply}`, role, model: 'claude-sonnet-5-5' };
        return items.map((item) => ({ ...speaker, content: [anthropicBlock(item)] }));
      })
      .map((message, index) => ({
        parentUuid: index === 0 ? null : `u${index - 1}`,
        isSidechain: false,
        type: message.role,
        message,
        uuid: `u${index}`,
        timestamp: timeOf(index),
        sessionId: 's1',
      })),
  sent: (records) => branchOf(records, 'uuid', 'parentUuid').flatMap(({ message }) => message ?? []),
};

export const codex = {
  format: 'openai-responses',
  can: { think: true, search: true, returnImages: true },
  spell(entries) {
    // The client writes arguments as text whatever they hold.
    for (const { items } of entries) for (const item of items) item.misspelled = false;
    const items = responses.spell(entries).map((item) => {
      const content = typeof item.content === 'string' ? [{ type: 'input_text', text: item.content }] : item.content;
      return { type: 'response_item', payload: item.role ? { type: 'message', ...item, content } : item };
    });
    const records = [{ type: 'session_meta', payload: { id: 's1', cwd: '/project' } }, ...items];
    return records.map((record, ordinal) => ({ timestamp: timeOf(ordinal), ordinal, ...record }));
  },
  sent: (records) => records.filter(({ type }) => type === 'response_item').map(({ payload }) => payload),
};

function piBlock({ kind, id, name, input, text, seal }) {
  if (kind === 'call') return { type: 'toolCall', id, name, arguments: input };
  return kind === 'thinking' ? { type: 'thinking', thinking: text, thinkingSignature: seal } : { type: 'text', text };
}

function piMessages({ role, items }) {
  if (role === 'user') return { role, content: items.map(piBlock) };
  if (role === 'assistant') {
    const usage = { input: 9, output: 9, cacheRead: 0, cacheWrite: 0, totalTokens: 18 };
    const reply = { api: 'anthropic-messages', model: 'claude-sonnet-5-5', usage, stopReason: 'stop' };
    return { role, content: items.map(piBlock), ...reply };
  }
  return items.map(({ id, name, text, failed }) => ({
    role: 'toolResult',
    toolCallId: id,
    toolName: name,
    content: text ? [{ type: 'text', text }] : [],
    isError: Boolean(failed),
  }));
}

/** The client leaves out what is empty, and sends unsigned thinking as text. */
function piSent({ role, content, toolCallId, isError }) {
  if (role === 'toolResult') {
    return { role: 'user', content: [{ type: 'tool_result', tool_use_id: toolCallId, content, is_error: isError }] };
  }
  const blocks = content.map((block) => {
    const { type, id, name, thinking, thinkingSignature: signature } = block;
    if (type === 'toolCall') return { type: 'tool_use', id, name, input: block.arguments };
    if (type !== 'thinking') return block;
    return signature ? { type, thinking, signature } : { type: 'text', text: thinking };
  });
  return blocks.length > 0 ? { role, content: blocks } : [];
}

export const pi = {
  format: 'anthropic',
  can: { think: true, showImages: false },
  spell: (entries) => [
    { type: 'session', version: 3, id: 's1', timestamp: timeOf(0), cwd: '/project' },
    ...history(entries)
      .flatMap(piMessages)
      .map((message, index) => ({
        type: 'message',
        id: `e${index}`,
        parentId: index === 0 ? null : `e${index - 1}`,
        timestamp: timeOf(index),
        message,
      })),
  ],
  sent: (records) => branchOf(records, 'id', 'parentId').flatMap(({ message }) => (message ? piSent(message) : [])),
};
