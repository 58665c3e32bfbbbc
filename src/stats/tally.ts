/** Running totals over conversations. They are plain data, so tallies from several threads can be added up. */
import type { LoopRecord, Savings } from '../collapse/transcript/savings.js';
import { increase, sum } from '../lists.js';
import type { Finding } from '../rules/rule.js';
import type { Meter } from '../tokens/meter.js';
import type { Message, Part, Result, Usage } from '../transcript/model.js';
import { hasFailed } from '../transcript/notes.js';
import { resultsOf } from '../transcript/pairing.js';
import type { Position, Revision } from '../transcript/revision.js';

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
  estimated: boolean;
  byRole: Record<Message['role'], number>;
  byKind: Record<TokenKind, number>;
  byTool: Map<string, ToolTally>;
  byRule: Map<string, number>;
  /** How many conversations have each size. */
  sizes: Map<number, number>;
  largestResults: LargeResult[];
  collapsible: Record<'results' | 'saved', number>;
  loops: Record<'count' | 'saved', number>;
  largestLoops: LoopRecord[];
  /** The size after each message, for the largest conversation. */
  growth: number[];
  /** By response, because a resumed session repeats the responses of the one it came from. */
  usage: Map<string, Usage>;
}

const LARGEST = 5;
const UNKNOWN_TOOL = '(unknown)';
const KINDS = {
  text: 'text',
  call: 'arguments',
  result: 'results',
  reasoning: 'reasoning',
  media: 'media',
  other: 'other',
} as const;

export function emptyTally(): Tally {
  return {
    counts: { conversations: 0, messages: 0, tokens: 0, toolCalls: 0, toolResults: 0, errors: 0, warnings: 0 },
    estimated: false,
    byRole: { system: 0, user: 0, assistant: 0, tool: 0, other: 0 },
    byKind: { text: 0, arguments: 0, results: 0, reasoning: 0, media: 0, other: 0, toolDefinitions: 0, framing: 0 },
    byTool: new Map(),
    byRule: new Map(),
    sizes: new Map(),
    largestResults: [],
    collapsible: { results: 0, saved: 0 },
    loops: { count: 0, saved: 0 },
    largestLoops: [],
    growth: [],
    usage: new Map(),
  };
}

export function countConversation(tally: Tally, revision: Revision, meter: Meter): void {
  const { transcript, pairing } = revision;
  const { counts, byKind, byRole } = tally;
  const toolOf = new Map<Part, string>();
  for (const exchange of pairing.exchanges)
    for (const result of resultsOf(exchange)) toolOf.set(result, exchange.call.name);

  const countResult = (result: Result, tokens: number): void => {
    const tool = toolOf.get(result) ?? result.name ?? UNKNOWN_TOOL;
    const row = toolRow(tally, tool);
    counts.toolResults++;
    row.results++;
    row.tokens += tokens;
    if (hasFailed(result)) row.errors++;
    if (tokens > (tally.largestResults[LARGEST - 1]?.tokens ?? -1)) {
      keepLargest(tally, [{ tool, callId: result.id, tokens, ...revision.positionOf(result) }]);
    }
  };
  const countPart = (part: Part): number => {
    const tokens = meter.part(part);
    const media = part.kind === 'result' ? mediaIn(part, meter) : 0;
    byKind[KINDS[part.kind]] += tokens - media;
    byKind.media += media;
    // Results count for the tool in every format, whichever role carries them.
    byRole[part.kind === 'result' ? 'tool' : part.message.role] += tokens;
    if (part.kind === 'result') countResult(part, tokens);
    else if (part.kind === 'call') {
      const row = toolRow(tally, part.name || UNKNOWN_TOOL);
      counts.toolCalls++;
      row.calls++;
      row.tokens += tokens;
    }
    return tokens;
  };

  const definitions = meter.tools(transcript);
  byKind.toolDefinitions += definitions;
  byKind.framing += meter.priming;
  let size = definitions + meter.priming;
  const growth: number[] = [];
  for (const message of transcript.preamble ? [transcript.preamble, ...transcript.messages] : transcript.messages) {
    const framing = meter.framing(message);
    byKind.framing += framing;
    byRole[message.role] += framing;
    size += framing;
    for (const part of message.parts) size += countPart(part);
    growth.push(size);
  }

  counts.conversations++;
  counts.messages += transcript.messages.length;
  counts.tokens += size;
  tally.estimated ||= !meter.isExact(transcript);
  increase(tally.sizes, size, 1);
  keepLongest(tally, growth);
  for (const usage of transcript.usage?.() ?? []) tally.usage.set(usage.response, usage);
}

export function countFindings(tally: Tally, findings: Iterable<Pick<Finding, 'rule' | 'severity'>>): void {
  for (const { rule, severity } of findings) {
    tally.counts[severity === 'error' ? 'errors' : 'warnings']++;
    increase(tally.byRule, rule, 1);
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
  addFields(total.byRole, tally.byRole);
  addFields(total.byKind, tally.byKind);
  addFields(total.collapsible, tally.collapsible);
  addFields(total.loops, tally.loops);
  keepLargestLoops(total, tally.largestLoops);
  total.estimated ||= tally.estimated;
  for (const [tool, row] of tally.byTool) addFields(toolRow(total, tool), row);
  for (const [rule, count] of tally.byRule) increase(total.byRule, rule, count);
  for (const [size, count] of tally.sizes) increase(total.sizes, size, count);
  for (const [response, usage] of tally.usage) total.usage.set(response, usage);
  keepLargest(total, tally.largestResults);
  keepLongest(total, tally.growth);
}

export function addFields<K extends string>(total: Record<K, number>, more: Record<NoInfer<K>, number>): void {
  for (const key in total) total[key] += more[key];
}

function mediaIn({ content }: Result, meter: Meter): number {
  let tokens = 0;
  for (const part of content) if (part.kind === 'media') tokens += meter.part(part);
  return tokens;
}

function toolRow({ byTool }: Tally, tool: string): ToolTally {
  const row = byTool.get(tool) ?? { calls: 0, results: 0, errors: 0, tokens: 0 };
  byTool.set(tool, row);
  return row;
}

function keepLargest(tally: Tally, results: LargeResult[]): void {
  tally.largestResults = [...tally.largestResults, ...results].sort((a, b) => b.tokens - a.tokens).slice(0, LARGEST);
}

function keepLargestLoops(tally: Tally, loops: LoopRecord[]): void {
  const all = [...tally.largestLoops, ...loops];
  tally.largestLoops = all.sort((a, b) => b.saved - a.saved || b.repeats - a.repeats).slice(0, LARGEST);
}

function keepLongest(tally: Tally, growth: number[]): void {
  if ((growth.at(-1) ?? 0) > (tally.growth.at(-1) ?? 0)) tally.growth = growth;
}
