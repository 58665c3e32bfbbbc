import { expect, test } from 'vitest';
import { collapse } from '../../src/api/index.js';

const read = (id) => [
  { role: 'assistant', tool_calls: [{ id, type: 'function', function: { name: 'read_log', arguments: '{}' } }] },
  { role: 'tool', tool_call_id: id, content: 'Wind north, rising. '.repeat(30) },
];
const around = (between) => [{ role: 'user', content: 'Go.' }, ...read('a'), between, ...read('b'), ...read('c')];

test.for([{}, { dropCalls: true, readOnly: 'read_*' }])(
  'nothing is folded beside an unread call, with %j',
  (options) => {
    expect(collapse(around({ role: 'user', content: 'Again.' }), options).saved).toBeGreaterThan(0);
    const history = around({ role: 'assistant', content: '', invocations: [{ name: 'write_log', arguments: {} }] });
    const { output, findings } = collapse(history, options);
    expect(output).toBe(history);
    expect(findings).toMatchObject([{ rule: 'unknown-call' }]);
  },
);
