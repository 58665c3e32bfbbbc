/** Content in a place or a shape that its format does not expect is read or reported, and never passes for empty. */
import { describe, expect, test } from 'vitest';
import { convert, repair, stats, validate } from '../../src/api/index.js';
import { convopack, jsonl } from '../cli.js';
import { A, S, U } from '../rules/table.js';

const LONG = 'The tide turns at noon and the wind backs west. '.repeat(80).trim();
const rulesOf = (input, options?) => validate(input, options).findings.map(({ rule }) => rule);
const asChat = (input) => convert(input, { to: 'openai-chat' }).output.messages as never[];
const toolUse = { type: 'tool_use', id: 't1', name: 'tide', input: {} };
const aiCall = { type: 'tool-call', toolCallId: 't1', toolName: 'tide', input: {} };
const aiResult = (output) => ({
  role: 'tool',
  content: [{ type: 'tool-result', toolCallId: 't1', toolName: 'tide', output }],
});

describe('a payload that the adapter does not read', () => {
  test.each([
    ['an Anthropic result', [U(), A([toolUse]), U([{ type: 'tool_result', tool_use_id: 't1', text: LONG }])]],
    ['an AI SDK result', [U(), A([aiCall]), aiResult({ type: 'text', text: LONG })]],
    [
      'a Bedrock result',
      [
        U([{ text: 'Tide?' }]),
        A([{ toolUse: { toolUseId: 't1', name: 'tide', input: {} } }]),
        U([{ toolResult: { toolUseId: 't1', content: LONG } }]),
      ],
    ],
    [
      'a Responses output',
      [
        U(),
        { type: 'function_call', call_id: 't1', name: 'tide', arguments: '{}' },
        { type: 'function_call_output', call_id: 't1', content: LONG },
      ],
    ],
    ['a Bedrock message', [U([{ text: 'Tide?' }]), A([{ text: 'Where?' }]), U({ text: LONG })]],
    [
      'a UI message',
      [
        { role: 'user', parts: [{ type: 'text', text: 'Tide?' }] },
        { role: 'assistant', parts: { type: 'text', text: LONG } },
      ],
    ],
  ])('in %s is counted, kept by repair, and reported by convert', (_, history) => {
    expect(stats(history).tokens).toBeGreaterThan(800);
    expect(JSON.stringify(repair(history).output)).toContain(LONG);
    const { output, edits } = convert(history, { to: 'openai-chat' });
    const isReported = edits.some(({ reason }) => reason === 'foreign-field');
    expect(isReported || JSON.stringify(output).includes(LONG)).toBe(true);
  });

  test("a Gemini call with another provider's key for its arguments is no call without arguments", () => {
    const history = [
      { role: 'user', parts: [{ text: 'Tide?' }] },
      { role: 'model', parts: [{ functionCall: { name: 'tide', arguments: { port: 'Brest' } } }] },
      { role: 'user', parts: [{ functionResponse: { name: 'tide', response: { output: '06:10' } } }] },
    ];
    expect(rulesOf(history)).toEqual(['unknown-call']);
  });

  test('a result that really is empty has nothing unread', () => {
    const { findings, edits } = convert([U(), A([aiCall]), aiResult({ type: 'text', value: '' })], {
      to: 'openai-chat',
    });
    expect([findings, edits]).toEqual([[], []]);
  });
});

test("Gemini's parts may be one part in place of a list", () => {
  const body = {
    model: 'gemini-2.5-flash',
    system_instruction: { parts: { text: 'Be brief.' } },
    contents: [
      { role: 'user', parts: { text: 'Tide?' } },
      { role: 'model', parts: { functionCall: { name: 'tide', args: { port: 'Brest' } } } },
      { role: 'user', parts: { functionResponse: { name: 'tide', response: { output: '06:10' } } } },
    ],
  };
  expect(rulesOf(body)).toEqual([]);
  expect(asChat(body)).toMatchObject([
    S('Be brief.'),
    U('Tide?'),
    { tool_calls: [{ function: { name: 'tide', arguments: '{"port":"Brest"}' } }] },
    { role: 'tool', content: '06:10' },
  ]);
  const cut = { ...body, contents: body.contents.slice(0, 2) };
  expect(rulesOf(cut)).toEqual(['pending-call']);
  expect(rulesOf(repair(cut).output)).toEqual([]);
});

describe('calls and results that are JSON in text', () => {
  const hermes = (call: string, result = '06:10') => ({
    conversations: [
      { from: 'human', value: 'Tide?' },
      { from: 'gpt', value: `<tool_call>\n${call}\n</tool_call>` },
      { from: 'tool', value: `<tool_response>\n${result}\n</tool_response>` },
    ],
  });
  const sharegpt = (value: string) => ({
    conversations: [
      { from: 'human', value: 'Tide?' },
      { from: 'function_call', value },
      { from: 'observation', value: '06:10' },
    ],
  });
  const argumentsOf = (input) => JSON.parse(asChat(input)[1].tool_calls[0].function.arguments);

  test.each([
    '{"name":"tide","parameters":{"port":"Brest"}}',
    '{"name":"tide","args":{"port":"Brest"}}',
    '{"name":"tide","input":{"port":"Brest"}}',
    '{"name":"tide","port":"Brest"}',
  ])('%s keeps its arguments', (call) => {
    expect([hermes(call), sharegpt(call)].map(argumentsOf)).toEqual([{ port: 'Brest' }, { port: 'Brest' }]);
  });

  test("Python's long escapes are decoded", () => {
    const call = String.raw`{'name': 'tide', 'arguments': {'port': 'Br\xeast \U0001f30a'}}`;
    expect(argumentsOf(hermes(call))).toEqual({ port: 'Brêst 🌊' });
  });

  test('an output that has a name, content and more is no wrapper', () => {
    const output = '{"name":"tides.txt","content":"06:10","owner":"harbour office"}';
    expect(asChat(hermes('{"name":"read","arguments":{}}', output))[2].content).toBe(output);
  });
});

test("a tool's list of things that have a type is data, and no list of blocks", () => {
  const entries = [
    { type: 'file', path: 'tides.txt', size: 120 },
    { type: 'video', title: 'Spring tides', url: 'https://example.com/v' },
    { type: 'text', text: 'High at 06:10.', station: 'Brest' },
  ];
  const history = [
    { type: 'human', content: 'Tide?' },
    { type: 'ai', content: '', tool_calls: [{ id: 't1', name: 'search', args: {} }] },
    { type: 'tool', tool_call_id: 't1', content: entries },
  ];
  expect(
    asChat(history)[2]
      .content.split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(entries);
});

test('the tools beside UI messages are counted', () => {
  const messages = [{ role: 'user', parts: [{ type: 'text', text: 'Tide?' }] }];
  expect(stats({ messages, tools: { tide: { description: LONG } } }).tokens).toBeGreaterThan(800);
});

test.each([
  ['a template', { model: 'Qwen/Qwen3.5-9B', messages: [S(), U(), A(), { ...S(), aside: LONG }, U()] }, {}],
  [
    'Anthropic',
    { model: 'claude-sonnet-4-5', max_tokens: 9, messages: [{ ...S(), aside: LONG }, U()] },
    { from: 'anthropic' },
  ],
  [
    'Bedrock',
    {
      modelId: 'amazon.nova-pro-v1:0',
      messages: [U([{ text: 'Tide?' }]), { ...U([{ text: 'At Brest.' }]), aside: LONG }],
    },
    { strict: true },
  ],
])('joining messages for %s loses no unread text', (_, body, options) => {
  expect(validate(body, options as never).valid).toBe(false);
  expect(JSON.stringify(repair(body, options as never).output)).toContain(LONG);
});

test('a Hermes result that is JSON, and no string, is read', () => {
  const conversations = [
    { from: 'human', value: 'Tide?' },
    { from: 'gpt', value: '<tool_call>{"name":"tide","arguments":{}}</tool_call>' },
    { from: 'tool', value: { high: '06:10' } },
  ];
  expect(asChat({ conversations })[2].content).toBe('{"high":"06:10"}');
});

test.each([[LONG], [{ output: LONG }]])('an ATIF observation of another shape is not free: %#', (result) => {
  const steps = [
    { step_id: 1, source: 'user', message: 'Tide?' },
    { step_id: 2, source: 'agent', message: 'Looking.', observation: { results: [result] } },
  ];
  expect(stats({ steps }).tokens).toBeGreaterThan(800);
});

describe('a result that repair removes', () => {
  const call = {
    role: 'assistant',
    tool_calls: [{ id: 't1', type: 'function', function: { name: 'tide', arguments: '{}' } }],
  };
  const result = { role: 'tool', tool_call_id: 't1', content: '06:10' };
  const warning = 'The gauge has been out of order since Monday.';

  test.each([
    ['an orphan', [U(), A(), { ...result, warning }, A()]],
    ['a second result', [U(), call, result, { ...result, warning }, A()]],
  ])('as %s takes its unread text into the fence', (_, history) => {
    const { output, findings } = repair(history);
    expect(findings).toEqual([]);
    expect(JSON.stringify(output)).toContain(JSON.stringify(`06:10\n${warning}\n\`\`\``).slice(1, -1));
  });
});

test('a wrapped list of conversations fails if an entry that was not read may hold calls', () => {
  const run = (entry) => convopack(['validate'], { input: jsonl([{ data: [{ messages: [U(), A()] }, entry] }]) });
  const { status, stdout, stderr } = run({ turns: [{ speaker: 'bot', tool_calls: [{ name: 'tide' }] }] });
  expect(status).not.toBe(0);
  expect(stdout + stderr).toContain('/data/1 may hold tool calls');
  expect(run({ status: 'timeout' }).status).toBe(0);
});

test("convert says that it leaves out a span's reply", () => {
  const said = (role, content) => [{ role, parts: [{ type: 'text', content }] }];
  const attributes = {
    'gen_ai.input.messages': said('user', 'Tide?'),
    'gen_ai.output.messages': said('assistant', '06:10'),
  };
  expect(convert({ attributes } as never, { to: 'openai-chat' }).edits).toMatchObject([
    { op: 'delete', reason: 'foreign-field' },
  ]);
});
