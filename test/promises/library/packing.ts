import fc from 'fast-check';
import { expect } from 'vitest';
import { BudgetError, pack, repair, stats } from '../../../src/index.js';
import { lost, reordered, unasked } from '../judge/promises.js';
import { deepFreeze, expectSound } from '../support.js';

const everyOther = (units) => units.filter(({ index }) => index % 2 === 1);

export const strategies = fc.constantFrom('recency', 'first-fit', 'importance', everyOther);
/** The budget, as a share of what the input counts. */
export const percents = fc.nat(109).map((percent) => 110 - percent);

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

export function expectPacked(sample, chosen, percent) {
  const { format, input } = sample;
  const count = (value) => stats(value, { tokenizer: chosen.tokenizer, model: chosen.model }).tokens;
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
  expect(JSON.stringify(pack(input, options))).toBe(JSON.stringify(packed));
  expect(pack(output, options).edits).toEqual([]);
}
