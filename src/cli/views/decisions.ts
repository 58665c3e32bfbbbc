import type { Packed } from '../../operations/pack/pack.js';
import { figure, placeOf, safe } from '../terminal.js';
import { table } from './fit.js';

/** What `pack --explain` prints for one conversation. On a terminal the tools come last, where a long list can run on. */
export function describeDecisions({ revision, tokens, budget, explain }: Packed, onTerminal = false): string[] {
  const rows = explain().map(({ line, path, kind, tools, tokens, kept, reason }) => {
    const place = (onTerminal && revision.transcript.format.kind === 'session' ? '' : safe(path)) || `line ${line}`;
    const unit = [kind, safe([...new Set(tools)].join(', '))].filter(Boolean).join(' ');
    const decision = [figure(tokens), kept ? 'kept' : 'dropped', reason];
    return onTerminal ? [place, ...decision, unit] : [place, unit, ...decision];
  });
  const heading = `${placeOf(revision.positionOf(undefined))}: ${figure(tokens)} of ${figure(budget)} tokens`;
  return [heading, ...table(rows, onTerminal ? 'lrlll' : 'llrll').map((row) => `  ${row}`)];
}
