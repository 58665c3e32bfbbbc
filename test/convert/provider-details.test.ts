/** Details of the providers' formats that their SDKs' types spell out, and that are easy to misread. */
import { describe, expect, test } from 'vitest';
import { convert, pack, repair, stats, validate } from '../../src/api/index.js';

const long = 'ebb '.repeat(400);
const go = { role: 'user', content: 'Go.' };
const rulesOf = (input, options) => validate(input, options).findings.map(({ rule }) => rule);
const asText = (input, to = 'anthropic') => JSON.stringify(convert(input, { to }).output);
const claude = (messages, more) => ({ model: 'claude-opus-5-5', max_tokens: 9, messages: [go, ...messages], ...more });
const use = (name) => ({ role: 'assistant', content: [{ type: 'tool_use', id: 't1', name, input: {} }] });
const answer = (fields) => ({ role: 'user', content: [{ type: 'tool_result', tool_use_id: 't1', ...fields }] });

test("Anthropic's status `failed` is an error", () => {
  const { output } = convert(claude([use('moor'), answer({ status: 'failed', content: 'Full.' })]), { to: 'bedrock' });
  expect(output.messages[2].content[0].toolResult.status).toBe('error');
});

describe("a Responses shell's outcome", () => {
  const shell = (...outcomes) => ({
    model: 'gpt-5.4',
    input: [
      go,
      ...outcomes.flatMap((outcome, index) => [
        { type: 'shell_call', call_id: `c${index}`, action: { commands: ['ping buoy'] } },
        { type: 'shell_call_output', call_id: `c${index}`, output: [{ stdout: '', stderr: '', outcome }] },
      ]),
    ],
  });
  const exit = (exit_code) => ({ type: 'exit', exit_code });

  test('crosses as an error that says why', () => {
    const { messages } = convert(shell(exit(3), { type: 'timeout' }, exit(0)), { to: 'anthropic' }).output;
    expect(messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result')).toMatchObject([
      { is_error: true, content: expect.stringContaining('exit code 3') },
      { is_error: true, content: expect.stringContaining('timed out') },
      expect.not.objectContaining({ is_error: true }),
    ]);
  });

  test('tells one result from another', () => {
    expect(rulesOf(shell(...[1, 2, 1, 7, 0].map(exit)))).toEqual([]);
    expect(rulesOf(shell(...[1, 1, 1, 1, 1].map(exit)))).toEqual(['tool-loop']);
  });
});

test("a computer call's batch of actions is counted and converted", () => {
  const input = [
    go,
    { type: 'computer_call', call_id: 'c1', actions: [{ type: 'type', text: long }] },
    { type: 'computer_call_output', call_id: 'c1', output: { type: 'computer_screenshot', file_id: 'f1' } },
  ];
  const without = input.with(1, { ...input[1], actions: [] });
  expect(stats({ input }).tokens - stats({ input: without }).tokens).toBeGreaterThan(400);
  expect(convert({ input }, { to: 'anthropic' }).output.messages[1].content[0].input).toEqual({
    actions: input[1].actions,
  });
});

test.each([
  [{ type: 'file', source_type: 'text', mime_type: 'text/plain', text: long }],
  [{ type: 'text-plain', mimeType: 'text/plain', text: long }],
  [{ type: 'text-plain', mimeType: 'text/plain', data: btoa(long) }],
])("LangChain's text file %# costs its text, and crosses", (block) => {
  const history = [{ type: 'human', content: [block] }];
  expect(stats(history).tokens).toBeGreaterThan(400);
  expect(stats(history).tokens).toBeLessThan(900);
  expect(asText(history)).toContain(long);
});

describe('a deferred tool', () => {
  const tools = [
    { name: 'search', input_schema: { type: 'object' } },
    { name: 'tides', description: long, defer_loading: true, input_schema: { type: 'object' } },
  ];
  const extra = (messages) =>
    stats(claude(messages, { tools })).tokens - stats(claude(messages, { tools: tools.slice(0, 1) })).tokens;
  const reference = { type: 'tool_reference', tool_name: 'tides' };

  test('costs nothing until something refers to it', () => {
    expect(extra([])).toBe(0);
    expect(extra([use('search'), answer({ content: [reference] })])).toBeGreaterThan(400);
    const found = { type: 'tool_search_tool_search_result', tool_references: [reference] };
    const content = [
      { type: 'server_tool_use', id: 's1', name: 'tool_search_tool_regex', input: {} },
      { type: 'tool_search_tool_result', tool_use_id: 's1', content: found },
    ];
    expect(extra([{ role: 'assistant', content }])).toBeGreaterThan(400);
  });

  test('shows OpenAI its name and description, and not its parameters', () => {
    const parameters = { type: 'object', properties: { port: { type: 'string', description: long } } };
    const tokensWith = (defer_loading) =>
      stats({ input: [go], tools: [{ type: 'function', name: 'tides', parameters, defer_loading }] }).tokens;
    expect(tokensWith(false) - tokensWith(true)).toBeGreaterThan(400);
  });
});

describe('cache marks', () => {
  const point = (ttl) => ({ cachePoint: { type: 'default', ttl } });
  const text = { text: 'Go.' };
  const notes = { document: { format: 'md', name: 'notes', source: { bytes: 'aGk=' } } };
  const bedrock = (content, modelId = 'us.anthropic.claude-sonnet-4-6') => ({
    modelId,
    system: [{ text: 'Be brief.' }],
    messages: [{ role: 'user', content }],
  });
  const marked = (request) => pack(request, { budget: 50_000, cacheMarks: true });
  const llama = 'us.meta.llama3-3-70b-instruct-v1:0';

  test('no short one is placed before a long one', () => {
    expect(marked(bedrock([text, point('1h')])).output.system).toHaveLength(1);
  });

  test('one goes before a block that takes none', () => {
    expect(marked(bedrock([text, notes])).output.messages[0].content).toEqual([text, point(), notes]);
    const fallback = { type: 'fallback', from: { model: 'a' }, to: { model: 'b' } };
    const { output } = marked(claude([{ role: 'assistant', content: [{ type: 'text', text: 'Yes.' }, fallback] }]));
    expect(output.messages[1].content.map((block) => 'cache_control' in block)).toEqual([true, false]);
  });

  test('a model without a cache gets none, and a warning', () => {
    const { edits, warnings } = marked(bedrock([text], llama));
    expect([edits, warnings]).toEqual([[], [expect.stringContaining('no prompt cache')]]);
  });

  test.each([
    ['five points', bedrock(Array(5).fill([text, point()]).flat()), 4],
    ['a long point after a short one', bedrock([text, point(), text, point('1h')]), 1],
    ['a point after a text document', bedrock([text, notes, point()]), 0],
    ['a point for Llama', bedrock([text, point()], llama), 0],
  ])('Bedrock refuses %s', (_, request, left) => {
    expect(validate(request)).toMatchObject({ valid: false, findings: [{ rule: 'invalid-cache-mark' }] });
    const { content } = repair(request).output.messages[0];
    expect(content.filter((block) => block.cachePoint)).toHaveLength(left);
    expect(content.filter((block) => !block.cachePoint)).toEqual(
      request.messages[0].content.filter((block) => !block.cachePoint),
    );
  });
});

test('older drafts of JSON Schema become the current one', () => {
  const properties = {
    position: { type: 'array', items: [{ type: 'number' }, { type: 'number' }], additionalItems: false },
    depth: { type: 'number', minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false },
  };
  const tools = [{ type: 'function', function: { name: 'sound', parameters: { type: 'object', properties } } }];
  expect(convert({ messages: [go], tools }, { to: 'anthropic' }).output.tools[0].input_schema.properties).toEqual({
    position: { type: 'array', prefixItems: properties.position.items, maxItems: 2, items: {} },
    depth: { type: 'number', exclusiveMinimum: 0, maximum: 9 },
  });
});

test.each(['image/gif;base64,R0lGODlhAQABAAAAACw=', 'image/svg+xml;base64,PHN2Zy8+'])(
  'Gemini is not given %s',
  (data) => {
    const content = [{ type: 'image_url', image_url: { url: `data:${data}` } }];
    const { output, edits } = convert([{ role: 'user', content }], { to: 'gemini' });
    expect(JSON.stringify(output)).not.toContain('inlineData');
    expect(edits.map(({ reason }) => reason)).toContain('unsupported-media');
  },
);

test.each([
  [
    'gemini',
    { role: 'model', parts: [{ executableCode: { code: 'ASKED' } }, { codeExecutionResult: { output: 'GIVEN' } }] },
    { role: 'user', parts: [{ text: 'Go.' }] },
  ],
  [
    'langchain',
    {
      type: 'ai',
      content: [
        { type: 'server_tool_call', id: 's1', name: 'search', args: { query: 'ASKED' } },
        { type: 'server_tool_call_result', toolCallId: 's1', output: 'GIVEN' },
      ],
    },
    { type: 'human', content: 'Go.' },
  ],
  [
    'otel',
    {
      role: 'assistant',
      parts: [
        { type: 'server_tool_call', id: 's1', server_tool_call: { code: 'ASKED' } },
        { type: 'server_tool_call_response', id: 's1', server_tool_call_response: { logs: 'GIVEN' } },
      ],
    },
    { role: 'user', parts: [{ type: 'text', content: 'Go.' }] },
  ],
])("what a provider's own tool was asked and gave crosses from %s as fenced text", (_, reply, prompt) => {
  const [asked, given] = convert([prompt, reply, prompt], { to: 'anthropic' }).output.messages[1].content;
  expect([asked.text, given.text]).toEqual([
    expect.stringMatching(/```\n.*ASKED/),
    expect.stringMatching(/```\n.*GIVEN/),
  ]);
});

test('a tool that was added in mid-history is defined in the output', () => {
  const tool = { type: 'tool_definition', definition: { name: 'moor', description: 'Moors.', input_schema: {} } };
  const addition = { role: 'system', content: [{ type: 'tool_addition', tool }] };
  const { output } = convert(claude([addition, use('moor'), answer({ content: 'Done.' })]), { to: 'bedrock' });
  expect(output.toolConfig.tools).toMatchObject([{ toolSpec: { name: 'moor', description: 'Moors.' } }]);
});

test("the newest compaction in OpenTelemetry's messages is never evicted", () => {
  const say = (role, content, type = 'text') => ({ role, parts: [{ type, content }] });
  const round = (summary) => [
    say('user', 'Go.'),
    say('assistant', summary, 'compaction'),
    say('user', long),
    say('assistant', long),
  ];
  const { output } = pack([...round(`OLDER ${long}`), ...round('NEWER'), say('user', 'More.')], { budget: 100 });
  expect(JSON.stringify(output).match(/OLDER|NEWER/g)).toEqual(['NEWER']);
});

test.each([
  ['too-many-tools', 'openai-chat', Array.from({ length: 129 }, (_, index) => ({ name: `tide${index}` }))],
  [
    'invalid-tool-schema',
    'anthropic',
    [{ name: 'tides', parameters: { type: 'object', properties: { 'ids[]': {} } } }],
  ],
])('what its own provider would refuse is named: %s', (rule, to, definitions) => {
  const tools = definitions.map((definition) => ({ type: 'function', function: definition }));
  expect(convert({ messages: [go], tools }, { to }).findings).toMatchObject([{ rule, severity: 'error' }]);
});

test("Vertex takes a choice of function with no tools, which Gemini's own API refuses", () => {
  const request = {
    model: 'gemini-2.5-pro',
    contents: [{ role: 'user', parts: [{ text: 'Go.' }] }],
    toolConfig: { functionCallingConfig: { mode: 'AUTO' } },
  };
  expect(['gemini', 'vertex'].map((target) => validate(request, { target }).valid)).toEqual([false, true]);
});

test("Python's NaN becomes null in arguments and results, and each such change is reported", () => {
  const contents = [
    { role: 'user', parts: [{ text: 'Go.' }] },
    { role: 'model', parts: [{ functionCall: { name: 'sound', args: { depth: Number.POSITIVE_INFINITY } } }] },
    { role: 'user', parts: [{ functionResponse: { name: 'sound', response: { mean: Number.NaN } } }] },
  ];
  const { output, edits } = convert({ contents }, { to: 'openai-chat' });
  expect(output.messages[1].tool_calls[0].function.arguments).toBe('{"depth":null}');
  const changed = edits.filter(({ reason }) => reason === 'non-finite-number');
  expect(changed.map(({ subject }) => subject)).toEqual(['call', 'result']);
});

test('a response that is logged beside its request is said to be left out', () => {
  const response = { choices: [{ message: { role: 'assistant', content: 'Gone.' } }] };
  const warningsFor = (more) =>
    convert({ request: { model: 'gpt-4o', messages: [go] }, ...more }, { to: 'gemini' }).warnings;
  expect(warningsFor({ response })).toEqual([expect.stringMatching(/under .?response.? were left out/)]);
  expect(warningsFor({ timing: { ms: 5 } })).toEqual([]);
});

test('a system message that repeats an earlier one is kept once, with an edit', () => {
  const system = { role: 'system', content: 'Use knots.' };
  const { output, edits } = convert([system, { ...system }, go], { to: 'anthropic' });
  expect(output.system).toBe('Use knots.');
  expect(edits).toMatchObject([{ reason: 'regrouped', path: '/1' }]);
});

test("a document's title and context, which do not cross, are reported", () => {
  const source = { type: 'base64', media_type: 'application/pdf', data: 'JVBERi0xLjQK' };
  const document = { type: 'document', title: 'Tides', context: 'Out of date.', source };
  const { edits } = convert([{ role: 'user', content: [document] }], { to: 'openai-chat' });
  expect(edits.map(({ path }) => path).sort()).toEqual(['/0/content/0/context', '/0/content/0/title']);
});
