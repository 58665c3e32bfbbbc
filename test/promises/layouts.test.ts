/** A history is the same history in a wrapper, whatever its messages hold and whichever of them comes first. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stats, validate } from '../../src/api/index.js';
import { DIALECTS, samples } from './generate/samples.js';
import { forAll } from './support.js';

const LISTS = DIALECTS.filter(([, { requestOnly, sent }]) => !requestOnly && !sent);

function readingOf(list, from) {
  const { findings } = validate(list, { from });
  return { faults: findings.map(({ rule }) => rule), tokens: stats(list, { from }).tokens };
}

test.each(LISTS)('%s: wrapped messages are read as bare ones are', (_, dialect) =>
  forAll(10, samples(dialect, { envelopes: ['list'] }), fc.nat(), ({ input, name }, cut) => {
    fc.pre(input.length > 0);
    const list = input.slice(cut % input.length);
    const wrapped = list.map((message, turn) => ({ turn, message }));
    expect(readingOf(wrapped, name)).toEqual(readingOf(list, name));
  }),
);
