import { expect, test } from 'vitest';
import { withLayout } from '../../src/document/chunks.js';
import { parseChunk } from '../../src/document/sections.js';
import { FORMAT_NAMES } from '../../src/registry.js';
import { jsonl } from '../cli.js';
import { fuzz, seedsFor } from './fuzz.js';

test('the files that are damaged are of every format', () => {
  const chunks = seedsFor(1).map((records) => ({ file: '', firstLine: 1, bytes: Buffer.from(jsonl(records)) }));
  const formats = chunks
    .flatMap((chunk) => [...parseChunk(withLayout(chunk), {}, false)])
    .flatMap(({ conversations }) => conversations.map(({ revision }) => revision.transcript.format.name));
  expect(FORMAT_NAMES.filter((name) => !formats.includes(name))).toEqual([]);
});

test.each([1, 2])(
  'no damaged file crashes a command, and what a command calls done is valid: seed %d',
  async (seed) => {
    const { failures, mended, refused } = await fuzz({ seed, runs: 600 });
    expect(failures.map(({ index, error }) => `${index}: ${error.stack}`)).toEqual([]);
    expect(mended).toBeGreaterThan(150);
    expect(refused).toBeGreaterThan(75);
  },
);
