/** Running totals over conversations. They are plain data, so tallies from several threads can be added up. */

import type { Position } from '../../model/revision.js';
import type { Finding } from '../../model/rule.js';
import type { Role } from '../../model/transcript.js';
import { getOrCreate, increase, sum } from '../../util/collections.js';
import type { LoopRecord, Savings } from '../collapse/savings.js';
import { addCharge, type Charge } from './spending.js';

export type TokenKind =
  'text' | 'arguments' | 'results' | 'reasoning' | 'media' | 'other' | 'toolDefinitions' | 'framing';

export interface ToolTally {
  calls: number;
  results: number;
  errors: number;
  tokens: number;
}

export interface LargeResult extends Position {
  tool: string;
  callId?: string;
  tokens: number;
}

export interface Tally {
  counts: Record<'conversations' | 'messages' | 'tokens' | 'toolCalls' | 'toolResults' | 'errors' | 'warnings', number>;
  ofSubagents: Record<'toolCalls' | 'toolResults', number>;
  estimated: boolean;
  byRole: Record<Role, number>;
  byKind: Record<TokenKind, number>;
  byTool: Map<string, ToolTally>;
  byRule: Map<string, number>;
  /** The names of the fields and blocks whose text no adapter read. */
  unread: Set<string>;
  /** How many conversations have each size. */
  sizes: Map<number, number>;
  largestResults: LargeResult[];
  collapsible: Record<'results' | 'saved', number>;
  loops: Record<'count' | 'saved', number>;
  largestLoops: LoopRecord[];
  /** The size after each message, for the largest conversation. */
  growth: number[];
  /** The billed usage by response id, because a resumed session repeats the responses of the one it came from. */
  charges: Map<string, Charge>;
  /** Over the conversations whose log records the size of the context: those sizes, and our counts. */
  loggedContext: Record<'conversations' | 'logged' | 'counted', number>;
}

export const LARGEST = 5;

export function emptyTally(): Tally {
  return {
    counts: { conversations: 0, messages: 0, tokens: 0, toolCalls: 0, toolResults: 0, errors: 0, warnings: 0 },
    ofSubagents: { toolCalls: 0, toolResults: 0 },
    estimated: false,
    byRole: { system: 0, user: 0, assistant: 0, tool: 0, other: 0 },
    byKind: { text: 0, arguments: 0, results: 0, reasoning: 0, media: 0, other: 0, toolDefinitions: 0, framing: 0 },
    byTool: new Map(),
    byRule: new Map(),
    unread: new Set(),
    sizes: new Map(),
    largestResults: [],
    collapsible: { results: 0, saved: 0 },
    loops: { count: 0, saved: 0 },
    largestLoops: [],
    growth: [],
    charges: new Map(),
    loggedContext: { conversations: 0, logged: 0, counted: 0 },
  };
}

export function countFindings(tally: Tally, findings: Iterable<Pick<Finding, 'rule' | 'severity'>>): void {
  for (const { rule, severity } of findings) {
    tally.counts[severity === 'error' ? 'errors' : 'warnings']++;
    increase(tally.byRule, rule);
  }
}

export function countSavings(tally: Tally, savings: Savings): void {
  const { loops } = savings;
  addFields(tally.collapsible, savings);
  addFields(tally.loops, { count: loops.length, saved: sum(loops, ({ saved }) => saved) });
  keepLargestLoops(tally, loops);
}

export function addTally(total: Tally, tally: Tally): void {
  addFields(total.counts, tally.counts);
  addFields(total.ofSubagents, tally.ofSubagents);
  addFields(total.byRole, tally.byRole);
  addFields(total.byKind, tally.byKind);
  addFields(total.collapsible, tally.collapsible);
  addFields(total.loops, tally.loops);
  addFields(total.loggedContext, tally.loggedContext);
  keepLargestLoops(total, tally.largestLoops);
  total.estimated ||= tally.estimated;
  for (const [tool, row] of tally.byTool) addFields(toolRow(total, tool), row);
  for (const [rule, count] of tally.byRule) increase(total.byRule, rule, count);
  for (const name of tally.unread) total.unread.add(name);
  for (const [size, count] of tally.sizes) increase(total.sizes, size, count);
  for (const charge of tally.charges.values()) addCharge(total.charges, charge);
  keepLargest(total, tally.largestResults);
  keepLongest(total, tally.growth);
}

export function addFields<K extends string>(total: Record<K, number>, more: Record<NoInfer<K>, number>): void {
  for (const key in total) total[key] += more[key];
}

export function toolRow({ byTool }: Tally, tool: string): ToolTally {
  return getOrCreate(byTool, tool, () => ({ calls: 0, results: 0, errors: 0, tokens: 0 }));
}

export function keepLargest(tally: Tally, results: LargeResult[]): void {
  tally.largestResults = [...tally.largestResults, ...results].sort((a, b) => b.tokens - a.tokens).slice(0, LARGEST);
}

function keepLargestLoops(tally: Tally, loops: LoopRecord[]): void {
  const all = [...tally.largestLoops, ...loops];
  tally.largestLoops = all.sort((a, b) => b.saved - a.saved || b.repeats - a.repeats).slice(0, LARGEST);
}

export function keepLongest(tally: Tally, growth: number[]): void {
  if ((growth.at(-1) ?? 0) > (tally.growth.at(-1) ?? 0)) tally.growth = growth;
}
