/** A message that a fix empties takes its unread fields along, which must never happen in silence. */
import { describe, expect, test } from 'vitest';
import { pack, repair } from '../../src/api/index.js';
import { convopack, jsonl } from '../cli.js';
import { A, U } from './table.js';

const aside = 'The gauge was out of order.';
const call = (id) => ({ type: 'tool_use', id, name: 'tide', input: {} });
const result = (id) => ({ type: 'tool_result', tool_use_id: id, content: `High tide for ${id}.` });
const chatCall = { id: 't1', type: 'function', function: { name: 'tide', arguments: '{}' } };
const lossesOf = ({ edits }) => edits.filter(({ reason }) => reason === 'unread-field');

const late = (message) => [U(), A([call('t1'), call('t2')]), U([result('t1')]), A(), message, U()];

describe('a fix that removes a message with unread text says so', () => {
  test.each([
    ['its result moves to join another', late({ ...U([result('t2')]), aside }), {}, '/4'],
    ['its call is dropped', [U(), { ...A([call('t1')]), aside }, U()], { dangling: 'drop' }, '/1'],
    [
      'it is a result, and is dropped',
      [U(), A(), { role: 'tool', tool_call_id: 't1', content: 'High.', aside }, U()],
      { orphans: 'drop' },
      '/2',
    ],
    [
      'its result becomes text in a new message',
      [
        { role: 'user', parts: [{ text: 'Tide?' }] },
        { role: 'model', parts: [{ text: 'One moment.' }] },
        { role: 'user', parts: [{ functionResponse: { name: 'tide', response: { output: 'High.' } } }], aside },
      ],
      {},
      '/2',
    ],
  ] as const)('%s', (_, input, options, path) => {
    const repaired = repair(input, options);
    expect(JSON.stringify(repaired)).not.toContain(aside);
    expect(lossesOf(repaired)).toMatchObject([{ op: 'delete', path }]);
    expect(repaired.warnings).toEqual([expect.stringContaining('does not read: aside.')]);
    expect(repair(repaired.output, options).edits).toEqual([]);
  });

  test('on the command line', () => {
    const { status, stderr } = convopack(['repair'], { input: jsonl(late({ ...U([result('t2')]), aside })) });
    expect([status, stderr]).toEqual([0, expect.stringContaining('does not read: aside.')]);
  });
});

describe('nothing is reported if the text stays', () => {
  test.each([
    ['the message moves whole', [U(), A([call('t1')]), U(), A(), { ...U([result('t1')]), aside }]],
    ['the field moves with its block', late(U([{ ...result('t2'), aside }]))],
    ['the message keeps another part', late({ ...U([result('t2'), { type: 'text', text: 'Well?' }]), aside })],
    ['the result becomes text in its own message', [U(), A(), { ...U([result('t1')]), aside }]],
    ['the text goes into the fence', [U(), A(), { role: 'tool', tool_call_id: 't1', content: 'High.', aside }]],
    ['the call gets a stub', [U(), { ...A(null), tool_calls: [chatCall], aside }, U()]],
  ])('%s', (_, input) => {
    const repaired = repair(input);
    expect(repaired.edits).not.toEqual([]);
    expect(JSON.stringify(repaired.output)).toContain(aside);
    expect([lossesOf(repaired), repaired.warnings]).toEqual([[], []]);
  });
});

test('a message that pack evicts needs no warning', () => {
  const packed = pack([U(), { ...A('calm sea '.repeat(100)), aside }, U()], { budget: 40 });
  expect([packed.dropped.length > 0, lossesOf(packed), packed.warnings]).toEqual([true, [], []]);
});
