/** The smallest cases that the properties found on other seeds than CI's, each with its right outcome. */
import { describe, expect, test } from 'vitest';
import { BudgetError, collapse, convert, pack, repair, stats, validate } from '../../src/api/index.js';
import { convopack, jsonl } from '../cli.js';
import { assistant, packOrRefuse, user } from '../pack/histories.js';

const rulesOf = ({ findings }) => findings.map(({ rule }) => rule);

describe('a Gemini log whose signatures are stripped', () => {
  const log = (signature) => [
    { role: 'user', parts: [{ text: 'Tide?' }] },
    { role: 'model', parts: [{ functionCall: { name: 'tides', args: {} }, ...signature }] },
    { role: 'user', parts: [{ functionResponse: { name: 'tides', response: { output: 'At six.' } } }] },
  ];
  const options = { model: 'gemini-3-flash-preview', thinking: 'strip-all' };

  test("gets Google's stand-in on the calls of the current turn", () =>
    expect(repair(log({ thoughtSignature: 'c2VhbA==' }), options).output).toEqual(
      log({ thoughtSignature: 'skip_thought_signature_validator' }),
    ));

  test('gets none if it had no signatures', () => expect(repair(log(), options).edits).toEqual([]));
});

test('with nothing pinned, a stable pack refuses every budget below the one that it names', () => {
  const messages = [
    user('Tide? '.repeat(40)),
    assistant('At six.'),
    user('And Cork?'),
    assistant('Five.'),
    user('Ta.'),
  ];
  const input = { model: 'claude-opus-5', max_tokens: 500, messages };
  const options = { pin: ['none'], stable: true, strategy: (units) => units.filter(({ index }) => index % 2) };
  const { minimum } = packOrRefuse(input, { ...options, budget: 1 });
  expect(() => pack(input, { ...options, budget: minimum - 1 })).toThrow(BudgetError);
});

test('pack does not make a pair of a result that two calls could own, by dropping one of them', () => {
  const calling = (path) => ({ ...assistant(null), function_call: { name: 'read', arguments: `{"path":"${path}"}` } });
  const input = [{ role: 'function', name: 'read', content: 'A' }, user('A?'), calling('a'), user('B?'), calling('b')];
  const { output } = pack(input, { strategy: 'first-fit', budget: stats(input).tokens - 1 });
  expect(output.filter(({ role }) => role === 'function')).toEqual([]);
});

test('instructions that became a user message are not joined to a question', () => {
  const input = [user('Tide?'), { role: 'system', content: 'Be brief.' }, assistant('At six.')];
  const texts = repair(input, { model: 'o1-mini', target: 'self-hosted' }).output.map(({ content }) => content);
  expect(texts).toEqual(expect.arrayContaining(['Tide?', 'Be brief.']));
});

test('a call with a blank id and its arguments as text is Chat Completions, for Ollama too', () => {
  const call = { id: '', type: 'function', function: { name: 'tides', arguments: '{}' } };
  const input = [
    user('Tide?'),
    { ...assistant(null), tool_calls: [call] },
    { role: 'tool', tool_call_id: '', content: '6' },
  ];
  expect(repair(input, { target: 'ollama' }).output[1].tool_calls[0]).toMatchObject({
    id: expect.stringMatching(/./),
    function: { arguments: '{}' },
  });
});

test("a call in a message's own fields is seen when an unread block of the next message repeats its id", () => {
  const input = [
    user('Tide?'),
    { ...assistant(''), bagor: '7f3a1', bavo: 'tides', arguments: { port: 'Brest' } },
    assistant([{ type: 'bazu', request_id: '7f3a1', bami: 'At six.' }]),
  ];
  expect(rulesOf(validate(input))).toEqual(['unknown-call']);
});

test('a training row that ends as a request may end is converted with no warning about its ending', () =>
  expect(convert([{ from: 'human', value: 'Tide?' }], { to: 'openai-chat', toModel: 'gpt-4.1' }).warnings).toEqual([]));

test('a Gemini result with no id is moved after the results of earlier calls, wherever in their message they lie', () => {
  const call = (path) => ({ functionCall: { name: 'read', args: { path } } });
  const result = (output) => ({ functionResponse: { name: 'read', response: { output } } });
  const input = [
    { role: 'user', parts: [{ text: 'Read both.' }] },
    { role: 'model', parts: [call('a'), call('b')] },
    { role: 'user', parts: [{ text: 'Hurry.' }, result('A')] },
    { role: 'user', parts: [result('B')] },
  ];
  expect(repair(input).output[2].parts).toEqual([{ text: 'Hurry.' }, result('A'), result('B')]);
});

test("convert reports that it gives a call's id to a Gemini result that had another", () => {
  const input = [
    { role: 'user', parts: [{ text: 'Tide?' }] },
    { role: 'model', parts: [{ functionCall: { id: 't1', name: 'tides', args: {} } }] },
    { role: 'user', parts: [{ functionResponse: { id: 't2', name: 'tides', response: { output: 'At six.' } } }] },
  ];
  expect(convert(input, { to: 'openai-chat' }).edits).toMatchObject([
    { reason: 'mismatched-call-id', path: '/2/parts/0' },
  ]);
});

test('a Gemini result that has the id of a later call is not matched by its name to an earlier one', () => {
  const call = (id) => ({ role: 'model', parts: [{ functionCall: { id, name: 'read', args: { id } } }] });
  const result = (id) => ({ role: 'user', parts: [{ functionResponse: { id, name: 'read', response: { id } } }] });
  const input = [{ role: 'user', parts: [{ text: 'Read.' }] }, call('a'), result('b'), call('b'), result('b')];
  expect(rulesOf(validate(input))).toEqual(['dangling-call', 'orphan-result']);
});

test('a training row that ends on its call is converted to blocks with no fault', () => {
  const row = [
    { from: 'human', value: 'Tide?' },
    { from: 'gpt', value: '<tool_call>\n{"name":"tides","arguments":{}}\n</tool_call>' },
  ];
  expect(convert(row, { to: 'blocks' }).findings).toEqual([]);
});

test("an orphan is demoted before the next reply, though that begins with a server's result", () => {
  const found = { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [] };
  const input = [
    user([{ type: 'tool_result', tool_use_id: 't0', content: 'At six.' }]),
    assistant([found, { type: 'text', text: 'Six.' }]),
  ];
  const { output } = repair(input, { rules: { 'orphan-server-result': 'off' } });
  expect(output.map(({ role }) => role)).toEqual(['user', 'assistant']);
});

test('for Gemini, a call needs a user turn before it even if the assistant has spoken first', () => {
  const call = { id: 't1', type: 'function', function: { name: 'tides', arguments: '{}' } };
  const input = [
    assistant('Hello.'),
    { ...assistant(null), tool_calls: [call] },
    { role: 'tool', tool_call_id: 't1', content: '6' },
  ];
  const { output } = repair(input, { target: 'gemini' });
  expect(output.map(({ role }) => role)).toEqual(['assistant', 'user', 'assistant', 'tool']);
});

test("a call in the fields of a message with no words is seen when the assistant's next message repeats its id", () => {
  const input = [
    user('Tide?'),
    { ...assistant(''), ref: '7f3a1', baba: 'tides', kori: { port: 'Brest' } },
    { ...assistant('At six.'), ref: '7f3a1' },
  ];
  expect(rulesOf(validate(input))).toEqual(['unknown-call']);
});

describe('what a wrapped message holds is not taken for the history', () => {
  const image = { fileData: { mimeType: 'image/png', fileUri: 'https://example.com/tides.png' } };
  const result = { functionResponse: { name: 'tides', response: {}, parts: [image] } };
  const call = { type: 'tool_use', id: 't1', name: 'ask_agent', input: user('Tide?') };

  test.each([
    ["a result's parts", { role: 'user', parts: [result] }, 'orphan-result'],
    ["a call's arguments", assistant([call]), 'pending-call'],
  ])('%s', (_, message, rule) => {
    const { status, stdout } = convopack(['validate'], { input: jsonl([{ chat: 0, message }]) });
    expect([status, stdout]).toEqual([1, expect.stringContaining(rule)]);
  });

  test('messages are still found under a key that a message has too', () =>
    expect(stats({ thread: { parts: [user('Tide?'), assistant('At six.')] } }).messages).toBe(2));
});

test("a result that Gemini CLI stores with its call keeps that call's id when it is collapsed, even a blank one", () => {
  const reply = (id) => {
    const functionResponse = { id, name: 'read_file', response: { output: 'High water at six. '.repeat(40) } };
    const call = { id, name: 'read_file', args: { path: 'tides' }, result: [{ functionResponse }] };
    return { id: `reply ${id}`, type: 'gemini', content: '', toolCalls: [call] };
  };
  const messages = [{ id: 'question', type: 'user', content: 'Tide?' }, reply(''), reply('t2')];
  const { output } = collapse({ sessionId: 's1', projectHash: 'h1', messages });
  expect(output.messages[1].toolCalls[0].result).toEqual([
    { functionResponse: { id: '', name: 'read_file', response: { output: expect.stringContaining('same result') } } },
  ]);
});
