/**
 * A script as a coding agent logs it. `sent` gives the history that the client would rebuild from the records, in the
 * format `format`, which is what the judge reads. `name` is the session's own format.
 */
import { anthropicBlock, history, only, responses, textOf } from './providers.js';

const timeOf = (index) => new Date(Date.UTC(2026, 0, 1, 0, index)).toISOString();

/** From the root to the last record that has an id. */
function branchOf(records, idKey, parentKey) {
  const byId = new Map(records.map((record) => [record[idKey], record]));
  const branch = [records.findLast((record) => parentKey in record)].filter(Boolean);
  while (branch[0]?.[parentKey] && byId.has(branch[0][parentKey])) branch.unshift(byId.get(branch[0][parentKey]));
  return branch;
}

export const claudeCode = {
  name: 'claude-code',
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
  name: 'codex',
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
  name: 'pi',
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

const uuidOf = (index) => `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`;

function copilotEvents({ role, items }, turn) {
  if (role === 'user') return [['user.message', { content: textOf(items), transformedContent: textOf(items) }]];
  if (role === 'tool') {
    return items.map(({ id, text, failed }) => [
      'tool.execution_complete',
      { toolCallId: id, success: !failed, ...(failed ? { error: { message: text } } : { result: { content: text } }) },
    ]);
  }
  const toolRequests = only(items, 'call').map(({ id, name, input }) => ({ toolCallId: id, name, arguments: input }));
  const [thought] = only(items, 'thinking');
  const reasoning = thought && { reasoningText: thought.text, reasoningOpaque: thought.seal };
  return [
    [
      'assistant.message',
      { messageId: `m${turn}`, model: 'gpt-5', content: textOf(items), toolRequests, ...reasoning },
    ],
    ...toolRequests.map(({ toolCallId, name }) => ['tool.execution_start', { toolCallId, toolName: name }]),
  ];
}

/** The client leaves out a message that has neither text nor calls. */
function copilotSent({ type, data }) {
  const { content, transformedContent = content, toolRequests = [], toolCallId, result, error } = data;
  if (type === 'user.message') return transformedContent ? { role: 'user', content: transformedContent } : [];
  if (type === 'tool.execution_complete')
    return { role: 'tool', tool_call_id: toolCallId, content: result?.content ?? error.message };
  if (type !== 'assistant.message' || (!content && toolRequests.length === 0)) return [];
  const calls = toolRequests.map((call) => ({
    id: call.toolCallId,
    type: 'function',
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
  }));
  return { role: 'assistant', content: content || null, ...(calls.length > 0 && { tool_calls: calls }) };
}

export const copilot = {
  name: 'copilot',
  format: 'openai-chat',
  can: { think: true, showImages: false },
  spell(entries) {
    const header = {
      sessionId: uuidOf(0),
      version: 1,
      producer: 'copilot-agent',
      copilotVersion: '1.0.0',
      startTime: timeOf(0),
    };
    return [['session.start', header], ...history(entries).flatMap(copilotEvents)].map(([type, data], index) => ({
      type,
      data,
      id: uuidOf(index),
      timestamp: timeOf(index),
      parentId: index === 0 ? null : uuidOf(index - 1),
    }));
  },
  sent: (events) => events.flatMap(copilotSent),
};

const responsePart = ({ id, name, text, failed }) => ({
  functionResponse: { id, name, response: { [failed ? 'error' : 'output']: text } },
});

function geminiMessage({ role, items }, index) {
  const stamp = { id: `g${index}`, timestamp: timeOf(index) };
  if (role === 'tool') return { ...stamp, type: 'user', content: items.map(responsePart) };
  if (role === 'user') return { ...stamp, type: 'user', content: [{ text: textOf(items) }] };
  const toolCalls = only(items, 'call').map(({ id, name, input }) => ({ id, name, args: input }));
  return { ...stamp, type: 'gemini', content: textOf(items), tokens: { input: 9, output: 9 }, toolCalls };
}

const partsOf = ({ content }) =>
  (typeof content === 'string' ? [{ text: content }] : content).filter(({ text }) => text !== '');

/** The client stores no signatures, and sends Google's stand-in for one. */
const signed = (part) => (part.functionCall ? { thoughtSignature: 'skip_thought_signature_validator', ...part } : part);

/** To the client, a blank id and none are the same. */
const responseIdOf = ({ functionResponse }) => functionResponse && (functionResponse.id ?? '');

/** The calls in `content` win over `toolCalls`. A stored result is sent if no user message before the next reply has one. */
function geminiSent(messages) {
  const contents = [];
  let stored = [];
  const flush = () =>
    stored.length > 0 &&
    contents.splice(contents.findLastIndex(({ role }) => role === 'model') + 1, 0, { role: 'user', parts: stored });
  for (const message of messages) {
    const parts = partsOf(message);
    if (message.type === 'gemini') {
      flush();
      const { toolCalls = [] } = message;
      stored = toolCalls.flatMap(({ result }) => result ?? []);
      if (!parts.some((part) => part.functionCall))
        parts.push(...toolCalls.map(({ id, name, args }) => ({ functionCall: { id, name, args } })));
    } else stored = stored.filter((copy) => !parts.some((part) => responseIdOf(part) === responseIdOf(copy)));
    if (parts.length > 0)
      contents.push({ role: message.type === 'gemini' ? 'model' : 'user', parts: parts.map(signed) });
  }
  flush();
  // The client joins neighbours of one role.
  return contents.reduce((joined, { role, parts }) => {
    if (joined.at(-1)?.role === role) joined.at(-1).parts.push(...parts);
    else joined.push({ role, parts });
    return joined;
  }, []);
}

const GEMINI_HEADER = { sessionId: 's1', projectHash: 'h1' };

/** Each reply is written twice, and every other one is patched as a resume does it. */
export const geminiCli = {
  name: 'gemini-cli',
  format: 'gemini',
  can: { showImages: false },
  spell(entries) {
    const messages = history(entries).map(geminiMessage);
    const updates = messages
      .filter(({ type }, index) => type === 'gemini' && index % 4 < 2)
      .map((reply) => ({
        id: reply.id,
        content: [...partsOf(reply), ...reply.toolCalls.map((functionCall) => ({ functionCall }))],
      }));
    const lines = messages.flatMap(({ toolCalls, ...first }) => (toolCalls ? [first, { ...first, toolCalls }] : first));
    return [GEMINI_HEADER, ...lines, { $patch: { updates, orderIds: messages.slice(-2).map(({ id }) => id) } }];
  },
  sent(records) {
    const messages = new Map();
    for (const { $patch, ...record } of records) {
      if (record.id) messages.set(record.id, record);
      for (const update of $patch?.updates ?? []) messages.set(update.id, { ...messages.get(update.id), ...update });
      for (const id of $patch?.orderIds ?? []) {
        const message = messages.get(id);
        if (messages.delete(id)) messages.set(id, message);
      }
    }
    return geminiSent([...messages.values()]);
  },
};

/** The older form: one object, in which a result that directly follows its call is stored with it. */
export const geminiCliDocument = {
  ...geminiCli,
  spell(entries) {
    const messages = history(entries).map(geminiMessage);
    messages.forEach(({ toolCalls = [] }, index) => {
      const next = messages[index + 1];
      for (const call of next?.type === 'user' ? toolCalls : []) {
        const place = next.content.findIndex((part) => part.functionResponse?.id === call.id);
        if (
          place !== -1 &&
          next.content.filter((part) => part.functionResponse?.id === call.id).length === 1 &&
          toolCalls.filter(({ id }) => id === call.id).length === 1
        )
          call.result = next.content.splice(place, 1);
      }
    });
    return {
      ...GEMINI_HEADER,
      messages: messages.filter(({ type, content }) => type === 'gemini' || content.length > 0),
    };
  },
  sent: ({ messages }) => geminiSent(messages),
};
