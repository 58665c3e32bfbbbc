import { describe, expect, test } from 'vitest';
import { pack, repair, stats, validate } from '../../src/api/index.js';
import { convopack, fixture } from '../cli.js';
import { recordsOf } from '../shared.js';
import { A, U } from './table.js';

const named = (input, options?) => validate(input, options).findings.map(({ rule, severity }) => `${severity} ${rule}`);

describe.each([
  ['multi_agent_call', 'multi_agent_call_output'],
  ['sonar_call', 'sonar_call_output'],
  ['sonar_request', 'sonar_result'],
  ['ping', 'pong'],
])('Responses items of the types %s and %s', (callType, outputType) => {
  const call = { type: callType, call_id: 'c1', arguments: JSON.stringify({ area: 'bay '.repeat(300) }) };
  const output = { type: outputType, call_id: 'c1', result: 'Depth 12 m.' };
  const request = (...items) => ({ model: 'gpt-5', input: [U(), ...items, A(), U('And tomorrow?')] });

  test('are one call and one result', () => {
    expect(stats(request(call, output))).toMatchObject({ toolCalls: 1, toolResults: 1 });
    expect(named(request(call, output))).toEqual([]);
  });

  test('are kept or dropped together at every budget', () => {
    const kept = [40, 100, 200, 1000].map(
      (budget) => pack(request(call, output), { budget }).output.input.filter((item) => item.call_id).length,
    );
    expect(kept).toEqual([0, 0, 0, 2]);
  });

  test('are reported when one half is missing', () => {
    expect(named(request(call))).toEqual([expect.stringContaining('dangling-call')]);
    expect(named(request({ ...output, output: 'Depth 12 m.' }))).toEqual(['error orphan-result']);
  });
});

describe('an id that is a number', () => {
  const ID = /"(id|tool_call_id|tool_use_id|call_id|toolUseId|toolCallId)":"[^"]*"/g;
  /** Numbers the ids that a call and its result share. */
  function numbered(history, first = 1n) {
    const text = JSON.stringify(history);
    const ids = [...text.matchAll(ID)].map(([field]) => field.split(':')[1]);
    const shared = [
      ...new Set(ids.filter((id, index) => ids.indexOf(id) !== index || text.includes(`"toolCallId":${id}`))),
    ];
    return shared.reduce((all, id, index) => all.replaceAll(`:${id}`, `:${first + BigInt(index)}`), text);
  }

  test.each('openai-chat anthropic blocks openai-responses bedrock ai-sdk ai-sdk-ui langchain otel'.split(' '))(
    'is found and mended in %s',
    (format) => {
      const records = recordsOf(fixture(`formats/${format}.jsonl`));
      const broken = JSON.parse(numbered(records.length > 1 ? records : records[0]));
      expect(named(broken)).toEqual(['error invalid-call-id', 'error invalid-call-id']);
      expect(named(repair(broken).output)).toEqual([]);
    },
  );

  test('is found in Gemini, and on the result alone', () => {
    const contents = [
      { role: 'user', parts: [{ text: 'Rain?' }] },
      { role: 'model', parts: [{ functionCall: { id: '7', name: 'rain', args: {} } }] },
      { role: 'user', parts: [{ functionResponse: { id: 7, name: 'rain', response: { mm: 2 } } }] },
    ];
    expect(validate(contents).findings).toMatchObject([{ rule: 'invalid-call-id', path: '/2/parts/0' }]);
    expect(named(repair(contents).output)).toEqual([]);
  });

  test('is mended where it is too long for a double', () => {
    const input = numbered(recordsOf(fixture('formats/bedrock.jsonl'))[0], 10n ** 20n);
    const { status, stdout, stderr } = convopack(['repair'], { input });
    expect([status, stderr]).toEqual([0, expect.stringContaining('invalid-call-id')]);
    expect(named(JSON.parse(stdout))).toEqual([]);
  });
});

test("an id that Mistral refuses is reported with Mistral's words", () => {
  const history = [
    { role: 'user', content: 'Tide at Brest?' },
    { role: 'assistant', tool_calls: [{ id: 't1', type: 'function', function: { name: 'tide', arguments: '{}' } }] },
    { role: 'tool', tool_call_id: 't1', content: '06:10' },
  ];
  expect(validate(history, { target: 'mistral' }).findings[0].refusal).toContain('with a length of 9');
});
