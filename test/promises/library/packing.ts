import fc from 'fast-check';
import { expect } from 'vitest';
import { BudgetError, packAsync, repair, stats, validate } from '../../../src/api/index.js';
import { lost, reordered, unasked } from '../judge/promises.js';
import { deepFreeze, errorsOf, sometimes, UNFIXABLE } from '../support.js';
import { collapseChoices, expectKept, optionsFor, repairChoices, rereading } from './choices.js';

const everyOther = (units) => units.filter(({ index }) => index % 2 === 1);

const strategies = fc.constantFrom('recency', 'first-fit', 'importance', everyOther);
const PINS = ['system', 'first-user', 'last-user', 'last', 'tool:search', 0, 1, -2];

/** What is kept, and for whom. */
export const choices = fc.record({
  strategy: strategies,
  pin: fc.option(fc.oneof(fc.constant(['none']), fc.subarray(PINS, { minLength: 1 })), { nil: undefined, freq: 2 }),
  target: repairChoices.target,
  tokenizer: sometimes('approx', 'o200k', 'cl100k'),
});

/** Every other option that changes the output. Each is drawn by itself, so any combination can come up. */
export const modes = fc.record({
  ...repairChoices,
  ...collapseChoices,
  digest: fc.boolean(),
  summarize: sometimes(() => 'Tides were looked up. '.repeat(20)),
  summaryTokens: sometimes(10, 60),
  clearResults: sometimes(0, 1, true),
  maxResult: sometimes(5, 40),
  stable: sometimes(false, true),
  cacheMarks: sometimes(false, true),
  collapse: sometimes(false, true),
  reserve: sometimes(7, 'auto'),
  repair: sometimes(false, true),
  explain: sometimes(true),
});

/** The budget, as a share of what the input counts. */
export const percents = fc.nat(109).map((percent) => 110 - percent);

/** Where the pins cannot fit, the budget that the refusal names must do, and one token less must not. */
async function packWithin(input, options) {
  try {
    return [await packAsync(input, options), options];
  } catch (error) {
    if (!(error instanceof BudgetError)) throw error;
    expect(error.message).not.toContain('SECRET');
    expect(error.minimum).toBeGreaterThan(options.budget);
    await expect(packAsync(input, { ...options, budget: error.minimum - 1 })).rejects.toThrow(BudgetError);
    const enough = { ...options, budget: error.minimum };
    return [await packAsync(input, enough), enough];
  }
}

/** Without repair, the faults of the input may stay, but packing adds no kind of its own. */
function expectNoWorse({ input }, options, { output, findings }) {
  // What is a warning in the input's format may be an error in the one that the output is taken for, which is named.
  const known = [...errorsOf(validate(input, options).findings), ...UNFIXABLE, 'unclear-format'];
  expect(errorsOf(findings).filter((rule) => !known.includes(rule))).toEqual([]);
  if (findings.length === 0) expect(errorsOf(validate(output, options).findings)).toEqual([]);
}

export async function expectPacked(sample, drawn, percent) {
  const { format, input } = sample;
  const chosen = optionsFor(sample, drawn);
  const { tokenizer, model, target, as, strict, rules, dangling, orphans, thinking } = chosen;
  const reserve = Number(chosen.reserve) || 0;
  const reading = { tokenizer, model, target, as, from: chosen.from };
  const count = (value, from = chosen.from) => stats(value, { ...reading, from }).tokens;
  const budget = Math.ceil((count(input) * percent) / 100) + reserve;
  const [packed, options] = await packWithin(deepFreeze(input), { ...chosen, budget });
  const { output } = packed;
  const repairing = { ...reading, strict, rules, dangling, orphans, thinking };
  const keepsFaults = chosen.repair === false && repair(input, repairing).output !== input;
  // A stable cut takes later thinking to be signed for the packed history. The loops of the drop-ins' tests judge that.
  const keepsLaterThinking = (chosen.stable ?? chosen.cacheMarks) && !thinking && !sample.isSession;
  if (keepsFaults) expectNoWorse(sample, repairing, packed);
  else expectKept(sample, repairing, packed, keepsLaterThinking);
  // Dropping lone halves may leave no history to read again, which `no-messages` reports.
  if (sample.listIn(output).length === 0 && [orphans, dangling].includes('drop')) return;
  // An orphan that was left unrepaired may be all that remains of a format's marks, so the format is named for it.
  const keepsOrphans = keepsFaults || ['off', 'warn'].includes(rules?.['orphan-result']);
  const from = keepsOrphans && !sample.isSession ? format : chosen.from;
  expect(count(output, from)).toBe(packed.tokens);
  expect(packed.tokens).toBeLessThanOrEqual(options.budget - reserve);

  if (!keepsFaults) {
    const [before, after] = [repair(input, repairing).output, output].map(sample.listIn);
    expect(unasked(format, before, after)).toEqual([]);
    expect(reordered(format, before, after)).toEqual([]);
  }
  if (!chosen.pin) expect(lost(input, output, 'Y')).toEqual([]);
  expect(JSON.stringify(await packAsync(input, options))).toBe(JSON.stringify(packed));
  expect((await packAsync(output, rereading(sample, { ...options, from }, packed))).edits).toEqual([]);
}
