import { expect, test } from 'vitest';
import { convopack, jsonl, scratch } from '../cli.js';

test('pack compares tokens for a small dataset, and bytes for a large one', () => {
  const rowOf = (length) => ({
    messages: [
      { role: 'user', content: 'Tide at Brest?' },
      { role: 'assistant', content: 'x'.repeat(length) },
      { role: 'user', content: 'And at Cork?' },
    ],
  });
  const cwd = scratch({ 'small.jsonl': jsonl([rowOf(1000)]), 'large.jsonl': jsonl(Array(20).fill(rowOf(900_000))) });
  const summaryOf = (file) => convopack(['pack', '-b', '50', '--tokenizer', 'approx', file], { cwd }).stderr;
  expect(summaryOf('small.jsonl')).toMatch(/; 2\d\d tokens before, \d+ after\./);
  expect(summaryOf('large.jsonl')).toMatch(/; 18 MB before, 1 kB after \(\d+ tokens\)\./);
});
