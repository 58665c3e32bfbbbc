/** Collapses the repeated calls of a transcript. */

import type { Context } from '../../model/context.js';
import type { Edit } from '../../model/edits.js';
import type { Revision, Step } from '../../model/revision.js';
import { loopsIn } from '../../policy/loops.js';
import type { Repaired } from '../../rules/repair.js';
import { isUnchecked } from '../../rules/validate.js';
import { overheadOf } from '../../tokens/overhead.js';
import { repair } from '../repair.js';
import { dropRounds } from './drop.js';
import { clearSuperseded, foldCopies } from './fold.js';
import { type CollapseOptions, type FoldOptions, Repeats } from './repeats.js';
import { type LoopRecord, loopRecords, partsOf } from './savings.js';

export interface Collapsed extends Repaired {
  /** What the output counts, as `stats` counts it. */
  tokens: number;
  /** What the input counted, less `tokens`. Repairs and removed reasoning count too. */
  saved: number;
  /** The loops that were folded. */
  loops: LoopRecord[];
  warnings: string[];
}

export function collapse(input: Revision, options: Context<CollapseOptions>): Collapsed {
  const counter = options.counterFor(input.transcript);
  const start = repair(input, options);
  const folding: Step[] = [];
  let outcome = start;
  // A repair after folding can join turns or rename ids, and so leave more to fold.
  // An unread call may be a write between two reads, or the call of a result, so then nothing is folded.
  while (!outcome.faults.some(isUnchecked)) {
    const folded = foldRepeats(outcome.revision, options, counter);
    if (folded === outcome.revision) break;
    folding.push(...folded.steps.slice(outcome.revision.steps.length));
    outcome = repair(folded, options);
  }
  const tokens = counter.total(outcome.revision.transcript);
  const saved = outcome.revision === input ? 0 : counter.total(input.transcript) - tokens;
  const size = saved > 0 && { tokens, overhead: overheadOf(start.revision.transcript, counter) };
  return {
    revision: size ? outcome.revision.recounted(size) : outcome.revision,
    faults: outcome.faults,
    tokens,
    saved,
    loops: loopRecords(start.revision, folding, options, counter).filter((loop) => loop.saved > 0),
    warnings: lacksReadOnly(input, options) ? [NO_READ_ONLY] : [],
  };
}

const NO_READ_ONLY =
  '--superseded and --drop-calls concern read-only tools, and none is named: use --read-only, or a policy in the config file';

function lacksReadOnly(
  { transcript }: Revision,
  { superseded, dropCalls, readOnly, policy }: Context<CollapseOptions>,
): boolean {
  return (
    Boolean(superseded || dropCalls) && !(readOnly || policy?.tools || policy?.presets || transcript.format.preset)
  );
}

/** Folds the repeated calls of a repaired conversation. What it returns still needs `repair`, for stale reasoning. */
export function foldRepeats(
  start: Revision,
  options: Context<FoldOptions>,
  counter = options.counterFor(start.transcript),
): Revision {
  const policy = options.policyFor(start.transcript.format);
  let repeats = new Repeats(start, policy, options);
  const take = (edits: Edit[]): void => {
    if (edits.length === 0) return;
    const { revision } = repeats;
    const looping = new Set<unknown>(loopsIn(revision.transcript, revision.pairing, policy).flatMap(partsOf));
    const told = edits.map((edit) => (looping.has(edit.target) ? { ...edit, reason: 'tool-loop' } : edit));
    repeats = new Repeats(revision.apply(told, 'repeated-call'), policy, options);
  };
  // A round that notes pointed at can go once they point elsewhere, so one pass may leave work for the next.
  for (let before: Repeats | undefined; repeats !== before && repeats.groups.length > 0; ) {
    before = repeats;
    if (options.dropCalls) take(dropRounds(repeats, options.keep));
    if (options.superseded) take(clearSuperseded(repeats, counter));
    take(foldCopies(repeats, counter, options.keep));
  }
  return repeats.revision;
}
