/** Respells histories in dialects that nobody has an adapter for, and decorates plain chats with odd fields. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ConvopackError, pack, repair, stats, validate } from '../../src/api/index.js';
import { fixture } from '../cli.js';
import { SEED } from '../seed.js';
import { noSharedData, recordsOf, shared } from '../shared.js';

const RUNS = { seed: SEED, numRuns: Number(process.env.DIALECT_RUNS ?? 300) };

const syllable = fc.constantFrom(...'ba ko ri zu ne vo mi sha tul gor'.split(' '));
const invented = fc.array(syllable, { minLength: 2, maxLength: 3 }).map((parts) => parts.join(''));
const oneOf = (words: string) => fc.constantFrom(...words.split(' '));
const wordOr = (words: string) => fc.oneof(oneOf(words), invented);

const KEYS = {
  calls: 'toolCalls actions invocations tool_requests steps function_calls calls',
  id: 'id callId call_id ref tool_id',
  name: 'name tool toolName function_name action',
  args: 'arguments args input params parameters',
  answers: 'call_id ref tool_use_id toolCallId for in_reply_to request_id id',
  output: 'output result response',
  nested: 'function spec',
  callType: 'tool_call toolUse action invoke function-request',
  resultType: 'tool_output toolResult observation function-response',
};
const keysBy = (word) =>
  fc
    .record(Object.fromEntries(Object.entries(KEYS).map(([key, words]) => [key, word(words)])), {
      noNullPrototype: true,
    })
    .filter(
      ({ answers, ...rest }) =>
        new Set(Object.values(rest)).size === 8 && (answers === rest.id || !Object.values(rest).includes(answers)),
    );

/** A call under invented keys is data like any other, unless its id is a call's or a later record repeats it. */
const dialects = fc
  .record({
    spelling: fc.oneof(
      fc.record({ isInvented: fc.constant(true), keys: keysBy(wordOr), ids: oneOf('kept opaque') }),
      fc.record({ keys: keysBy(oneOf), ids: oneOf('kept opaque none') }),
    ),
    assistant: fc.oneof(fc.constant('assistant'), wordOr('model ai bot agent')),
    resultRole: wordOr('tool user user system assistant observation environment function'),
    callsAs: oneOf('list string blocks parts fields events'),
    resultsAs: oneOf('messages blocks inline events'),
    isNested: fc.boolean(),
    argsAsText: fc.boolean(),
    wrap: oneOf('list body lines'),
  })
  .map(({ spelling, ...rest }) => ({ ...spelling, ...rest }))
  .filter(({ isInvented, ids, keys, callsAs, resultsAs }) => {
    // An id on the message itself that the next one is "in reply to" is how plain chats link their messages.
    const isThread = callsAs === 'fields' && resultsAs === 'messages' && /reply|request/.test(keys.answers);
    return !(isInvented && ids === 'opaque' && (resultsAs === 'inline' || isThread));
  });

const callsOf = (messages) => messages.flatMap(({ tool_calls }) => tool_calls ?? []);

function respell(messages, dialect) {
  const { keys, ids, callsAs, resultsAs, assistant: role } = dialect;
  const idUnder = (key, id) => ids !== 'none' && { [key]: ids === 'kept' ? id : `7f3a${id.slice(5)}` };
  const outputOf = (id) => messages.find(({ tool_call_id }) => tool_call_id === id)?.content;
  const callOf = ({ id, function: { name, arguments: json } }) => {
    const called = { [keys.name]: name, [keys.args]: dialect.argsAsText ? json : JSON.parse(json) };
    return {
      ...idUnder(keys.id, id),
      ...(dialect.isNested ? { [keys.nested]: called } : called),
      ...(resultsAs === 'inline' && { [keys.output]: outputOf(id) }),
    };
  };
  const turnOf = ({ content, tool_calls }) => {
    const calls = tool_calls.map(callOf);
    const blocks = calls.map((call) => ({ type: keys.callType, ...call }));
    const said = { role, content: content ?? '' };
    return {
      list: [{ ...said, [keys.calls]: calls }],
      string: [{ ...said, [keys.calls]: JSON.stringify(calls) }],
      blocks: [{ role, content: [...(content ? [{ type: 'text', text: content }] : []), ...blocks] }],
      parts: [{ ...said, [keys.calls]: blocks }],
      fields: calls.map((call) => ({ ...said, ...call })),
      events: [...(content ? [said] : []), ...blocks],
    }[callsAs];
  };
  const resultOf = ({ tool_call_id: id, content }) => {
    const link = idUnder(keys.answers, id);
    const block = { type: keys.resultType, ...link, [keys.output]: content };
    return {
      messages: [{ role: dialect.resultRole, ...link, content }],
      blocks: [{ role: dialect.resultRole, content: [block] }],
      inline: [],
      events: [block],
    }[resultsAs];
  };
  const entries = messages.flatMap((message) => {
    if (message.role === 'tool') return resultOf(message);
    if (message.tool_calls?.length) return turnOf(message);
    return [{ role: message.role === 'assistant' ? role : message.role, content: message.content }];
  });
  return { list: entries, body: { messages: entries }, lines: entries.map((message) => ({ message })) }[dialect.wrap];
}

function isReadOrRefused(messages, dialect) {
  const history = respell(messages, dialect);
  try {
    const calls = callsOf(messages).length;
    const { toolCalls, toolResults } = stats(history, { tokenizer: 'approx' });
    if (toolCalls === calls && toolResults === messages.filter(({ role }) => role === 'tool').length) return;
    expect(validate(history).valid).toBe(false);
    expect(repair(history).output).toBe(history);
    expect(() => pack(history, { budget: 60, tokenizer: 'approx' })).toThrow(/unknown-call|not-a-message/);
  } catch (error) {
    if (!(error instanceof ConvopackError)) throw error;
  }
}

const protocols = fc.record({
  call: fc.oneof(
    fc.constantFrom(
      (name, json) => `Thought: I need ${name}.\nAction: ${name}\nAction Input: ${json}`,
      (name, json) => `\`\`\`sh\n${name} '${json}'\n\`\`\``,
      (name, json) => `${name}(${json})`,
      (name, json) => `{"tool": "${name}", "args": ${json}}`,
    ),
    wordOr('execute tool run action').map((tag) => (name, json) => `<${tag}>${name} ${json}</${tag}>`),
  ),
  observe: fc.oneof(
    oneOf('Observation: OBSERVATION: Result: Output:').map((label) => (output) => `${label}\n${output}`),
    wordOr('observation result output').map((tag) => (output) => `<${tag}>${output}</${tag}>`),
    invented.map((label) => (output) => `[${label}] ${output}`),
  ),
});

function inText(messages, { call, observe }) {
  return messages.flatMap(({ role, content, tool_calls }) => {
    if (role === 'tool') return [];
    if (!tool_calls?.length) return [{ role, content }];
    return tool_calls.flatMap(({ id, function: { name, arguments: json } }) => [
      { role, content: call(name, json) },
      {
        role: 'user',
        content: observe(messages.find(({ tool_call_id }) => tool_call_id === id)?.content),
        id: 'output',
      },
    ]);
  });
}

function isWarnedOfAndPackedWhole(messages, protocol) {
  const history = inText(messages, protocol);
  const { valid, findings } = validate(history);
  const { toolCalls, tokens } = stats(history, { tokenizer: 'approx' });
  if (toolCalls === callsOf(messages).length) return;
  expect([valid, findings.map(({ rule }) => rule)]).toEqual([true, ['unknown-call']]);
  const { output } = pack(history, { budget: Math.ceil(tokens * 0.9), tokenizer: 'approx' });
  for (const [index, message] of history.entries()) {
    if (message.id === 'output') expect(output.includes(message)).toBe(output.includes(history[index - 1]));
  }
}

const hex = fc.stringMatching(/^[0-9a-f]{12}$/);
const scalar = fc.oneof(
  fc.integer(),
  fc.boolean(),
  fc.constant(null),
  fc.lorem(),
  fc.uuid(),
  hex,
  oneOf('en web v2 gpt-4o ok stop 2025-03-01T09:30:00Z'),
);
const oddKey = wordOr(
  'id source tags rating name lang meta status type kind title score url label input output result model cost',
);
/** A name beside an input is how a call is written, so a chat that holds one is not plain. */
const isNoCall = (object) => !('name' in object && 'input' in object);
const { value: oddValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(oddKey, tie('value'), { maxKeys: 4, noNullPrototype: true }).filter(isNoCall),
  ),
}));
const oddFields = fc.dictionary(wordOr('metadata extra info feedback source rating attachments labels'), oddValue, {
  maxKeys: 3,
});
const chats = fc
  .tuple(
    fc.array(fc.tuple(fc.lorem({ mode: 'sentences' }), oddFields), { minLength: 2, maxLength: 8 }),
    wordOr('id uuid'),
    wordOr('parent_id replyTo'),
    hex,
  )
  .filter(([, id, parent]) => id !== parent)
  .map(([turns, id, parent, run]) =>
    turns.map(([content, fields], index) => ({
      ...fields,
      role: index % 2 ? 'assistant' : 'user',
      content,
      [id]: `${run}-${index}`,
      [parent]: index ? `${run}-${index - 1}` : null,
      run,
    })),
  );

test.each([
  { what: 'tides', arguments: { port: 'Brest' } },
  { function: { what: 'tides', arguments: '{"port":"Brest"}' } },
])("a call that is an event is seen inside the messages' wrapper too: %o", (called) => {
  const entries = [
    { role: 'user', content: 'When is high water?' },
    { type: 'miba', key: '7f3a1', ...called },
    { role: 'user', request_id: '7f3a1', content: 'At six.' },
  ];
  const { findings } = validate(entries.map((message) => ({ message })));
  expect(findings).toMatchObject([{ rule: 'unknown-call', severity: 'error', path: '/1/message' }]);
});

const TIDES = { name: 'get_tides', input: { port: 'Brest' } };
const chatWith = (first, role) => [
  { role: 'user', content: 'When is high water?' },
  { role: 'assistant', content: 'Let me look.', ...first },
  { role, content: 'At six.' },
  { role: 'assistant', content: 'It is at six.' },
];

describe.each([TIDES, { spec: TIDES }])("a name and an input beside the assistant's words: %o", (fields) => {
  test.each(['user', 'system', 'assistant'])('are a call, whose result may have the role %s and no id', (role) => {
    expect(validate(chatWith(fields, role)).findings).toContainEqual(
      expect.objectContaining({ rule: 'unknown-call', severity: 'error' }),
    );
  });

  test.each(['user', 'assistant'])('are a setting where every reply has them and the %s speaks next', (role) => {
    const chat = chatWith({}, role).map((each) => (each.role === 'assistant' ? { ...each, ...fields } : each));
    expect(validate(chat).findings).toEqual([]);
  });

  test('are a setting in a history whose calls were read', () => {
    const trip = recordsOf(fixture('trip.jsonl'));
    expect(validate(trip.map((each) => (each.tool_calls ? { ...each, ...fields } : each))).findings).toEqual([]);
  });
});

test('a plain chat raises nothing, whatever fields of its own it has', () => {
  fc.assert(
    fc.property(chats, (chat) => void expect(validate(chat).findings).toEqual([])),
    RUNS,
  );
});

function testDialectsOf(histories) {
  test('in any dialect, the counts are right or nothing is vouched for or rewritten', () => {
    fc.assert(fc.property(fc.constantFrom(...histories()), dialects, isReadOrRefused), RUNS);
  });

  test('with calls in any text protocol, there is a warning and pack parts no call from its observation', () => {
    const runs = { ...RUNS, numRuns: RUNS.numRuns / 4 };
    fc.assert(fc.property(fc.constantFrom(...histories()), protocols, isWarnedOfAndPackedWhole), runs);
  });
}

describe('our own history', () => testDialectsOf(() => [recordsOf(fixture('trip.jsonl'))]));

describe.skipIf(noSharedData)('public histories', () =>
  testDialectsOf(() =>
    recordsOf(shared('corpus/datasets/openai-chat/tau-bench-airline.jsonl'))
      .map((row) => (row.messages ?? row.traj).filter(({ role }) => role !== 'system'))
      .filter((messages) => callsOf(messages).length > 1),
  ),
);
