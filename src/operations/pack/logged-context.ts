import type { Context } from '../../model/context.js';
import { figure } from '../../util/figure.js';
import { fixedReserveOf, type PackOptions } from './options.js';
import type { Packed } from './pack.js';

/** Returns a warning if the client will send more than the budget, or if `auto` had nothing to go by. */
export function warnOfLoggedContext(packed: Packed, options: Context<PackOptions>): string[] {
  const { revision, tokens, overhead } = packed;
  const logged = revision.original.loggedContext?.();
  if (options.reserve === 'auto') {
    return logged || overhead > 0
      ? []
      : ['--reserve auto took nothing off, since the log records no size of its context'];
  }
  const budget = packed.budget + fixedReserveOf(options);
  if (!logged || tokens + overhead <= budget) return [];
  const recorded =
    logged.overhead === undefined ? `the log records a context of ${figure(logged.tokens)} tokens: ` : '';
  return [
    `${recorded}the client sends about ${figure(overhead)} tokens that the log does not show, so its next request will be about ${figure(tokens + overhead)}, over the budget of ${figure(budget)}. Add --reserve auto to leave room for them`,
  ];
}
