/** Counts what a trail records, by tool and by principal. */

import { asString } from '../../json/value.js';
import type { Position } from '../../model/revision.js';
import { getOrCreate, increase, sum } from '../../util/collections.js';
import { CallReader, type EventSelector, type StoredEvent, type TrailCall, timeOf } from './calls.js';

const MOST_REPEATED = 10;

export interface CallCounts {
  calls: number;
  /** How often a tool or a batch function ran. A batch counts for its first call. */
  executions: number;
  /** The calls that were served by another call's execution. */
  saved: number;
  errors: number;
  refused: number;
  /** The writes that may or may not have taken effect. */
  unknown: number;
  /** The time from intent to answer in milliseconds, for the calls that got a result. */
  latency?: { median: number; p95: number; max: number };
}

/** Calls with the same tool, scope, principal and arguments. The position and the id are those of the first. */
interface RepeatedCall extends Position {
  tool: string;
  args: string;
  principal?: string;
  callId?: string;
  calls: number;
  executions: number;
}

export interface TrailStats extends CallCounts {
  kind: 'trail';
  runs: number;
  loops: number;
  /** The reads of resources and prompts. */
  reads: number;
  byTool: (CallCounts & { tool: string })[];
  /** The calls with no principal come under `null`. */
  byPrincipal: (CallCounts & { principal: string | null })[];
  mostRepeated: RepeatedCall[];
}

class Tally {
  private readonly counts = { calls: 0, executions: 0, saved: 0, errors: 0, refused: 0, unknown: 0 };
  /** Holds how many calls took each whole number of milliseconds. */
  private readonly latencies = new Map<number, number>();

  add({ intent, answer, execution, started }: TrailCall, ms: number): void {
    const { counts } = this;
    const outcome = answer ? answer.outcome : intent.readOnly !== true && started > 0 && 'unknown';
    const hasResult = outcome === 'ok' || outcome === 'error';
    counts.calls++;
    counts.executions += started;
    counts.saved += Number(hasResult && execution !== undefined && started === 0);
    counts.errors += Number(outcome === 'error');
    counts.refused += Number(outcome === 'refused');
    counts.unknown += Number(outcome === 'unknown');
    if (hasResult && ms >= 0) increase(this.latencies, ms);
  }

  summary(): CallCounts {
    const sorted = [...this.latencies].sort(([a], [b]) => a - b);
    const total = sum(sorted, ([, count]) => count);
    const percentile = (share: number): number => {
      let passed = 0;
      for (const [ms, count] of sorted) {
        passed += count;
        if (passed >= share * total) return ms;
      }
      return 0;
    };
    const latency = { median: percentile(0.5), p95: percentile(0.95), max: percentile(1) };
    return { ...this.counts, ...(total > 0 && { latency }) };
  }
}

export class TrailCounter {
  private readonly reader = new CallReader();
  private readonly total = new Tally();
  private readonly byTool = new Map<string, Tally>();
  private readonly byPrincipal = new Map<string | null, Tally>();
  private readonly repeats = new Map<string, RepeatedCall>();
  private readonly runs = new Set<string>();
  private loops = 0;
  private reads = 0;

  constructor(private readonly selector: EventSelector) {}

  add(event: StoredEvent, at: Position): void {
    const call = this.reader.add(event, at);
    if (!this.selector.takes(event, call)) return;
    this.runs.add(event.run);
    if (call?.answer) this.count(call);
    if (event.type === 'loop') this.loops++;
    if (event.type === 'read') this.reads++;
  }

  finish(): TrailStats {
    for (const call of this.reader.unanswered()) if (this.selector.passes(call.intent)) this.count(call);
    const busiestFirst = <Row extends { calls: number }>(rows: Row[]): Row[] => rows.sort((a, b) => b.calls - a.calls);
    return {
      kind: 'trail',
      runs: this.runs.size,
      ...this.total.summary(),
      loops: this.loops,
      reads: this.reads,
      byTool: busiestFirst(Array.from(this.byTool, ([tool, tally]) => ({ tool, ...tally.summary() }))),
      byPrincipal: busiestFirst(
        Array.from(this.byPrincipal, ([principal, tally]) => ({ principal, ...tally.summary() })),
      ),
      mostRepeated: busiestFirst([...this.repeats.values()].filter(({ calls }) => calls > 1)).slice(0, MOST_REPEATED),
    };
  }

  private count(call: TrailCall): void {
    const { intent, answer, at, started } = call;
    const [tool = '', args, principal, callId, scope] = ['tool', 'args', 'principal', 'callId', 'scope'].map((field) =>
      asString(intent[field]),
    );
    const ms = timeOf(answer) - timeOf(intent);
    this.total.add(call, ms);
    getOrCreate(this.byTool, tool, () => new Tally()).add(call, ms);
    getOrCreate(this.byPrincipal, principal ?? null, () => new Tally()).add(call, ms);
    if (args === undefined) return;
    const first = () => ({ tool, args, principal, callId, calls: 0, executions: 0, ...at });
    const repeat = getOrCreate(this.repeats, JSON.stringify([tool, args, scope, principal]), first);
    repeat.calls++;
    repeat.executions += started;
  }
}
