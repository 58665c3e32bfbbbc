/** What the responses in some logs cost, by model, by day and by session. */

import type { ReadOptions } from '../../model/context.js';
import type { Revision } from '../../model/revision.js';
import type { Usage } from '../../model/transcript.js';
import { groupBy, sum } from '../../util/collections.js';
import { type Cost, costOf, distinct, fullerOf } from './cost.js';

/** A billed response, and the log that it is charged to. */
export interface Charge {
  usage: Usage;
  log: {
    /** The session's id, which a subagent's log may share, or else the file's name. */
    session: string;
    file?: string;
    /** The time of its last response. */
    end: number;
  };
}

export type UsageTotals = Record<'responses' | 'input' | 'output' | 'cacheRead' | 'cacheWrite', number>;

export interface Spending {
  /** US dollars, as the logs record them or else at list prices. It is `null` if no response has a known cost. */
  total: number | null;
  /** The models that have no price. Their responses are in no `cost` and not in `total`. */
  unpriced: string[];
  /** The dearest first. */
  byModel: ({ model: string } & UsageTotals & Cost)[];
  /** The earliest first. `day` is a date in the local time zone, or `null` for responses that have no time. */
  byDay: ({ day: string | null } & UsageTotals & Cost)[];
  /** The dearest first. */
  bySession: ({ session: string; file?: string } & UsageTotals & Cost)[];
}

export function chargesIn(revision: Revision): Charge[] {
  const { transcript } = revision;
  const { format, usage } = transcript;
  if (!usage) return [];
  const usages = [...distinct(usage())];
  const { file } = revision.positionOf(undefined);
  const id = format.kind === 'session' ? format.identify?.(transcript).id : undefined;
  const end = usages.reduce((latest, { time = 0 }) => Math.max(latest, new Date(time).getTime() || 0), 0);
  const log = { session: id ?? file ?? 'unknown', file, end };
  return usages.map((each) => ({ usage: each, log }));
}

/**
 * A resumed or forked session repeats the responses of the one that it came from, and so goes on for longer. Each
 * response counts once: with the figures of its fullest copy, for the log that ends first.
 */
export function addCharge(charges: Map<string, Charge>, charge: Charge): void {
  const known = charges.get(charge.usage.response) ?? charge;
  const [first, second] = charge.log.end < known.log.end ? [charge, known] : [known, charge];
  // A copy may carry the time at which it was made.
  const usage = { ...fullerOf(first.usage, second.usage), time: first.usage.time };
  charges.set(usage.response, { usage, log: first.log });
}

export function spendingOf(charges: readonly Charge[], options: Pick<ReadOptions, 'models'>): Spending {
  const totalsOf = (group: readonly Charge[]): UsageTotals & Cost => {
    const usages = group.map(({ usage }) => usage);
    return { ...usageTotalsOf(usages), ...costOf(usages, options) };
  };
  const grouped = (keyOf: (charge: Charge) => string): [string, Charge[]][] =>
    [...groupBy(charges, keyOf)].sort(([a], [b]) => (a < b ? -1 : 1));
  const dearestFirst = (a: Cost, b: Cost): number => (b.cost ?? 0) - (a.cost ?? 0);
  const { cost: total, unpriced } = totalsOf(charges);
  return {
    total,
    unpriced,
    byModel: grouped(({ usage }) => usage.model)
      .map(([model, group]) => ({ model, ...totalsOf(group) }))
      .sort(dearestFirst),
    byDay: grouped(({ usage }) => dayOf(usage)).map(([day, group]) => ({ day: day || null, ...totalsOf(group) })),
    bySession: grouped(({ log }) => log.session)
      .map(([session, group]) => ({ session, file: mainFileOf(group), ...totalsOf(group) }))
      .sort(dearestFirst),
  };
}

function usageTotalsOf(usages: readonly Usage[]): UsageTotals {
  return {
    responses: sum(usages, ({ responses = 1 }) => responses),
    input: sum(usages, ({ input }) => input),
    output: sum(usages, ({ output }) => output),
    cacheRead: sum(usages, ({ cacheRead }) => cacheRead),
    cacheWrite: sum(usages, ({ cacheWrite }) => cacheWrite),
  };
}

/** The local date, or nothing if the log gives no time. */
function dayOf({ time = Number.NaN }: Usage): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return '';
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((part) => `${part}`.padStart(2, '0')).join('-');
}

/** A session outlasts its subagents, so its own log is the one that ends last. */
function mainFileOf(charges: readonly Charge[]): string | undefined {
  return charges.reduce((last, each) => (each.log.end > last.log.end ? each : last)).log.file;
}
