import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { convert } from '../../src/api/index.js';
import { reasonsOf } from './support.js';

const object = (properties, more) => ({ type: 'object', properties, ...more });
const STRING = { type: 'string' };
const request = (tools, ...items) => ({ model: 'gpt-5', tools, input: [{ role: 'user', content: 'Go.' }, ...items] });
const tool = (name, parameters) => ({ type: 'function', name, parameters });

const UNCHANGED = object(
  {
    type: { const: null },
    nullable: { enum: ['OBJECT'], default: { type: 'STRING' } },
    port: { $ref: '#/$defs/port' },
  },
  { additionalProperties: false, $defs: { port: STRING } },
);

test.each([
  ['absent', undefined, object({}), false],
  ['one whose data looks like keywords', UNCHANGED, UNCHANGED, false],
  [
    "Gemini's dialect",
    {
      type: 'OBJECT',
      description: null,
      property_ordering: ['a'],
      properties: {
        a: { type: 'STRING', enum: ['x'], nullable: true },
        b: { any_of: [{ type: 'ARRAY', max_items: '3' }, { type: 'TYPE_UNSPECIFIED' }] },
      },
    },
    object({
      a: { type: ['string', 'null'], enum: ['x', null] },
      b: { anyOf: [{ type: 'array', maxItems: 3, items: {} }, {}] },
    }),
    false,
  ],
  ["Python's types", { type: 'dict', properties: { a: { type: 'float' } } }, object({ a: { type: 'number' } }), false],
  [
    'alternatives at the top',
    { anyOf: [object({ a: STRING }, { required: ['a'] })], allOf: [object({ b: STRING }, { required: ['b'] })] },
    object({ a: STRING, b: STRING }, { required: ['b'] }),
    true,
  ],
  [
    'a reference at the top',
    { $ref: '#/$defs/it', $defs: { it: object({ a: STRING }) } },
    object({ a: STRING }, { $defs: { it: object({ a: STRING }) } }),
    true,
  ],
  ['not an object', STRING, object({ input: STRING }, { required: ['input'] }), true],
])('a schema: %s', (_, given, expected, isReported) => {
  const converted = convert(request([tool('tide', given)]), { to: 'anthropic' });
  const [{ input_schema }] = converted.output.tools;
  expect(input_schema).toEqual(expected);
  expect(new Ajv().validateSchema(input_schema)).toBe(true);
  expect(reasonsOf(converted).includes('tool-schema')).toBe(isReported);
});

test('a name that the host refuses changes in the definition and the call alike, to one that is free', () => {
  const call = { type: 'function_call', call_id: 't1', name: 'sea.tide', arguments: '{}' };
  const body = request([tool('sea.tide'), tool('sea_tide'), tool('9lives')], call);
  const { tools, messages } = convert(body, { to: 'anthropic' }).output;
  expect(tools.map(({ name }) => name)).toEqual(['sea_tide_2', 'sea_tide', '9lives']);
  expect(messages[1].content[0].name).toBe('sea_tide_2');
  const [{ functionDeclarations }] = convert(body, { to: 'gemini' }).output.tools;
  expect(functionDeclarations.map(({ name }) => name)).toEqual(['sea.tide', 'sea_tide', 'tool_9lives']);
});

test('tools in a namespace or added by the history are defined once, and hosted ones are reported', () => {
  const added = { type: 'additional_tools', role: 'developer', tools: [tool('chart'), tool('tide')] };
  const body = request([{ type: 'namespace', name: 'sea', tools: [tool('tide')] }, { type: 'web_search' }], added);
  const { output, edits } = convert(body, { to: 'anthropic' });
  expect(output.tools.map(({ name }) => name)).toEqual(['tide', 'chart']);
  expect(edits).toContainEqual({
    op: 'drop',
    reason: 'server-tool',
    subject: 'field',
    path: '/tools/1',
    tool: 'web_search',
  });
});

test('properties beside a $ref are kept, and a strict setting is reported as left out', () => {
  const parameters = {
    $ref: '#/$defs/Place',
    $defs: { Place: { properties: { port: { type: 'string' } }, required: ['port'] } },
    properties: { day: { type: 'string' } },
    required: ['day'],
  };
  const tools = [{ type: 'function', function: { name: 'tide', strict: true, parameters } }];
  const { output, edits } = convert({ messages: [{ role: 'user', content: 'Go.' }], tools }, { to: 'anthropic' });
  expect(output.tools[0].input_schema).toMatchObject({ properties: { port: {}, day: {} }, required: ['port', 'day'] });
  expect(edits).toContainEqual(expect.objectContaining({ op: 'delete', path: '/tools/0/function/strict' }));
});

test('a tool that gives way to another of its name is reported, and so is each field that stays behind', () => {
  const search = (description) => ({ ...tool('search', object({})), description });
  const spaces = ['charts', 'tides'].map((name) => ({ type: 'namespace', name, tools: [search(`Finds ${name}.`)] }));
  const changesTo = (...tools) =>
    convert(request(tools), { to: 'anthropic' }).edits.flatMap(({ op, path, tool }) => (tool ? `${op} ${path}` : []));
  expect(changesTo(...spaces)).toEqual(['drop /tools/1/tools/0']);
  expect(changesTo(search('Finds.'), { ...search('Finds.'), strict: false })).toEqual([]);
  expect(changesTo({ ...search('Finds.'), output_schema: STRING })).toEqual(['delete /tools/0/output_schema']);
});
