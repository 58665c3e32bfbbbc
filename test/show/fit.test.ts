import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { wrap } from '../../src/cli/views/fit.js';
import { SEED } from '../seed.js';

test('a word is broken only if no row could hold it', () => {
  expect(wrap('see /a/long/path/to/a/file.ts and more', 26)).toEqual([
    'see ',
    '/a/long/path/to/a/file.ts ',
    'and more',
  ]);
  expect(wrap('see /a/long/path/to/a/file.ts', 20)).toEqual(['see /a/long/path/to/', 'a/file.ts']);
});

test('wrapping loses nothing and splits no character', () => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '満', '🌊', '👨‍👩‍👧', 'e\u0301'), maxLength: 80 });
  const property = fc.property(text, fc.integer({ min: 2, max: 30 }), (line, columns) => {
    const rows = wrap(line, columns);
    expect(rows.join('')).toBe(line);
    expect(Math.max(0, ...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(columns);
    for (const row of rows) expect(row).not.toMatch(/^(\u0301|\u200d|\p{Cs})|\u200d$/u);
  });
  fc.assert(property, { seed: SEED });
});
