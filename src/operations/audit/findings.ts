/** What an audit can find. */

import type { Position } from '../../model/revision.js';
import type { Finding, Severity } from '../../model/rule.js';
import { findingAt } from '../trail/calls.js';
import type { KnownCall } from './match.js';

export const AUDIT_RULES = {
  'unlogged-call': 'A call ran, but is not in the log.',
  'unlogged-result': 'A call gave a result, but the log does not hold it.',
  'unbacked-call': 'The log holds a call that its earlier copy does not.',
  'unbacked-result': 'The log holds a result with no execution behind it.',
  'ran-twice': 'A call that the log holds once ran more than once.',
  'changed-arguments': 'A call in the log has other arguments, or another tool, than the one that ran.',
  'changed-result': 'A result in the log differs from what the tool returned.',
  'changed-id': 'A call in the log has another id than the one that ran.',
  'foreign-call': 'A conversation holds a call that was made in another scope, or in another conversation.',
  'unknown-outcome': 'The log says how a write ended, though nobody knows.',
} as const;

export interface AuditSummary {
  /** The calls of the log that were looked for in the evidence. */
  calls: number;
  /** Calls that the evidence could not hold: those that a provider ran, and those of tools it does not cover. */
  uncovered: number;
  /** Results that have an execution behind them, but nothing to be compared with. */
  unverified: number;
}

export class Findings {
  readonly list: Finding[] = [];
  readonly summary: AuditSummary = { calls: 0, uncovered: 0, unverified: 0 };

  /** Adds a finding. Its message is the call's name and then `what`, as in "read call t1 ran twice". */
  add(rule: keyof typeof AUDIT_RULES, call: KnownCall, at: Position, what: string, severity: Severity = 'error'): void {
    const { tool, loggedId: callId } = call;
    const message = [tool, 'call', callId, what].filter(Boolean).join(' ');
    this.list.push(findingAt(at, { rule, severity, callId, tool, message }));
  }
}
