import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pack, stats } from '../../../src/index.js';
import { DIALECTS, samples } from '../generate/samples.js';
import { forAll, sometimes, TARGETS } from '../support.js';
import { expectPacked, percents, strategies } from './packing.js';

const PINS = ['system', 'first-user', 'last-user', 'last', 'tool:search', 0, -2];

const choices = fc.record({
  strategy: strategies,
  pin: fc.option(fc.oneof(fc.constant(['none']), fc.subarray(PINS, { minLength: 1 })), { nil: undefined, freq: 2 }),
  target: sometimes(...TARGETS),
  tokenizer: sometimes('approx', 'o200k'),
});
const modes = fc.record({
  digest: fc.boolean(),
  clearResults: sometimes(1),
  stable: fc.boolean(),
  collapse: fc.boolean(),
  cacheMarks: sometimes(false, true),
});

describe.each(DIALECTS)('%s', (_, dialect) => {
  test('a sound history that fits exactly comes back as it is', () => {
    forAll(5, samples(dialect, { damaged: false }), choices, ({ input }, chosen) => {
      const budget = stats(input, { tokenizer: chosen.tokenizer }).tokens;
      expect(pack(input, { ...chosen, target: undefined, budget }).output).toBe(input);
    });
  });

  test('pack fits the budget, with pairs whole, questions kept and order unchanged', () => {
    forAll(25, samples(dialect), choices, percents, expectPacked);
  });

  test('so it does with a digest, cleared results, folding and a stable cut', () => {
    forAll(15, samples(dialect), choices, modes, percents, (sample, chosen, mode, percent) => {
      // A stable cut is made by recency.
      const strategy = mode.stable || mode.cacheMarks ? 'recency' : chosen.strategy;
      expectPacked(sample, { ...chosen, ...mode, strategy }, percent);
    });
  });
});
