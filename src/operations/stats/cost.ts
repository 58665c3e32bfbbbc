/** What responses cost in money. */

import type { ReadOptions } from '../../model/context.js';
import type { Prices } from '../../model/limits.js';
import type { Usage } from '../../model/transcript.js';
import { limitsOf } from '../../targets/limits.js';
import { getOrCreate } from '../../util/collections.js';

export interface Cost {
  /** US dollars, or `null` if no response has a known cost. */
  cost: number | null;
  /** The models that have no price. Their responses are not in `cost`. */
  unpriced: string[];
}

/** Anthropic bills a write to the cache that lasts an hour at this multiple of the price of input. */
const HOUR_CACHE_FACTOR = 2;

/** Sums the cost that the log records for each response, or else the catalogue's. A repeated response counts once. */
export function costOf(usages: readonly Usage[], { models }: Pick<ReadOptions, 'models'>): Cost {
  const limits = new Map<string, { prices?: Prices }>();
  const unpriced = new Set<string>();
  let total: number | null = null;
  for (const usage of distinct(usages)) {
    const { prices } = getOrCreate(limits, usage.model, () => limitsOf(usage.model, models));
    const cost = usage.cost ?? (prices && priced(usage, prices));
    if (cost !== undefined) total = (total ?? 0) + cost;
    else if (tokensIn(usage) > 0) unpriced.add(usage.model);
  }
  return { cost: total && Number(total.toFixed(10)), unpriced: [...unpriced].sort() };
}

const tokensIn = ({ input, output, cacheRead, cacheWrite }: Usage): number => input + output + cacheRead + cacheWrite;

/** A client logs a response while it streams in, so the copy with more tokens was billed. A tie goes to `preferred`. */
export const fullerOf = (preferred: Usage, other: Usage): Usage =>
  tokensIn(other) > tokensIn(preferred) ? other : preferred;

/** Returns the fullest copy of each response. */
export function distinct(usages: readonly Usage[]): Iterable<Usage> {
  const fullest = new Map<string, Usage>();
  for (const usage of usages) fullest.set(usage.response, fullerOf(usage, fullest.get(usage.response) ?? usage));
  return fullest.values();
}

function priced(
  { input, output, cacheRead, cacheWrite, hourCacheWrite = 0, responses = 1 }: Usage,
  prices: Prices,
): number {
  const size = (input + cacheRead + cacheWrite) / Math.max(1, responses);
  const rates = prices.long && size > prices.long.above ? prices.long : prices;
  const perMillion =
    (input + hourCacheWrite * HOUR_CACHE_FACTOR) * rates.input +
    output * rates.output +
    cacheRead * (rates.cacheRead ?? rates.input) +
    (cacheWrite - hourCacheWrite) * (rates.cacheWrite ?? rates.input);
  return perMillion / 1e6;
}
