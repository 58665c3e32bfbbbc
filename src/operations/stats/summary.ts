/** A tally as users see it: what `stats --format json` prints, and what the library returns. */

import type { ReadOptions } from '../../model/context.js';
import type { Role } from '../../model/transcript.js';
import { sum } from '../../util/collections.js';
import type { LoopRecord } from '../collapse/savings.js';
import { type Spending, spendingOf, type UsageTotals } from './spending.js';
import type { LargeResult, Tally, TokenKind, ToolTally } from './tally.js';

export interface Stats {
  conversations: number;
  messages: number;
  tokens: number;
  toolCalls: number;
  toolResults: number;
  /** What subagents that wrote into the same file did besides. Their client does not send it, so no other figure has it. */
  ofSubagents?: Record<'toolCalls' | 'toolResults', number>;
  /** False only where the model's own tokenizer and a published formula gave the count. */
  estimated: boolean;
  /** Tool definitions, and the few tokens that prime the reply, have no role. */
  byRole: Record<Role, number>;
  byKind: Record<TokenKind, number>;
  /** One row for each tool, the costliest first. `tokens` covers arguments and results. */
  byTool: (ToolTally & { name: string; errorRate: number })[];
  largestResults: LargeResult[];
  /** How many results `collapse` would turn into notes, and the tokens that this would save. */
  collapsible: { results: number; saved: number };
  /** The loops of repeated calls. `saved` is the part of `collapsible.saved` that lies in them. */
  loops: { count: number; saved: number; largest: LoopRecord[] };
  faults: { errors: number; warnings: number; byRule: Record<string, number> };
  /** The fields and blocks whose text convopack does not understand. It is counted under the kind `other`. */
  unread?: string[];
  /** Tokens per conversation. */
  sizes: Record<'min' | 'p50' | 'p90' | 'p99' | 'max', number>;
  /** How many conversations exceed the budget, if one was given. */
  overBudget?: number;
  /** The size of the largest conversation at even steps through it. */
  growth: number[];
  /** What the log records as billed, by model. */
  usage?: ModelUsage[];
  /** What that usage cost. */
  cost?: Spending;
  /** Over the conversations whose log records the size of the context: those sizes, and our counts. */
  loggedContext?: Record<'conversations' | 'logged' | 'counted', number>;
}

export type ModelUsage = UsageTotals & { model: string };

const GROWTH_POINTS = 48;

export function summarize(tally: Tally, { budget, models }: { budget?: number } & Pick<ReadOptions, 'models'>): Stats {
  const { errors, warnings, ...counts } = tally.counts;
  const sizes = [...tally.sizes].sort(([a], [b]) => a - b);
  const percentile = (share: number): number => {
    let rank = Math.max(1, Math.ceil(share * counts.conversations));
    for (const [size, count] of sizes) {
      rank -= count;
      if (rank <= 0) return size;
    }
    return 0;
  };
  const cost = tally.charges.size > 0 ? spendingOf([...tally.charges.values()], { models }) : undefined;
  return {
    ...counts,
    ...(tally.ofSubagents.toolCalls + tally.ofSubagents.toolResults > 0 && { ofSubagents: tally.ofSubagents }),
    estimated: tally.estimated,
    byRole: tally.byRole,
    byKind: tally.byKind,
    byTool: [...tally.byTool]
      .map(([name, row]) => ({ name, ...row, errorRate: row.results && row.errors / row.results }))
      .sort((a, b) => b.tokens - a.tokens),
    largestResults: tally.largestResults,
    collapsible: tally.collapsible,
    loops: { ...tally.loops, largest: tally.largestLoops },
    faults: { errors, warnings, byRule: Object.fromEntries([...tally.byRule].sort(([, a], [, b]) => b - a)) },
    ...(tally.unread.size > 0 && { unread: [...tally.unread].sort() }),
    sizes: {
      min: percentile(0),
      p50: percentile(0.5),
      p90: percentile(0.9),
      p99: percentile(0.99),
      max: percentile(1),
    },
    ...(budget !== undefined && { overBudget: sum(sizes, ([size, count]) => (size > budget ? count : 0)) }),
    growth: sample(tally.growth, GROWTH_POINTS),
    ...(cost && { usage: usageByModel(cost), cost }),
    ...(tally.loggedContext.conversations > 0 && { loggedContext: tally.loggedContext }),
  };
}

function sample(values: number[], points: number): number[] {
  if (values.length <= points) return values;
  return Array.from(
    { length: points },
    (_, point) => values[Math.round((point * (values.length - 1)) / (points - 1))] ?? 0,
  );
}

function usageByModel({ byModel }: Spending): ModelUsage[] {
  return byModel.map(({ cost, unpriced, ...usage }) => usage).sort((a, b) => b.responses - a.responses);
}
