import { originOf } from '../../json/patch.js';
import type { RepairOptions } from '../../model/context.js';
import { resultsOf } from '../../model/pairing.js';
import type { Revision } from '../../model/revision.js';
import type { Result } from '../../model/transcript.js';
import { closeOrphan, runEnds } from '../../rules/fixes.js';
import { orphanResult } from '../../rules/pairing/orphan-result.js';
import { applyFix } from '../../rules/repair.js';
import { groupBy, lazy } from '../../util/collections.js';

/**
 * Mends each orphan that has gained a call through packing. Results are also matched by name and place, so dropping
 * what lay between can make an orphan look like the answer to a call that it does not answer.
 */
export function withoutNewPairs(packed: Revision, before: Revision, options: Pick<RepairOptions, 'orphans'>): Revision {
  if (before.pairing.orphans.length === 0) return packed;
  const orphans = groupBy(before.pairing.orphans, ({ message }) => before.inputOf(message));
  const inputOf = ({ raw }: Result): unknown => originOf(raw, packed.origins);
  const wasOrphan = (result: Result): boolean =>
    orphans.get(packed.inputOf(result.message))?.some((orphan) => inputOf(orphan) === inputOf(result)) ?? false;
  const ends = lazy(() => runEnds(packed.transcript));
  const edits = packed.pairing.exchanges
    .flatMap(resultsOf)
    .filter(wasOrphan)
    .flatMap((result) => closeOrphan(result, options, ends));
  return applyFix(packed, edits, orphanResult.name);
}
