import fc from 'fast-check';
import { expect } from 'vitest';
import { validate } from '../../src/api/index.js';
import { SEED } from '../seed.js';
import { faultsOf } from './judge/faults.js';
import { newlyMisattributed, staleThinking, unfenced } from './judge/promises.js';

/** For a longer search: `PROMISE_RUNS=50 PROMISE_SEED=7 npx vitest run test/promises`. */
const SCALE = Number(process.env.PROMISE_RUNS ?? 1);

export const forAll = (runs, ...property) =>
  fc.assert(fc.property(...property), { seed: SEED, numRuns: Math.ceil(runs * SCALE) });

export const forAllAsync = (runs, ...property) =>
  fc.assert(fc.asyncProperty(...property), { seed: SEED, numRuns: Math.ceil(runs * SCALE) });

export const sometimes = (...values) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });

/** Faults for which no fix can be known. */
export const UNFIXABLE = ['assistant-last', 'example-without-answer', 'missing-prefix-flag', 'no-messages'];

export const errorsOf = (findings) => findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule);

export function deepFreeze(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

const bindsThinking = ({ format, model }) =>
  ['anthropic', 'blocks', 'bedrock', 'ai-sdk', 'ai-sdk-ui', 'langchain', 'pydantic-ai', 'mastra'].includes(format) &&
  (model === undefined || model === 'claude-sonnet-5-5');

/** What holds for the outcome of every command that rewrites a history. */
export function expectSound(sample, options, { output, edits, findings }, keepsLaterThinking = false) {
  const { format, model, input } = sample;
  const list = sample.listIn(output);
  const left = errorsOf(findings);
  // For a host of Chat Completions, Ollama's `thinking` is unread text. A reply that holds no more is not dropped.
  const unfixable = format === 'ollama' && options.target ? [...UNFIXABLE, 'empty-assistant-message'] : UNFIXABLE;
  expect(left.filter((rule) => !unfixable.includes(rule))).toEqual([]);
  expect(faultsOf(format, list, { model, target: options.target })).toEqual([]);
  if (list.length > 0) {
    // A fault that is named may be one of the input's format, which the output no longer shows.
    const fails = (options.strict ? findings : left).length > 0;
    const readings = fails ? [options, { ...options, from: sample.name }] : [options];
    expect(readings.map((reading) => errorsOf(validate(output, reading).findings))).toContainEqual(left);
  }

  if (sample.showsOwners) expect(newlyMisattributed(sample, format, list)).toEqual([]);
  expect(unfenced(format, list)).toEqual([]);
  if (bindsThinking(sample) && options.thinking !== 'keep' && !keepsLaterThinking)
    expect(staleThinking(format, sample.list, list)).toEqual([]);

  expect(edits.length > 0).toBe(JSON.stringify(output) !== JSON.stringify(input));
  expect(edits.filter(({ reason }) => !reason)).toEqual([]);
  expect(JSON.stringify([edits, findings])).not.toContain('SECRET');
}
