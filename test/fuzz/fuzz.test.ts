import { expect, test } from 'vitest';
import { fuzz } from './fuzz.js';

test('no damaged file crashes a command, and what a command calls done is valid', async () => {
  const { failures, mended } = await fuzz({ seed: 1, runs: 800 });
  expect(failures.map(({ index, error }) => `${index}: ${error.stack}`)).toEqual([]);
  expect(mended).toBeGreaterThan(300);
});
