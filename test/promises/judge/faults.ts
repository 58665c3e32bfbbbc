/** What a provider is sure to refuse, judged without the product's code. */
import { isCall, isResult, pairsOf } from './pairs.js';
import { read } from './read.js';

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const itemsOf = (messages) => messages.flatMap(({ items }) => items);
const anyItem = (test) => (messages) => itemsOf(messages).some(test);
const anyCall = (test) => anyItem((item) => isCall(item) && test(item));
const idsOutside = (pattern) => anyCall(({ id }) => id && !pattern.test(id));
const isEmpty = (output) => !output || output.length === 0;

const OBJECT_INPUT = { 'arguments are no object': anyCall(({ input }) => !isObject(input)) };
const BLOCKS = {
  ...OBJECT_INPUT,
  'empty text': anyItem(({ kind, text }) => kind === 'text' && text === ''),
  'an empty user message': (messages) => messages.some(({ role, items }) => role === 'user' && items.length === 0),
  'an empty error': anyItem(({ failed, output }) => failed && isEmpty(output)),
};
const CLAUDE = {
  ...BLOCKS,
  'an illegal id': idsOutside(/^[a-zA-Z0-9_-]+$/),
  'unsigned thinking': anyItem(({ kind, seal }) => kind === 'thinking' && !seal),
};
const NO_EMPTY_MESSAGE = { 'an empty message': (messages) => messages.some(({ items }) => items.length === 0) };

function hasStraySystem(messages) {
  return messages.some(({ role }, index) => {
    if (role !== 'system') return false;
    const before = messages.slice(0, index).findLast((message) => message.role !== 'system');
    const after = messages.slice(index).find((message) => message.role !== 'system');
    return (
      (before?.role !== 'user' && before?.items.at(-1)?.kind !== 'result') || (after && after.role !== 'assistant')
    );
  });
}

function opensOnCall(messages) {
  const firstUser = messages.findIndex(({ role }) => role === 'user');
  return itemsOf(firstUser === -1 ? messages : messages.slice(0, firstUser)).some(isCall);
}

function lacksSignature(messages, model) {
  const opening = messages.findLastIndex(({ role, items }) => role === 'user' && !items.every(isResult));
  let signed = false;
  return messages.slice(opening + 1).some(({ role, items }) => {
    const call = items.find(isCall);
    signed = role === 'assistant' && (signed || Boolean(call?.seal));
    return model?.startsWith('gemini-3') && call && !signed;
  });
}

function hasLoneReasoning(messages) {
  return messages.some(({ raw }, index) => {
    const next = messages.slice(index).find((message) => message.raw.type !== 'reasoning');
    return raw.type === 'reasoning' && !(next?.role === 'assistant' && next.raw.id);
  });
}

const RULES = {
  'openai-chat': {
    'empty tool_calls': (messages) => messages.some(({ raw }) => raw.tool_calls?.length === 0),
    'null content': (messages) =>
      messages.some(({ raw, items }) => (raw.content ?? null) === null && !items.some(isCall)),
    'an image outside a user message': (messages) =>
      messages.some(({ raw }) => raw.role !== 'user' && JSON.stringify(raw.content ?? '').includes('"image_url"')),
    'arguments are no string': anyCall(({ input }) => typeof input !== 'string'),
  },
  anthropic: { ...CLAUDE, 'a stray system message': hasStraySystem },
  blocks: CLAUDE,
  'openai-agents': { 'lone reasoning': hasLoneReasoning },
  ollama: {
    // A target may make the body one of Chat Completions, which has ids and takes blocks.
    'arguments are no object': anyCall(({ id, input }) => !id && !isObject(input)),
    'content is no string': (messages, _, target) =>
      !target && messages.some(({ raw }) => typeof (raw.content ?? '') !== 'string'),
  },
  'openai-responses': {
    'a long id': idsOutside(/^.{1,64}$/),
    'arguments are no string': anyCall(({ input }) => typeof input !== 'string'),
    'lone reasoning': hasLoneReasoning,
    'one item id twice': (messages) => {
      const ids = messages.flatMap(({ raw }) => raw.id ?? []);
      return new Set(ids).size < ids.length;
    },
  },
  gemini: {
    ...OBJECT_INPUT,
    ...NO_EMPTY_MESSAGE,
    'a response is no object': anyItem((item) => isResult(item) && !(isObject(item.output) && item.name)),
    'opens on a call': opensOnCall,
    'an unsigned call': lacksSignature,
  },
  bedrock: { ...BLOCKS, ...NO_EMPTY_MESSAGE, 'an illegal id': idsOutside(/^[a-zA-Z0-9_.:-]{1,64}$/) },
};

const follows = (roles, wanted) => (messages) =>
  messages.some(({ role }, index) => role === wanted && roles.includes(messages[index - 1]?.role));

const MISTRAL = {
  'an id that is not nine characters': idsOutside(/^[a-zA-Z0-9]{9}$/),
  'user after tool': follows(['tool'], 'user'),
  'a late system message': follows(['tool', 'assistant'], 'system'),
};

/** What a host wants of a history in any format. */
const TARGETS = {
  deepseek: { 'lone reasoning': () => false },
  anthropic: { 'an illegal id': CLAUDE['an illegal id'], 'empty text': BLOCKS['empty text'] },
  bedrock: { 'an illegal id': RULES.bedrock['an illegal id'], 'empty text': BLOCKS['empty text'] },
  gemini: { 'opens on a call': opensOnCall },
  vertex: { 'opens on a call': opensOnCall },
  mistral: MISTRAL,
  portable: { ...MISTRAL, 'opens on a call': opensOnCall },
};

const EVERYWHERE = {
  'a shape that the format does not have': anyItem(({ kind }) => kind === 'alien'),
  'half a surrogate pair': (messages) =>
    /(?<!\\)(\\\\)*\\ud[89a-f]/.test(JSON.stringify(messages.map(({ raw }) => raw))),
};

/** Only these models are known to refuse these. Other makers' models behind the same API take them. */
const REFUSED_BY = { 'an image outside a user message': /^(gpt|o\d|a-model)/, 'unsigned thinking': /claude|^a-model/ };

/** Kimi needs the ids that it wrote back as they are, in any format. */
const isKimis = (name, { model, target }) => name === 'an illegal id' && /^kimi/.test(target ?? model);

export function faultsOf(format, list, { model, target } = {}) {
  const messages = read(format, list);
  // With no target, a model of DeepSeek's is taken to run there.
  const host = target ?? model?.match(/^deepseek/)?.[0];
  const rules = Object.entries({ ...EVERYWHERE, ...RULES[format], ...TARGETS[host] }).filter(
    ([name]) => !isKimis(name, { model, target }) && (!model || (REFUSED_BY[name]?.test(model) ?? true)),
  );
  const { pairs, faults } = pairsOf(format, messages);
  const isWrongStub = ({ call, result }) => call.type !== result.type && result.text.includes('no result was recorded');
  if (pairs.some(isWrongStub)) faults.push('a stub of the wrong type');
  // Nothing is known to check the pairs of Chat's legacy functions.
  const isLegacy = list.some(({ role, function_call }) => role === 'function' || function_call);
  return [
    ...(isLegacy ? [] : faults),
    ...rules.filter(([, isBroken]) => isBroken(messages, model, target)).map(([name]) => name),
  ];
}
