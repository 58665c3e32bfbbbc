import { originOf } from '../../json/patch.js';
import type { RepairOptions } from '../../model/context.js';
import { drop } from '../../model/edits.js';
import { resultsOf } from '../../model/pairing.js';
import type { Revision } from '../../model/revision.js';
import type { Result } from '../../model/transcript.js';
import { demote, dropsOrphan, runEnds } from '../../rules/fixes.js';
import { orphanResult } from '../../rules/pairing/orphan-result.js';
import { groupBy } from '../../util/collections.js';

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
  const ends = runEnds(packed.transcript);
  const edits = packed.pairing.exchanges
    .flatMap(resultsOf)
    .filter(wasOrphan)
    .flatMap((result) => (dropsOrphan(result, options) ? drop(result) : demote(result, ends)));
  return packed.apply(edits, orphanResult.name);
}
