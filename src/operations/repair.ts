/** Repairs a conversation so that whoever reads the output next, and detects its format afresh, finds it sound. */

import { formatOf } from '../detect/detect.js';
import type { Context } from '../model/context.js';
import { refuseReadOnly } from '../model/format.js';
import type { Revision } from '../model/revision.js';
import { unclearFormat } from '../rules/file.js';
import { applyFixes, type Repaired, wantsRepair } from '../rules/repair.js';
import { fails, type RatedFault, runRules } from '../rules/validate.js';
import { UnclearInput } from '../util/errors.js';

export function repair(
  start: Revision,
  options: Context,
  wanted: (fault: RatedFault) => boolean = (fault) => wantsRepair(fault, options),
): Repaired {
  refuseReadOnly(start.transcript);
  const repaired = applyFixes(start, options, wanted);
  const { revision, faults } = repaired;
  const { format } = revision.transcript;
  if (revision.steps.length === 0 || format.kind === 'session') return repaired;
  // Edits can remove all that marked a format or its dialect, and other rules then apply to the output.
  const detected = asDetected(revision, options);
  if (detected === revision) return repaired;
  if (detected?.transcript.format.name === format.name) return applyFixes(detected, options, wanted);
  const found = detected ? runRules(detected, options) : [];
  if (!detected || found.some((fault) => fails(fault, options)))
    return { revision, faults: faults.concat(checkStillDetectable(repaired, options, detected)) };
  // The output is valid as the other format too. What a second run would mend there, for a target, is mended now.
  const isDue = (fault: RatedFault): boolean => wanted(fault) && wantsRepair(fault, options);
  return found.some((fault) => fault.fix && isDue(fault)) ? applyFixes(detected, options, isDue) : repaired;
}

/** The revision as the next reader will take it, or `undefined` if detection will refuse it. */
export function asDetected(revision: Revision, options: Context): Revision | undefined {
  try {
    return revision.readAs(formatOf(revision.transcript, options.from, options.target), options.as);
  } catch (error) {
    if (error instanceof UnclearInput) return undefined;
    throw error;
  }
}

/** Returns a fault if a sound history would fail validation as the format that it now seems to be in. */
export function checkStillDetectable(
  { revision, faults }: Repaired,
  options: Context,
  detected = asDetected(revision, options),
  counts: (fault: RatedFault) => boolean = () => true,
): RatedFault[] {
  if (detected === revision || faults.some((fault) => fails(fault, options))) return [];
  const { format } = revision.transcript;
  const failure = detected && runRules(detected, options).find((fault) => fails(fault, options) && counts(fault));
  if (detected && !failure) return [];
  const unclear = options.rulesFor(format).checks.find(({ rule }) => rule === unclearFormat);
  // The user may have turned `unclear-format` down. The output still fails the other format's rule, so that is named.
  const check = unclear && (fails(unclear, options) || !failure) ? unclear : failure?.check;
  const message = `the output does not show its format, and is only valid with --from ${format.name}`;
  return check ? [{ check, severity: check.severity, message }] : [];
}
