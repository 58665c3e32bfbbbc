/** The apps in apps/, and what they must give wherever they run. */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { countTokens as cl100k } from 'gpt-tokenizer/encoding/cl100k_base';
import { countTokens as o200k } from 'gpt-tokenizer/encoding/o200k_base';
import { expect } from 'vitest';
import { run } from './support.js';

/** What OpenAI charges for a request of one message, apart from its text. */
const FRAMING = 7;

export function addApps(project) {
  cpSync(join(import.meta.dirname, 'apps'), project, { recursive: true });
}

/** Runs uses-everything.js, or a bundle of it, in a new Node process. */
export function resultOf(project, file, ...flags) {
  const code = `import('./${file}').then((app) => (app.default ?? app).run()).then(JSON.stringify).then(console.log)`;
  return JSON.parse(run(project, process.execPath, ...flags, '-e', code));
}

/** The result on Node with no bundler, checked so that it can stand as the reference for every other host. */
export function referenceResult(project) {
  const result = resultOf(project, 'uses-everything.js');
  const counts = [o200k, cl100k].map((count) => FRAMING + count(result.text));
  expect(result).toMatchObject({
    counts,
    packed: [{ role: 'user', content: 'And at Cork?' }],
    overBudget: ['over-budget'],
    trail: { results: ['High at Brest', 'High at Brest'] },
    batch: ['Brest, one of 2', 'Cork, one of 2'],
    shareErrors: [true, true],
  });
  expect(result.trail.hashes.length).toBeGreaterThan(1);
  return result;
}

/** Counts the copies of the two vocabularies in some code. Each opens with the tokens `!`, `"` and `#`, in base64. */
export const vocabulariesIn = (code) => code.split('IQ== Ig== Iw==').length - 1;

export function expectToFitAnEdgeHost(code) {
  expect(vocabulariesIn(code)).toBe(2);
  expect(gzipSync(code).length).toBeLessThan(3_000_000);
}

export function expectToBeSmall(code) {
  expect(code).toContain('orphan-result');
  expect(vocabulariesIn(code)).toBe(0);
  expect(Buffer.byteLength(code)).toBeLessThan(380_000);
}
