import fc from 'fast-check';
import { expect, test } from 'vitest';
import { collapse, repair } from '../../../src/api/index.js';
import { DIALECTS, samples } from '../generate/samples.js';
import { lost, reordered } from '../judge/promises.js';
import { deepFreeze, forAll } from '../support.js';
import { collapseChoices, expectKept, optionsFor, repairChoices, rereading } from './choices.js';

const choices = fc.record({ ...repairChoices, ...collapseChoices });

test.each(DIALECTS)('%s: collapse keeps one copy of everything, and settles in one run', (_, dialect) => {
  forAll(25, samples(dialect), choices, (sample, chosen) => {
    const options = optionsFor(sample, chosen);
    const { format, input, listIn } = sample;
    const collapsed = collapse(deepFreeze(input), options);
    const { output } = collapsed;
    expectKept(sample, options, collapsed);
    // A round that is dropped goes whole, with what the assistant said in it.
    const kinds = [
      'YQ',
      !options.dropCalls && 'A',
      options.dangling !== 'drop' && 'C',
      !options.superseded && options.orphans !== 'drop' && 'RM',
    ];
    expect(lost(input, output, kinds.filter(Boolean).join(''))).toEqual([]);
    expect(reordered(format, listIn(repair(input, options).output), listIn(output))).toEqual([]);
    expect(JSON.stringify(collapse(input, options))).toBe(JSON.stringify(collapsed));
    if (listIn(output).length > 0) expect(collapse(output, rereading(sample, options, collapsed)).edits).toEqual([]);
  });
});
