import { getEncoding } from 'js-tiktoken';
import { expect, it } from 'vitest';
import { createBpe } from '../../src/tokens/count.js';

it('counts alike before, while and after the whole table is read', () => {
  const oracle = getEncoding('cl100k_base');
  const { count } = createBpe('cl100k');
  for (let index = 0; index < 400; index++) {
    const text = `Zürich${(index * 7919).toString(36)} 東京 ${String.fromCodePoint(0x400 + index)} night`;
    expect(count(text), text).toBe(oracle.encode(text).length);
  }
});
