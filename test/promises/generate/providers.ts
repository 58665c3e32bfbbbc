/** A script as each provider's API spells it. `spell` gives the history, and `request` the body around it. */
export const only = (items, ...kinds) => items.filter(({ kind }) => kinds.includes(kind));
export const textOf = (items) =>
  only(items, 'text')
    .map(({ text }) => text)
    .join('');
export const outputOf = ({ text, structured }) => (structured ? { found: text, rank: 1 } : text);
export const serialized = ({ input, misspelled }) => (misspelled ? input : JSON.stringify(input));
const parsed = ({ input, misspelled }) => (misspelled ? JSON.stringify(input) : input);
const isPreamble = ({ role, late }) => role === 'system' && !late;
export const history = (entries) => entries.filter((entry) => !isPreamble(entry));
export const preamble = (entries) => entries.find(isPreamble)?.items[0].text;
const SCHEMA = { type: 'object', properties: { path: { type: 'string' } } };

/** Where results are blocks of a user message, the next question may share that message. */
export function inUserTurns(entries) {
  const messages = [];
  for (const { role, items, joined } of history(entries)) {
    if (joined && messages.at(-1)?.role === 'user') messages.at(-1).items.push(...items);
    else messages.push({ role: role === 'tool' ? 'user' : role, items: [...items] });
  }
  return messages;
}

export const chatPart = ({ text, url }) => (url ? { type: 'image_url', image_url: { url } } : { type: 'text', text });
export const chatContent = (items) =>
  only(items, 'image').length > 0 ? only(items, 'text', 'image').map(chatPart) : textOf(items);
export const chatOutput = ({ text, image }) => (image ? [{ text }, image].map(chatPart) : text);
export const chatCall = (call) => ({
  id: call.id,
  type: 'function',
  function: { name: call.name, arguments: serialized(call) },
});

const chatMessages = (spellCalls, spellResult) => (entries) =>
  entries.flatMap(({ role, items }) => {
    if (role === 'tool') return items.map(spellResult);
    const calls = only(items, 'call');
    const thought = only(items, 'thinking').map(({ text }) => ({ reasoning_content: text }));
    const content = chatContent(items) || (role === 'assistant' ? null : '');
    return { role, content, ...thought[0], ...(calls.length > 0 && spellCalls(calls)) };
  });

export const chat = {
  format: 'openai-chat',
  can: { think: true, remind: true },
  models: ['gpt-4.1', 'gpt-5'],
  spell: chatMessages(
    (calls) => ({ tool_calls: calls.map(chatCall) }),
    (result) => ({ role: 'tool', tool_call_id: result.id, content: chatOutput(result) }),
  ),
  request: (messages, model) => ({
    model,
    messages,
    tools: [{ type: 'function', function: { name: 'search', parameters: SCHEMA } }],
  }),
};

export const legacyChat = {
  ...chat,
  can: { ids: false, parallel: false },
  spell: chatMessages(
    ([call]) => ({ function_call: chatCall(call).function }),
    ({ name, text }) => ({ role: 'function', name, content: text }),
  ),
  request: (messages, model) => ({ model, messages, functions: [{ name: 'search', parameters: SCHEMA }] }),
};

export function anthropicBlock(item) {
  const { kind, id, name, text, server, image } = item;
  if (kind === 'text') return { type: 'text', text };
  if (kind === 'image') return { type: 'image', source: { type: 'url', url: item.url } };
  if (kind === 'thinking') return { type: 'thinking', thinking: text, signature: item.seal };
  if (kind === 'call') return { type: server ? 'server_tool_use' : 'tool_use', id, name, input: parsed(item) };
  if (server) {
    return { type: 'web_search_tool_result', tool_use_id: id, content: [{ type: 'web_search_result', title: text }] };
  }
  const content = image ? [...(text ? [{ kind: 'text', text }] : []), image].map(anthropicBlock) : text;
  return { type: 'tool_result', tool_use_id: id, content, ...(item.failed && { is_error: true }) };
}

function anthropicMessage({ role, items }) {
  const isPlain = items.length === 1 && items[0].kind === 'text' && items[0].text.length % 2 === 0;
  return { role, content: isPlain ? items[0].text : items.map(anthropicBlock) };
}

export const anthropic = {
  format: 'anthropic',
  can: { think: true, search: true, returnImages: true },
  models: ['claude-sonnet-4-5', 'claude-sonnet-5-5'],
  spell: (entries) => inUserTurns(entries).map(anthropicMessage),
  request: (messages, model, system) => ({
    model,
    max_tokens: 500,
    ...(system && { system }),
    messages,
    ...(messages.length % 2 === 0 && { tools: [{ name: 'search', input_schema: SCHEMA }] }),
  }),
};

export const anthropicWithReminders = {
  ...anthropic,
  can: { ...anthropic.can, remind: true },
  models: ['claude-opus-5'],
  requestOnly: true,
};

export const blocks = {
  format: 'blocks',
  can: { ...anthropic.can, remind: true },
  spell: (entries) => entries.map(({ role, items }) => ({ role, content: items.map(anthropicBlock) })),
};

const inputPart = ({ text, url }) => (url ? { type: 'input_image', image_url: url } : { type: 'input_text', text });

export function responsesItem(item, itemId) {
  const { kind, id, name, text, server, image } = item;
  const custom = name === 'write_file';
  if (kind === 'thinking') return { type: 'reasoning', id: `rs_${itemId}`, summary: [], encrypted_content: item.seal };
  if (kind === 'text') {
    return { type: 'message', id: `msg_${itemId}`, role: 'assistant', content: [{ type: 'output_text', text }] };
  }
  if (server) return kind === 'call' ? { type: 'web_search_call', id: `ws_${itemId}`, action: item.input } : [];
  if (kind === 'result') {
    const output = image ? [{ text }, image].map(inputPart) : text;
    return { type: custom ? 'custom_tool_call_output' : 'function_call_output', call_id: id, output };
  }
  return custom
    ? { type: 'custom_tool_call', id: `ctc_${itemId}`, call_id: id, name, input: item.input.path }
    : { type: 'function_call', id: `fc_${itemId}`, call_id: id, name, arguments: serialized(item) };
}

export const responses = {
  format: 'openai-responses',
  key: 'input',
  can: { think: true, search: true, returnImages: true, remind: true },
  models: ['gpt-5'],
  spell: (entries) =>
    history(entries).flatMap(({ role, items }) => {
      if (role === 'user' || role === 'system') {
        return { role, content: items.length > 1 ? items.map(inputPart) : textOf(items) };
      }
      return items.flatMap((item) => responsesItem(item, item.key ?? (item.text.replace(/\W.*/s, '').slice(7) || 0)));
    }),
  request: (input, model, instructions) => ({ model, ...(instructions && { instructions }), input }),
};

function geminiDialect(keys, ids) {
  const part = (item) => {
    const { kind, name, text } = item;
    const id = ids && { id: item.id };
    if (kind === 'text' || kind === 'thinking') return { text, ...(kind === 'thinking' && { thought: true }) };
    if (kind === 'image') return { fileData: { mimeType: 'image/png', fileUri: item.url } };
    if (kind === 'call') return { [keys.call]: { ...id, name, args: parsed(item) } };
    const response = { [item.failed ? 'error' : 'output']: outputOf(item) };
    return { [keys.response]: { ...id, name, response, ...(item.image && { parts: [part(item.image)] }) } };
  };
  const content = ({ role, items }) => {
    const parts = items.map(part);
    const firstCall = parts.find((each) => each[keys.call]);
    if (firstCall) firstCall[keys.signature] = 'c2VhbA==';
    return { role: role === 'assistant' ? 'model' : 'user', parts };
  };
  return {
    format: 'gemini',
    key: 'contents',
    can: { think: true, returnImages: true, ids },
    models: ['gemini-2.5-flash', 'gemini-3-flash-preview'],
    spell: (entries) => inUserTurns(entries).map(content),
    request: (contents, model, text) => ({
      model,
      ...(text && { systemInstruction: { parts: [{ text }] } }),
      contents,
    }),
  };
}

export const gemini = geminiDialect(
  { call: 'functionCall', response: 'functionResponse', signature: 'thoughtSignature' },
  true,
);
export const geminiWithoutIds = geminiDialect(
  { call: 'function_call', response: 'function_response', signature: 'thought_signature' },
  false,
);

function bedrockBlock(item) {
  const { kind, id, name, text } = item;
  if (kind === 'text') return { text };
  if (kind === 'image') return { image: { format: 'png', source: { s3Location: { uri: item.url } } } };
  if (kind === 'thinking') return { reasoningContent: { reasoningText: { text, signature: item.seal } } };
  if (kind === 'call') return { toolUse: { toolUseId: id, name, input: parsed(item) } };
  const content = [
    ...(text ? [item.structured ? { json: outputOf(item) } : { text }] : []),
    ...(item.image ? [bedrockBlock(item.image)] : []),
  ];
  return { toolResult: { toolUseId: id, content, ...(item.failed && { status: 'error' }) } };
}

export const bedrock = {
  format: 'bedrock',
  can: { think: true, returnImages: true },
  models: ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'us.amazon.nova-pro-v1:0'],
  spell: (entries) => inUserTurns(entries).map(({ role, items }) => ({ role, content: items.map(bedrockBlock) })),
  request: (messages, modelId, text) => ({
    modelId,
    ...(text && { system: [{ text }] }),
    messages,
    toolConfig: { tools: [{ toolSpec: { name: 'search', inputSchema: { json: SCHEMA } } }] },
  }),
};
