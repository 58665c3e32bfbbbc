import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { repair, validate } from '../../../src/api/index.js';
import { DIALECTS, samples } from '../generate/samples.js';
import { faultsOf } from '../judge/faults.js';
import { lost, reordered } from '../judge/promises.js';
import { deepFreeze, errorsOf, forAll } from '../support.js';
import { expectKept, optionsFor, repairChoices, rereading } from './choices.js';

const choices = fc.record(repairChoices);

describe.each(DIALECTS)('%s', (_, dialect) => {
  test('a sound history has no errors, and repair leaves it alone', () => {
    forAll(15, samples(dialect, { damaged: false }), ({ format, model, input, list }) => {
      expect(faultsOf(format, list, { model })).toEqual([]);
      expect(errorsOf(validate(input).findings)).toEqual([]);
      expect(repair(input).output).toBe(input);
    });
  });

  test('validate reports what the judge refuses, and quotes no content', () => {
    forAll(25, samples(dialect), ({ format, model, input, list }) => {
      const { findings, valid } = validate(input);
      if (faultsOf(format, list, { model }).length > 0) expect(valid).toBe(false);
      if (valid) expect(repair(input).output).toBe(input);
      expect(JSON.stringify(findings)).not.toContain('SECRET');
    });
  });

  test('repair mends any damage, loses nothing, and settles in one run', () => {
    forAll(50, samples(dialect), choices, (sample, chosen) => {
      const options = optionsFor(sample, chosen);
      const { format, input, list } = sample;
      const repaired = repair(deepFreeze(input), options);
      const { output } = repaired;
      expectKept(sample, options, repaired);
      const kinds = `YQA${options.dangling === 'drop' ? '' : 'C'}${options.orphans === 'drop' ? '' : 'RM'}`;
      expect(lost(input, output, kinds)).toEqual([]);
      expect(reordered(format, list, sample.listIn(output), 'Q')).toEqual([]);
      expect(JSON.stringify(repair(input, options))).toBe(JSON.stringify(repaired));
      if (sample.listIn(output).length > 0)
        expect(repair(output, rereading(sample, options, repaired)).edits).toEqual([]);
    });
  });
});
