/** Compares a log with what really ran. */

import type { Context } from '../../model/context.js';
import type { Policy } from '../../model/policy.js';
import type { EditRecord } from '../../model/report.js';
import type { Revision } from '../../model/revision.js';
import type { Finding } from '../../model/rule.js';
import { trailKeyOf } from '../../policy/hash.js';
import { compilePolicy } from '../../policy/policy.js';
import { type CouldFold, sameCalls } from '../../policy/references.js';
import { findingsOf, isUnchecked, runRules } from '../../rules/validate.js';
import { ConvopackError } from '../../util/errors.js';
import { isNarrowed, isTrailEvent, type Located, type TrailFilter } from '../trail/calls.js';
import { auditAgainstCopy, auditDemoted } from './against-copy.js';
import { auditAgainstRecord } from './against-record.js';
import { type AuditSummary, Findings } from './findings.js';
import { covered, loggedCallsIn } from './log.js';
import type { RecordedCall } from './recorded.js';
import { Renames, ReportedEdits } from './report.js';
import { callsInSpans } from './spans.js';
import { readTrail } from './trail.js';

export type Evidence =
  | { kind: 'trail' | 'spans'; calls: RecordedCall[]; faults?: Finding[]; key?: string }
  | { kind: 'copy'; revisions: Revision[] };

export interface AuditSettings extends TrailFilter {
  /** The tools that a trail or spans cover, by name or glob. By default, all. */
  covers?: string | readonly string[];
  /** The policy under which the history was collapsed, if it ignores some arguments. */
  policy?: Policy;
  /** The key of a keyed trail. By default it is the environment variable `CONVOPACK_TRAIL_KEY`. */
  trailKey?: string;
}

export interface Audited extends AuditSummary {
  against: 'trail' | 'spans' | 'copy';
  findings: Finding[];
}

/** Returns what these records say ran, or `undefined` if they are neither a trail nor tool spans. A trail may be empty. */
export function executionsIn(records: readonly Located[], settings: AuditSettings): Evidence | undefined {
  if (records.length === 0 || records.some(({ value }) => isTrailEvent(value))) {
    const key = trailKeyOf(settings.trailKey);
    return { kind: 'trail', key, ...readTrail(records, settings, key) };
  }
  if (isNarrowed(settings)) throw new ConvopackError('--run, --scope and --principal need a trail as the evidence');
  const calls = callsInSpans(records);
  return calls.length > 0 ? { kind: 'spans', calls } : undefined;
}

export function audit(
  log: readonly Revision[],
  evidence: Evidence,
  edits: readonly EditRecord[],
  options: Context & AuditSettings,
): Audited {
  const { covers, policy } = options;
  const findings = new Findings();
  // A call that was not read cannot be compared, and silence about it would vouch for it.
  for (const revision of evidence.kind === 'copy' ? [...log, ...evidence.revisions] : log)
    findings.list.push(...findingsOf(revision, options, runRules(revision, options).filter(isUnchecked)));
  const renames = new Renames(edits);
  const reading = { renames, couldFold: foldsKnownFrom(edits, policy) };
  if (evidence.kind === 'copy') {
    const copy = loggedCallsIn(evidence.revisions, reading);
    auditAgainstCopy(loggedCallsIn(log, reading), copy, new ReportedEdits(edits, renames, copy), findings);
    auditDemoted(log, evidence.revisions, findings);
  } else {
    const logged = loggedCallsIn(log, { ...reading, key: evidence.key });
    const record = evidence.calls.map((call) => ({ ...call, id: renames.rootOf(call.loggedId) }));
    for (const fault of evidence.faults ?? []) findings.list.push(fault);
    auditAgainstRecord(covered(logged, record, covers), record, new ReportedEdits(edits, renames), findings);
    findings.summary.uncovered = logged.filter(({ call }) => call).length - findings.summary.calls;
  }
  return { against: evidence.kind, ...findings.summary, findings: findings.list };
}

/** The report's word is enough for a fold that it lists, since the policy that it was made under may not be at hand. */
function foldsKnownFrom(edits: readonly EditRecord[], policy: Policy = {}): CouldFold {
  const areSame = sameCalls(compilePolicy(policy));
  const listed = new Set(edits.flatMap(({ callId, standsFor }) => (standsFor ? `${callId} ${standsFor.callId}` : [])));
  return (from, to) => areSame(from, to) || (from.name === to.name && listed.has(`${from.id} ${to.id}`));
}
