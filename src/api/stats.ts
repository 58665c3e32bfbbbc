import { measure, type StatsOptions } from '../operations/stats/stats.js';
import { type Stats, summarize } from '../operations/stats/summary.js';
import { emptyTally } from '../operations/stats/tally.js';
import { includeVocabularies } from '../tokens/vocabularies.js';
import { unlessIndex, withContext } from './boundary.js';
import { type History, openAll } from './input.js';
import type { CheckedAmounts, CheckedNames } from './literals.js';

// A bundler keeps this module, and so the vocabularies, only in an app that uses it.
includeVocabularies();

/** Where the tokens go, in one conversation or in an array of them. */
export function stats<From extends string = string, Rule extends string = string, Amount extends string = string>(
  input: History,
  given: StatsOptions & CheckedNames<From, Rule> & CheckedAmounts<Amount> = {},
): Stats {
  return withContext(input, unlessIndex<StatsOptions>(given), (options) => {
    const tally = emptyTally();
    for (const { revision } of openAll(input, options)) measure(tally, revision, options);
    return summarize(tally, options);
  });
}
