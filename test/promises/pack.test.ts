import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BudgetError, pack, repair, stats } from '../../src/index.js';
import { DIALECTS, samples } from './generate/samples.js';
import { lost, reordered, unasked } from './judge/promises.js';
import { deepFreeze, expectSound, forAll, sometimes, TARGETS } from './support.js';

const everyOther = (units) => units.filter(({ index }) => index % 2 === 1);
const PINS = ['system', 'first-user', 'last-user', 'last', 'tool:search', 0, -2];

const choices = fc.record({
  strategy: fc.constantFrom('recency', 'first-fit', 'importance', everyOther),
  pin: fc.option(fc.oneof(fc.constant(['none']), fc.subarray(PINS, { minLength: 1 })), { nil: undefined, freq: 2 }),
  target: sometimes(...TARGETS),
  tokenizer: sometimes('approx', 'o200k'),
});

/** Where the pins cannot fit, the smallest budget that the refusal names must do. */
function packWithin(input, options) {
  try {
    return [pack(input, options), options];
  } catch (error) {
    if (!(error instanceof BudgetError)) throw error;
    expect(error.message).not.toContain('SECRET');
    expect(error.minimum).toBeGreaterThan(options.budget);
    const enough = { ...options, budget: error.minimum };
    return [pack(input, enough), enough];
  }
}

describe.each(DIALECTS)('%s', (_, dialect) => {
  test('a sound history that fits exactly comes back as it is', () => {
    forAll(15, samples(dialect, { damaged: false }), choices, ({ input }, chosen) => {
      const budget = stats(input, { tokenizer: chosen.tokenizer }).tokens;
      expect(pack(input, { ...chosen, target: undefined, budget }).output).toBe(input);
    });
  });

  test('pack fits the budget, with pairs whole, questions kept and order unchanged', () => {
    forAll(100, samples(dialect), choices, fc.integer({ min: 1, max: 110 }), (sample, chosen, percent) => {
      const { format, input } = sample;
      const count = (value) => stats(value, { tokenizer: chosen.tokenizer }).tokens;
      const budget = Math.ceil((count(input) * percent) / 100);
      const [packed, options] = packWithin(deepFreeze(input), { ...chosen, budget });
      const { output } = packed;
      expectSound(sample, options, packed);
      expect(count(output)).toBe(packed.tokens);
      expect(packed.tokens).toBeLessThanOrEqual(options.budget);

      const [before, after] = [repair(input, options).output, output].map(sample.listIn);
      expect(unasked(format, before, after)).toEqual([]);
      expect(reordered(format, before, after)).toEqual([]);
      if (!chosen.pin) expect(lost(input, output, 'Y')).toEqual([]);
      expect(pack(structuredClone(input), options)).toEqual(packed);
      expect(pack(output, options).edits).toEqual([]);
    });
  });
});
