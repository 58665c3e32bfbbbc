import { pointerOf } from '../json/value.js';
import type { Context } from '../model/context.js';
import { messageOf } from '../model/edits.js';
import { mediaIn } from '../model/media.js';
import { identify } from '../model/report.js';
import type { Revision } from '../model/revision.js';
import type { ActiveRules, Check, Fault, Finding, Need, RuleContext, Severity } from '../model/rule.js';
import { groupBy } from '../util/collections.js';
import { ConversationRefusedError } from '../util/errors.js';
import { unknownCall } from './content/unknown-call.js';

/** A fault, with the check that found it. */
export interface RatedFault extends Fault {
  check: Check;
  severity: Severity;
}

function ruleContextOf(revision: Revision, options: Context, { hosts, idLimits, formats }: ActiveRules): RuleContext {
  const { transcript, pairing } = revision;
  return {
    revision,
    transcript,
    pairing,
    model: options.modelFor(transcript),
    hosts,
    idLimits,
    media: mediaIn(transcript),
    formats,
    options,
  };
}

function needsMetBy({ transcript, pairing: { exchanges, orphans }, media }: RuleContext): Record<Need, boolean> {
  return {
    calls: exchanges.length > 0,
    mispairing: orphans.length > 0 || exchanges.some(({ adjacent, duplicates }) => !adjacent || duplicates.length > 0),
    media: media.length > 0,
    tools: transcript.tools.length > 0,
  };
}

/** Every fault, in the order of the rules. `only` picks the checks to run. */
export function runRules(revision: Revision, options: Context, only?: (check: Check) => boolean): RatedFault[] {
  const active = options.rulesFor(revision.transcript.format, revision.transcript.model);
  const context = ruleContextOf(revision, options, active);
  const faults: RatedFault[] = [];
  let check: Check;
  const report = (fault: Fault): void => {
    faults.push({ check, severity: fault.warnOnly && !check.forced ? 'warning' : check.severity, ...fault });
  };
  const met = needsMetBy(context);
  for (check of only ? active.checks.filter(only) : active.checks) {
    const { rule, severity } = check;
    if (rule.needs === undefined || met[rule.needs]) rule.check?.(context, report, severity);
  }
  if (faults.length === 0) return faults;
  const confirmed = faults.find(({ confirms }) => confirms)?.confirms;
  for (const fault of faults) if (fault.check.rule === confirmed && !fault.check.forced) fault.severity = 'error';
  // An unread call may be the partner of what seems unpaired, so no other finding or fix can be trusted.
  const unread = faults.filter(isUnchecked);
  if (unread.length === 0) return withoutSymptoms(faults);
  // An entry that is reported as a whole needs no second finding for the signs in it.
  const entries = new Set(unread.flatMap(({ hidesPairs, field }) => (hidesPairs && field ? pointerOf(field) : [])));
  const depth = revision.transcript.list.length + 1;
  return unread.filter(
    ({ hidesPairs, at, field = [] }) => hidesPairs || at || !entries.has(pointerOf(field.slice(0, depth))),
  );
}

/** The faults that are errors. A check that only warns is left out, unless a recorded refusal may raise its severity. */
export function errorsOf(revision: Revision, options: Context): RatedFault[] {
  const isError = ({ severity }: { severity: Severity }): boolean => severity === 'error';
  return runRules(revision, options, revision.transcript.lastError ? undefined : isError).filter(isError);
}

/** Whether a fault means that calls or results may have gone unread. */
export const isUnchecked = ({ check, severity, hidesPairs }: RatedFault): boolean =>
  severity === 'error' && (hidesPairs === true || check.rule === unknownCall);

/** Stops work that could part a pair that it cannot see, or that would report such pairs as sound. */
export function refuseUnreadCalls(faults: readonly RatedFault[]): void {
  const unread = faults.find(isUnchecked);
  if (unread) throw new ConversationRefusedError(`${unread.check.rule.name}: ${unread.message}`);
}

/** Leaves out the faults that another fault on the same message explains, so that one cause gives one finding. */
function withoutSymptoms(faults: RatedFault[]): RatedFault[] {
  if (faults.length < 2) return faults;
  const causes = groupBy(faults, ({ at, check }) => at && check.rule.explains && messageOf(at));
  return faults.filter(({ at, check, severity }) => {
    const explains = (cause: RatedFault): boolean =>
      Boolean(cause.check.rule.explains?.includes(check.rule)) && (cause.severity === 'error' || severity !== 'error');
    return !at || !causes.get(messageOf(at))?.some(explains);
  });
}

export function findingOf(fault: RatedFault, revision: Revision, options: Context): Finding {
  const { check, severity, at, field, tool, message, fix } = fault;
  const { api } = options.rulesFor(revision.transcript.format);
  const { refusals = {} } = check.rule;
  const refusal = fault.refusal ?? (api && refusals[api]) ?? (check.targeted ? Object.values(refusals)[0] : undefined);
  return {
    rule: check.rule.name,
    severity,
    ...revision.positionOf(at, field),
    ...identify(at),
    ...(tool && { tool }),
    message,
    fixable: fix !== undefined && revision.transcript.format.write !== undefined,
    ...(refusal && { refusal }),
  };
}

/** The findings, in the order of the conversation. */
export function findingsOf(revision: Revision, options: Context, faults = runRules(revision, options)): Finding[] {
  if (faults.length === 0) return [];
  const place = ({ at }: RatedFault): number => (at ? messageOf(at).index : -1);
  return faults.toSorted((a, b) => place(a) - place(b)).map((fault) => findingOf(fault, revision, options));
}

export function fails(finding: Pick<Finding, 'severity'>, { strict }: { strict?: boolean }): boolean {
  return finding.severity === 'error' || Boolean(strict);
}
