import fc from 'fast-check';
import { expect, test } from 'vitest';
import { collapse, repair } from '../../../src/index.js';
import { DIALECTS, samples } from '../generate/samples.js';
import { lost, reordered } from '../judge/promises.js';
import { deepFreeze, expectSound, forAll, sometimes, TARGETS } from '../support.js';

const choices = fc.record({
  target: sometimes(...TARGETS),
  readOnly: sometimes(['read_file', 'search']),
  dropCalls: fc.boolean(),
  superseded: fc.boolean(),
});

test.each(DIALECTS)('%s: collapse keeps one copy of everything, and settles in one run', (_, dialect) => {
  forAll(15, samples(dialect), choices, (sample, options) => {
    const { format, input, listIn } = sample;
    const collapsed = collapse(deepFreeze(input), options);
    const { output } = collapsed;
    expectSound(sample, options, collapsed);
    // A round that is dropped goes whole, with what the assistant said in it.
    expect(lost(input, output, `YQC${options.dropCalls ? '' : 'A'}${options.superseded ? '' : 'RM'}`)).toEqual([]);
    expect(reordered(format, listIn(repair(input, options).output), listIn(output))).toEqual([]);
    expect(JSON.stringify(collapse(input, options))).toBe(JSON.stringify(collapsed));
    expect(collapse(output, options).edits).toEqual([]);
  });
});
