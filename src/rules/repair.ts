import type { Context } from '../model/context.js';
import type { Edit } from '../model/edits.js';
import { isGuess, staleReasoning } from '../model/reasoning.js';
import type { Revision } from '../model/revision.js';
import { listed, unreadName } from '../model/unread.js';
import { lostFields, UNREAD_FIELD } from './fixes.js';
import { fails, type RatedFault, runRules } from './validate.js';

export interface Repaired {
  revision: Revision;
  /** What is still wrong. */
  faults: RatedFault[];
}

/** Each pass settles one rule, so repair reaches this limit only if two fixes undo each other. */
const MAX_PASSES = 64;

export function wantsRepair(fault: RatedFault, options: Context): boolean {
  return fault.fix !== undefined && (fails(fault, options) || fault.check.targeted || fault.caused === true);
}

/**
 * Applies one rule's fixes at a time and reads the result afresh, so that fixes never collide. Reasoning that any edit
 * has invalidated, here or before, is removed last.
 */
export function applyFixes(start: Revision, options: Context, wanted: (fault: RatedFault) => boolean): Repaired {
  let revision = start;
  for (let pass = 0; ; pass++) {
    const outcome = passOver(revision, options, wanted, pass === MAX_PASSES);
    if ('faults' in outcome) return outcome;
    // The caller may hold parts of the revision that it gave. Of the input, only the pairing is let go.
    if (revision !== start || start.steps.length === 0) revision.release();
    revision = outcome;
  }
}

/** Returns the next revision, or the outcome if there is none. Its faults end with it, as they take much memory. */
function passOver(
  revision: Revision,
  options: Context,
  wanted: (fault: RatedFault) => boolean,
  isLast: boolean,
): Revision | Repaired {
  const faults = runRules(revision, options);
  if (isLast) return { revision, faults };
  const check = faults.find(wanted)?.check;
  const edits = check ? faults.flatMap((fault) => (fault.check === check && wanted(fault) && fault.fix?.()) || []) : [];
  if (check && edits.length > 0) return applyFix(revision, edits, check.rule.name);
  const next = check ? revision : stripStaleReasoning(revision, options);
  return next === revision ? { revision, faults } : next;
}

/** Applies the edits of a repair, and lists with them the unread fields that they cost. */
export function applyFix(revision: Revision, edits: readonly Edit[], reason: string): Revision {
  const lost = lostFields(revision, edits);
  return revision.apply(lost.length > 0 ? edits.concat(lost) : edits, reason);
}

/** `original` is what the reasoning was signed for, if the input had been edited before it was read. */
export function stripStaleReasoning(revision: Revision, options: Context, original = revision.original): Revision {
  const { transcript } = revision;
  if (transcript === original && options.thinking !== 'strip-all') return revision;
  const model = options.modelFor(revision.transcript);
  return applyFix(
    revision,
    staleReasoning({ original, transcript }, model, options.thinking, options.soundReasoning),
    'stale-reasoning',
  );
}

const THINKING_GUESSED =
  'signed thinking was removed from an open tool loop: newer Claude models need that after an edit, and older ones may refuse it. Name the model with --model, or choose with --thinking strip|keep';

/** Returns what the user should know about the edits, beyond the list of them. */
export function warningsOf(revision: Revision, options: Context): string[] {
  if (revision.steps.length === 0) return [];
  const model = options.modelFor(revision.transcript);
  const warnings = isGuess(revision, model, options.thinking) ? [THINKING_GUESSED] : [];
  const lost = new Set<string>();
  for (const { edits } of revision.steps) {
    for (const edit of edits)
      if (edit.op === 'delete' && edit.reason === UNREAD_FIELD)
        lost.add(unreadName({ path: edit.path, value: undefined }));
  }
  if (lost.size > 0)
    warnings.push(
      `a repair emptied a message and removed it, with text in fields that convopack does not read: ${listed([...lost])}. The edits with the reason ${UNREAD_FIELD} say where`,
    );
  return warnings;
}
