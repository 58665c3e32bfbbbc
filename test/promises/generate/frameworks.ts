/** A script as frameworks, datasets and traces spell it. */
import { anthropicBlock, chatCall, chatContent, chatOutput, only, outputOf, textOf } from './providers.js';

function modelPart(item) {
  const { kind, id, name, text, image } = item;
  const call = { toolCallId: id, toolName: name, ...(item.server && { providerExecuted: true }) };
  if (kind === 'text') return { type: 'text', text };
  if (kind === 'image') return { type: 'image', image: item.url };
  if (kind === 'thinking') return { type: 'reasoning', text, providerOptions: { anthropic: { signature: item.seal } } };
  if (kind === 'call') return { type: 'tool-call', ...call, input: item.input };
  const type = `${item.failed ? 'error-' : ''}${item.structured ? 'json' : 'text'}`;
  const value = image && [
    { type: 'text', text },
    { type: 'image-url', url: image.url },
  ];
  return { type: 'tool-result', ...call, output: value ? { type: 'content', value } : { type, value: outputOf(item) } };
}

export const aiSdk = {
  format: 'ai-sdk',
  can: { think: true, search: true, returnImages: true, remind: true },
  spell: (entries) =>
    entries.map(({ role, items }) => ({ role, content: role === 'system' ? textOf(items) : items.map(modelPart) })),
};

/** One assistant message holds a whole tool loop, and one part a call with its result. */
export const aiSdkUi = {
  format: 'ai-sdk-ui',
  can: { think: true, remind: true },
  spell(entries) {
    const results = entries.flatMap(({ items }) => only(items, 'result'));
    const part = (item) => {
      const { kind, text, seal } = item;
      if (kind === 'text') return { type: 'text', text };
      if (kind === 'image') return { type: 'file', mediaType: 'image/png', url: item.url };
      if (kind === 'thinking') return { type: 'reasoning', text, providerMetadata: { anthropic: { signature: seal } } };
      const call = { type: `tool-${item.name}`, toolCallId: item.id, input: item.input };
      const result = results.find(({ key }) => key === item.key);
      if (!result) return { ...call, state: 'input-available' };
      if (result.failed) return { ...call, state: 'output-error', errorText: result.text };
      return { ...call, state: 'output-available', output: outputOf(result) };
    };
    const messages = [];
    for (const { role, items } of entries.filter(({ role }) => role !== 'tool')) {
      const loops = role === 'assistant';
      if (!loops || messages.at(-1)?.role !== role) messages.push({ id: `m${messages.length}`, role, parts: [] });
      messages.at(-1).parts.push(...(loops ? [{ type: 'step-start' }] : []), ...items.map(part));
    }
    return messages;
  },
};

const CLASSES = { system: 'SystemMessage', human: 'HumanMessage', ai: 'AIMessage', tool: 'ToolMessage' };

/** `copies` spells the calls a second time, as the provider packages do. */
function langchain(form, copies, can = {}) {
  const message = ({ role, items }) => {
    if (role === 'tool') {
      return items.map((result) =>
        form('tool', {
          content: chatOutput(result),
          tool_call_id: result.id,
          status: result.failed ? 'error' : 'success',
        }),
      );
    }
    if (role !== 'assistant') return form(role === 'user' ? 'human' : role, { content: chatContent(items) });
    const calls = only(items, 'call').map(({ id, name, input }) => ({ id, name, args: input, type: 'tool_call' }));
    return form('ai', { content: textOf(items), tool_calls: calls, ...copies(items) });
  };
  return {
    format: 'langchain',
    can: { returnImages: true, remind: true, ...can },
    spell: (entries) => entries.flatMap(message),
  };
}

export const langchainStored = langchain(
  (type, data) => ({ type, data }),
  (items) => ({
    additional_kwargs: only(items, 'call').length ? { tool_calls: only(items, 'call').map(chatCall) } : {},
  }),
);
export const langchainFlat = langchain(
  (type, fields) => ({ type, ...fields }),
  (items) => ({ content: items.map(anthropicBlock) }),
  { think: true },
);
export const langchainConstructor = langchain(
  (type, kwargs) => ({ lc: 1, type: 'constructor', id: ['langchain_core', 'messages', CLASSES[type]], kwargs }),
  () => ({}),
);

const SPEAKERS = { system: 'system', user: 'human', assistant: 'gpt', tool: 'tool' };
const callText = ({ name, input }) => JSON.stringify({ name, arguments: input });

export const sharegpt = {
  format: 'sharegpt',
  key: 'conversations',
  can: { ids: false, parallel: false, showImages: false, alternate: true },
  spell: (entries) =>
    entries.flatMap(({ role, items }) => {
      if (role === 'tool') return items.map(({ text }) => ({ from: 'observation', value: text }));
      const [call] = only(items, 'call');
      return call ? { from: 'function_call', value: callText(call) } : { from: SPEAKERS[role], value: textOf(items) };
    }),
};

function hermesText(item) {
  const { kind, name, text } = item;
  if (kind === 'call') return `<tool_call>\n${callText(item)}\n</tool_call>`;
  if (kind === 'text') return text;
  return `<tool_response>\n${JSON.stringify({ name, content: outputOf(item) })}\n</tool_response>`;
}

export const hermes = {
  ...sharegpt,
  can: { ids: false, showImages: false },
  spell: (entries) =>
    entries.map(({ role, items }) => ({ from: SPEAKERS[role], value: items.map(hermesText).join('\n') })),
};

function otelDialect(ids) {
  const part = (item) => {
    const { kind, name, text } = item;
    const id = ids ? item.id : null;
    if (kind === 'call') return { type: 'tool_call', id, name, arguments: item.input };
    if (kind === 'result') return { type: 'tool_call_response', id, response: outputOf(item) };
    if (kind === 'image') return { type: 'uri', modality: 'image', uri: item.url };
    return { type: kind === 'text' ? 'text' : 'reasoning', content: text };
  };
  return {
    format: 'otel',
    can: { think: true, remind: true, ids },
    spell: (entries) => entries.map(({ role, items }) => ({ role, parts: items.map(part) })),
  };
}

export const otel = otelDialect(true);
export const otelWithoutIds = otelDialect(false);
