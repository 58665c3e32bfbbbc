/**
 * Checks a trail by itself: each run's chain, and whether its events make sense together. The events come one at a
 * time, and all that is kept is the open intents and a few fields of each execution.
 */

import { stringify } from '../../json/text.js';
import { asArray, asObject, asString } from '../../json/value.js';
import type { Position } from '../../model/revision.js';
import type { Finding } from '../../model/rule.js';
import { TRAIL_VERSION } from '../../model/trail.js';
import { chainHash, KEY_VARIABLE, keyIdOf } from '../../policy/hash.js';
import { getOrCreate } from '../../util/collections.js';
import { findingAt, isTrailEvent, type Located, type StoredEvent } from './calls.js';

export const TRAIL_RULES = {
  'unreadable-line': 'A line is not an event of a trail.',
  'broken-chain': 'An event was changed, removed, moved or inserted.',
  'missing-run': 'Events that the file held when a run began are gone.',
  'wrong-key': 'A run is keyed, and its key was not given.',
  'unkeyed-run': 'A key was given, and a run does not use it, so anyone could have written that run.',
  'no-chain': 'A run is from before trails had a chain, so changes to it may not show.',
  'missing-end': 'A run has no last event: it is still going, it crashed, or the trail was cut.',
  'out-of-order': 'Intents or executions are not numbered in order.',
  'unanswered-intent': 'An intent has no answer.',
  'unexpected-event': 'An event is about an intent or an execution that is not open, or is of another tool.',
  'shared-write': 'A call with side effects did not have exactly one execution to itself.',
  'crossed-scope': 'An execution served a call of another scope.',
} as const;

type TrailRule = keyof typeof TRAIL_RULES;

const WARNINGS = new Set<TrailRule>(['no-chain', 'missing-end']);
/** A ruined trail has a fault on every line, and listing them all would take more memory than the check does. */
const MAX_FINDINGS_PER_RULE = 1000;
const UNKEYED =
  'A chain without a key shows accidents and careless edits only: whoever can write the file can rebuild it.';
const WHOLE_RUNS =
  'Each run has its own chain, so the removal of a whole run shows only if a later run of the proxy followed it.';

export interface TrailSummary {
  events: number;
  runs: number;
  /** Says what a check of this trail cannot show. */
  limits: string[];
}

interface ToolInScope {
  tool: unknown;
  scope: unknown;
}

interface OpenIntent extends ToolInScope {
  run: RunState;
  number: number;
  callId: string | undefined;
  at: Position;
  isWrite: boolean;
  execution?: ExecutionState;
}

interface ExecutionState extends ToolInScope {
  /** The intent that it ran for, if that has side effects. */
  write: unknown;
  ended: boolean;
}

interface RunState {
  id: string;
  /** With `unchecked`, the run has a chain under a key that was not given. */
  chain: 'none' | 'plain' | 'keyed' | 'unchecked';
  seq: number;
  hash: string;
  last: Position;
  stopped: boolean;
  intents: number;
  lastExecution: number;
  /** Holds each execution under its number, since a later call may be answered by any of them. */
  executions: ExecutionState[];
}

export class TrailVerifier {
  private readonly findings: Finding[] = [];
  private readonly counts = new Map<TrailRule, number>();
  private readonly failed = new Set<TrailRule>();
  private readonly runs = new Map<string, RunState>();
  private readonly open = new Map<string, OpenIntent>();
  /** Reads that have ended differ only by tool and scope, so one object stands for all that are alike. */
  private readonly endedReads = new Map<string, ExecutionState>();
  private events = 0;

  constructor(private readonly key: string | undefined) {}

  add({ value: event, at, text }: Located): void {
    if (!isTrailEvent(event)) {
      this.report('unreadable-line', at, 'this is not an event of a trail');
      return;
    }
    if (event.v !== TRAIL_VERSION) {
      this.report('unreadable-line', at, `this convopack reads trail version ${TRAIL_VERSION}, not ${event.v}`);
      return;
    }
    this.events++;
    const run = this.runs.get(event.run) ?? this.begin(event, at);
    run.last = at;
    if (run.stopped) {
      this.report('broken-chain', at, `run ${run.id} had ended before this event`);
      return;
    }
    this.checkChain(run, event, at, text);
    if (event.type === 'intent') this.checkIntent(run, event, at);
    else if (event.type === 'execution') this.checkExecution(run, event, at);
    else if (event.type === 'end') this.checkEnd(run, event, at);
    else if (event.type === 'answer') this.checkAnswer(run, event, at);
    else if (event.type === 'late') this.checkLate(run, event, at);
    else if (event.type === 'stop') Object.assign(run, { stopped: true, executions: [] });
  }

  finish(): TrailSummary & { findings: Finding[] } {
    for (const { run, number, at, execution, ...intent } of this.open.values()) {
      // A call that was still running when its run broke off has no answer, and nothing is wrong with the trail.
      const severity = run.stopped || execution?.ended ? 'error' : 'warning';
      const how = intent.isWrite && execution ? ', so whether it took effect is unknown' : '';
      this.report('unanswered-intent', at, `intent ${number} has no answer${how}`, intent, severity);
    }
    const runs = [...this.runs.values()];
    for (const { id, chain, stopped, last } of runs) {
      if (chain === 'none' || stopped) continue;
      this.report('missing-end', last, `the end of run ${id} is missing: it is still going, it crashed, or it was cut`);
    }
    const omitted = [...this.counts].filter(([, count]) => count > MAX_FINDINGS_PER_RULE);
    const limits = [
      ...(runs.some(({ chain }) => chain === 'plain') ? [UNKEYED] : []),
      WHOLE_RUNS,
      ...omitted.map(([rule, count]) => `Of ${count} findings of ${rule}, ${MAX_FINDINGS_PER_RULE} are listed.`),
    ];
    return { events: this.events, runs: runs.length, limits, findings: this.findings };
  }

  private begin(event: StoredEvent, at: Position): RunState {
    const chain = this.chainOf(event);
    const id = event.run;
    if (chain === 'unchecked') {
      this.report('wrong-key', at, `run ${id} is keyed, and its chain could not be checked: ${keyAdvice(this.key)}`);
    } else if (chain !== 'keyed' && this.key !== undefined) {
      this.report('unkeyed-run', at, `run ${id} is not keyed, though a key was given: anyone could have written it`);
    } else if (chain === 'none') {
      this.report('no-chain', at, `run ${id} is from an older convopack and has no chain, so edits may not show`);
    }
    const { run: earlier, seq } = asObject(event.follows);
    if (typeof earlier === 'string' && !((this.runs.get(earlier)?.seq ?? 0) >= Number(seq))) {
      this.report(
        'missing-run',
        at,
        `run ${id} began after event ${Number(seq)} of run ${earlier}, which is not before it`,
      );
    }
    const run: RunState = {
      id,
      chain,
      seq: 0,
      hash: '',
      last: at,
      stopped: false,
      intents: 0,
      lastExecution: 0,
      executions: [],
    };
    this.runs.set(id, run);
    return run;
  }

  private chainOf(first: StoredEvent): RunState['chain'] {
    const { key } = this;
    if (first.type !== 'start') return isChained(first) ? (key === undefined ? 'plain' : 'keyed') : 'none';
    if (first.keyId === undefined) return 'plain';
    return key !== undefined && first.keyId === keyIdOf(key) ? 'keyed' : 'unchecked';
  }

  /** After a break, the check carries on from the event's own number and hash, so that one edit is one or two findings. */
  private checkChain(run: RunState, event: StoredEvent, at: Position, text: string | undefined): void {
    const { seq, hash } = event;
    const broken = (message: string): void => this.report('broken-chain', at, message);
    if (run.chain === 'none') {
      if (isChained(event)) broken(`this event has a chain, and the earlier ones of run ${run.id} have none`);
      return;
    }
    if (typeof seq !== 'number' || typeof hash !== 'string') {
      broken('this event has no place in the chain');
      return;
    }
    if (seq !== run.seq + 1) {
      broken(`event ${run.seq + 1} of run ${run.id} is due here, and this is event ${seq}`);
    } else if (run.chain !== 'unchecked') {
      const expected = chainHash(
        run.hash,
        withoutHash(event, hash, text),
        run.chain === 'keyed' ? this.key : undefined,
      );
      if (hash !== expected) broken(`event ${seq} of run ${run.id} does not match its hash`);
    }
    run.seq = seq;
    run.hash = hash;
  }

  private checkIntent(run: RunState, event: StoredEvent, at: Position): void {
    const { tool, scope } = event;
    const number = numberOf(event.intent);
    if (number !== run.intents + 1) this.report('out-of-order', at, `intent ${number} follows intent ${run.intents}`);
    run.intents = number;
    const intent = { run, number, tool, scope, callId: asString(event.callId), at, isWrite: event.readOnly !== true };
    this.open.set(`${run.id} ${number}`, intent);
  }

  private checkExecution(run: RunState, event: StoredEvent, at: Position): void {
    const number = numberOf(event.execution);
    const served = asArray(event.intents);
    const execution: ExecutionState = { tool: event.tool, scope: event.scope, write: undefined, ended: false };
    if (number !== run.lastExecution + 1) {
      this.report('out-of-order', at, `execution ${number} follows execution ${run.lastExecution}`);
    }
    run.lastExecution = number;
    run.executions[number] = execution;
    if (served.length === 0) this.report('unexpected-event', at, `execution ${number} ran for no intent`);
    for (const each of served) {
      const intent = this.openIntent(run, each, event, at);
      if (!intent) continue;
      if (intent.isWrite && (served.length > 1 || intent.execution)) {
        const how = intent.execution ? 'ran twice' : `shared execution ${number}`;
        this.report('shared-write', at, `intent ${intent.number} has side effects, and ${how}`, intent);
      }
      if (intent.isWrite) execution.write = intent.number;
      intent.execution = execution;
    }
  }

  private checkEnd(run: RunState, event: StoredEvent, at: Position): void {
    const number = numberOf(event.execution);
    const execution = run.executions[number];
    if (!execution || execution.ended) {
      this.report('unexpected-event', at, `execution ${number} ends, but was not running`);
      return;
    }
    execution.ended = true;
    if (execution.write !== undefined) return;
    run.executions[number] = getOrCreate(
      this.endedReads,
      stringify([execution.tool, execution.scope]),
      () => execution,
    );
  }

  private checkAnswer(run: RunState, event: StoredEvent, at: Position): void {
    const intent = this.openIntent(run, event.intent, event, at);
    if (!intent) return;
    this.open.delete(`${run.id} ${intent.number}`);
    const wasTurnedAway = event.outcome === 'refused' || event.outcome === 'aborted';
    if (wasTurnedAway && event.execution === undefined && !intent.execution) return;
    const execution = run.executions[numberOf(event.execution)];
    const answered = `intent ${intent.number} is answered by execution ${numberOf(event.execution)}`;
    const hasResult = event.outcome === 'ok' || event.outcome === 'error';
    if (!execution) {
      this.report('unexpected-event', at, `intent ${intent.number} is answered by nothing that ran`, intent);
      return;
    }
    if (execution.tool !== intent.tool) this.report('unexpected-event', at, `${answered}, of another tool`, intent);
    else if (hasResult && !execution.ended)
      this.report('unexpected-event', at, `${answered}, which has not ended`, intent);
    if (execution.scope !== intent.scope) this.report('crossed-scope', at, `${answered}, of another scope`, intent);
    const isOwn = execution.write === intent.number && event.why === 'executed';
    if ((intent.isWrite || execution.write !== undefined) && !isOwn) {
      this.report('shared-write', at, `${answered}, which is not its own, and one of them has side effects`, intent);
    }
  }

  private checkLate(run: RunState, event: StoredEvent, at: Position): void {
    const execution = run.executions[numberOf(event.execution)];
    if (execution?.ended && execution.write === event.intent) return;
    this.report(
      'unexpected-event',
      at,
      `intent ${numberOf(event.intent)} has a late answer, but is no write that was left`,
    );
  }

  /** Returns the intent that an event names, having checked that the two agree. */
  private openIntent(run: RunState, number: unknown, event: StoredEvent, at: Position): OpenIntent | undefined {
    const intent = this.open.get(`${run.id} ${numberOf(number)}`);
    const subject = `this ${event.type} is for intent ${numberOf(number)}`;
    if (!intent) this.report('unexpected-event', at, `${subject}, which was never made or has its answer already`);
    else if (intent.tool !== event.tool) this.report('unexpected-event', at, `${subject}, of another tool`, intent);
    else if (intent.scope !== event.scope) this.report('crossed-scope', at, `${subject}, of another scope`, intent);
    return intent;
  }

  private report(
    rule: TrailRule,
    at: Position,
    message: string,
    about?: Pick<OpenIntent, 'tool' | 'callId'>,
    severity: Finding['severity'] = WARNINGS.has(rule) ? 'warning' : 'error',
  ): void {
    const count = (this.counts.get(rule) ?? 0) + 1;
    this.counts.set(rule, count);
    // An error is kept even past the limit if it is the rule's first, since warnings alone would pass.
    if (count > MAX_FINDINGS_PER_RULE && (severity === 'warning' || this.failed.has(rule))) return;
    if (severity === 'error') this.failed.add(rule);
    this.findings.push(findingAt(at, { rule, severity, callId: about?.callId, tool: asString(about?.tool), message }));
  }
}

/** Says why the key that was given, if any, does not open a keyed run. */
export const keyAdvice = (key: string | undefined): string =>
  key === undefined ? `set ${KEY_VARIABLE} to its key` : 'its key is not the one that was given';

export const isChained = (event: StoredEvent): boolean => event.seq !== undefined || event.hash !== undefined;

const numberOf = (value: unknown): number => (typeof value === 'number' ? value : Number.NaN);

/** Returns the JSON that was hashed. It is cut from the line where there is one, so that every byte counts. */
function withoutHash(event: StoredEvent, hash: string, text: string | undefined): string {
  if (text === undefined) return stringify({ ...event, hash: undefined });
  const ending = `,"hash":"${hash}"}`;
  return text.endsWith(ending) ? `${text.slice(0, -ending.length)}}` : text;
}
