/** What `convert` writes for a named host or model passes `validate` as the next command will read it. */
import { expect, test } from 'vitest';
import { convert, validate } from '../../src/api/index.js';
import { errorsOf, textOf } from './support.js';

const calling = (name) => [
  { role: 'user', content: 'When is high water?' },
  { role: 'assistant', tool_calls: [{ id: 'a', type: 'function', function: { name, arguments: '{}' } }] },
  { role: 'tool', tool_call_id: 'a', content: '06:10' },
];

test.for([
  ['hf-chat', 'Qwen/Qwen3-8B'],
  ['hf-chat', 'deepseek-ai/DeepSeek-V3'],
  ['hf-chat', 'zai-org/GLM-4.5'],
  ['ollama', 'Qwen/Qwen3-8B'],
  ['ollama', 'qwen3:8b'],
])('%s for the open model %s has no fault, though its maker also runs a Chat API', ([to, toModel]) => {
  const converted = convert(calling('tide'), { to, toModel });
  expect(errorsOf(converted)).toEqual([]);
  expect(errorsOf(validate(converted.output))).toEqual([]);
});

test("a tool's name inside JSON text is rewritten for a host that refuses it", () => {
  const row = convert(calling('sea.tide'), { to: 'sharegpt' }).output;
  const converted = convert(row, { to: 'sharegpt', target: 'mistral', as: 'request' });
  expect(errorsOf(converted)).toEqual([]);
  expect(textOf(converted.output)).toContain('sea_tide');
});

test('a request of plain text is closed for the format that it will pass for', () => {
  const options = { target: 'mistral', as: 'request' } as const;
  const converted = convert([{ role: 'assistant', content: 'Ahoy.' }], { to: 'ai-sdk', ...options });
  expect(errorsOf(converted)).toEqual([]);
  expect(errorsOf(validate(converted.output, options))).toEqual([]);
});
