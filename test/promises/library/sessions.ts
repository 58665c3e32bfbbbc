/** A client heals some faults itself, so they are warnings. Under `strict`, what it rebuilds must need no healing. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { collapse, repair } from '../../../src/api/index.js';
import { SESSIONS, samples } from '../generate/samples.js';
import { lost } from '../judge/promises.js';
import { deepFreeze, expectSound, forAll, forAllAsync } from '../support.js';
import { collapseChoices, expectKept, optionsFor, repairChoices } from './choices.js';
import { choices, expectPacked, modes, percents } from './packing.js';

const strict = { strict: true };
const commands = fc.constantFrom(repair, collapse);
const options = fc.record({ ...repairChoices, ...collapseChoices });

describe.each(SESSIONS)('%s', (_, dialect) => {
  test('a sound session is left alone', () => {
    forAll(15, samples(dialect, { damaged: false }), ({ input }) => {
      expect(repair(input).output).toBe(input);
    });
  });

  test('repair and collapse mend any damage, lose nothing, and settle in one run', () => {
    forAll(20, samples(dialect), commands, (sample, command) => {
      const outcome = command(deepFreeze(sample.input), strict);
      expectSound(sample, strict, outcome);
      expect(lost(sample.list, sample.listIn(outcome.output))).toEqual([]);
      expect(command(outcome.output, strict).edits).toEqual([]);
    });
  });

  test('they do so under any combination of their options', () => {
    forAll(25, samples(dialect), commands, options, (sample, command, drawn) => {
      const chosen = optionsFor(sample, drawn);
      const outcome = command(deepFreeze(sample.input), chosen);
      expectKept(sample, chosen, outcome);
      const removes = chosen.dropCalls || chosen.superseded || chosen.dangling === 'drop' || chosen.orphans === 'drop';
      expect(lost(sample.list, sample.listIn(outcome.output), removes ? 'YQ' : undefined)).toEqual([]);
      if (sample.listIn(outcome.output).length > 0) expect(command(outcome.output, chosen).edits).toEqual([]);
    });
  });

  test('pack fits the budget, with pairs whole, questions kept and order unchanged', () =>
    forAllAsync(25, samples(dialect), choices, modes, percents, (sample, chosen, mode, percent) =>
      expectPacked(sample, { ...chosen, ...mode }, percent),
    ));
});
