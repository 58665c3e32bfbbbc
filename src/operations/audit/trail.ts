/** Reads a trail as the evidence of an audit. */

import { asArray, asString, isPresent } from '../../json/value.js';
import type { Finding } from '../../model/rule.js';
import { keyed, keyIdOf } from '../../policy/hash.js';
import { groupBy } from '../../util/collections.js';
import { ConvopackError } from '../../util/errors.js';
import {
  CallReader,
  findingAt,
  isNarrowed,
  isTrailEvent,
  type Located,
  nothingSelected,
  type StoredEvent,
  selectorOf,
  type TrailCall,
  type TrailFilter,
} from '../trail/calls.js';
import { isChained, keyAdvice, TrailVerifier } from '../trail/verify.js';
import type { RecordedCall, RecordedResult } from './recorded.js';

const OUTCOMES = ['ok', 'error', 'aborted', 'refused', 'unknown'] as const;

type LocatedEvent = Located & { value: StoredEvent };

/** With a key, all the hashes that come back are keyed, those of unkeyed runs too, so that they compare alike. */
export function readTrail(
  records: readonly Located[],
  filter: TrailFilter,
  key: string | undefined,
): { calls: RecordedCall[]; faults: Finding[] } {
  const events = records.filter((record): record is LocatedEvent => isTrailEvent(record.value));
  const reader = new CallReader();
  const calls = events.flatMap(({ value, at }) => {
    const call = reader.add(value, at);
    return call && value.type === 'intent' ? call : [];
  });
  const runs = groupBy(events, ({ value }) => value.run);
  if (filter.run !== undefined && !runs.has(filter.run)) throw nothingSelected(filter);
  const isSelected = selectorOf(filter, key);
  const keyedRuns = new Set(
    [...runs].filter(([id, run]) => isKeyed(run, key, (filter.run ?? id) === id)).map(([id]) => id),
  );
  const recorded = calls.map((call) => {
    const { intent } = call;
    const excluded = (filter.run ?? intent.run) !== intent.run ? 'run' : isSelected(intent) ? undefined : 'owner';
    const hashOf = (hash: unknown) => keyed(asString(hash), keyedRuns.has(intent.run) ? undefined : key);
    return { ...recordedCallOf(call, hashOf, key), excluded } satisfies RecordedCall;
  });
  if (isNarrowed(filter) && recorded.every(({ excluded }) => excluded)) throw nothingSelected(filter);
  const checked = events.filter(({ value }) => (filter.run ?? value.run) === value.run);
  return { calls: recorded, faults: chainFaultsIn(checked, key, filter.run !== undefined) };
}

/** Without its key, every hash of a keyed run would look like a changed call, so a run that is `needed` is refused. */
function isKeyed(run: readonly LocatedEvent[], key: string | undefined, needed: boolean): boolean {
  const start = run.find(({ value }) => value.type === 'start')?.value;
  if (!start) return key !== undefined && run.some(({ value }) => isChained(value));
  if (start.keyId === undefined) return false;
  if (!needed || (key !== undefined && start.keyId === keyIdOf(key))) return true;
  throw new ConvopackError(`run ${start.run} of the trail is keyed: ${keyAdvice(key)}`);
}

/** A trail may still be growing, so only what shows an edit is reported here. */
function chainFaultsIn(events: readonly LocatedEvent[], key: string | undefined, isOneRun: boolean): Finding[] {
  const faults: Finding[] = [];
  const excerpts = new Set<string>();
  for (const [id, run] of groupBy(events, ({ value }) => value.run)) {
    // A run that was filtered by scope has lost its start and its chain, and is still of use as evidence.
    const [first] = run;
    if (!first?.value.scope || !isChained(first.value) || run.some(({ value }) => value.scope !== first.value.scope))
      continue;
    excerpts.add(id);
    const message = `run ${id} is only an excerpt, so its chain cannot be checked: give the whole trail, and a scope`;
    faults.push(findingAt(first.at, { rule: 'broken-chain', severity: 'warning', message }));
  }
  const verifier = new TrailVerifier(key);
  for (const event of events) if (!excerpts.has(event.value.run)) verifier.add(event);
  for (const finding of verifier.finish().findings) {
    if (finding.rule === 'broken-chain') faults.push(finding);
    else if (finding.rule === 'unkeyed-run' || (finding.rule === 'missing-run' && !isOneRun)) {
      faults.push({ ...finding, severity: 'warning' });
    }
  }
  return faults;
}

type HashOf = (hash: unknown) => string | undefined;

function recordedCallOf(
  { intent, at, answer, late, execution }: TrailCall,
  hashOf: HashOf,
  key?: string,
): RecordedCall {
  const [scope, principal] = [hashOf(intent.scope), asString(intent.principal)];
  const isShared = answer?.why === 'fresh' || answer?.why === 'in-flight';
  const unanswered: RecordedResult = { outcome: intent.readOnly === true ? undefined : 'unknown', hashes: [], key };
  return {
    tool: asString(intent.tool) ?? '',
    loggedId: asString(intent.callId),
    args: hashOf(intent.args),
    result: hashOf(answer?.result),
    at,
    execution: execution === undefined ? 'none' : isShared ? 'shared' : 'own',
    ...(answer ? recordedResultOf(answer, hashOf, key) : unanswered),
    reason: asString(answer?.reason),
    late: late && recordedResultOf(late, hashOf, key),
    owner: intent.scopeStated === true || principal === undefined ? scope : `principal ${principal}`,
    ownerStated: intent.scopeStated === true || principal !== undefined,
  };
}

function recordedResultOf(answer: StoredEvent, hashOf: HashOf, key?: string): RecordedResult {
  const hashesOf = (hashes: readonly unknown[]): string[] => hashes.flatMap((hash) => hashOf(hash) ?? []);
  const listsAttachments = isPresent(answer.attachments) || !isPresent(answer.media);
  return {
    outcome: OUTCOMES.find((outcome) => outcome === answer.outcome),
    hashes: hashesOf([answer.result, answer.structured]),
    attachments: listsAttachments && answer.reshaped !== true ? hashesOf(asArray(answer.attachments)) : undefined,
    media: hashOf(answer.media),
    isError: answer.isError === true || undefined,
    reshaped: answer.reshaped === true,
    key,
  };
}
