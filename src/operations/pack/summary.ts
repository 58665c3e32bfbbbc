/** A summary is a recap that the user's own function or command writes. */

import { textOf } from '../../json/text.js';
import type { Context } from '../../model/context.js';
import type { TokenCounter } from '../../model/counter.js';
import type { Edit } from '../../model/edits.js';
import { fence, fencedOutput, isBlank, isNote, label, resultText } from '../../model/notes.js';
import type { Duration } from '../../model/policy.js';
import type { Revision } from '../../model/revision.js';
import type { Part } from '../../model/transcript.js';
import type { Unit } from '../../model/units.js';
import { millisecondsOf } from '../../policy/duration.js';
import { binarySearchMax, getOrCreate, increase } from '../../util/collections.js';
import { MAX_TOKEN_LENGTH, startOf } from './cut.js';
import type { PackOptions } from './options.js';
import { type Packed, Packer, pack } from './pack.js';
import { type Evicted, type RecapWriter, SUMMARY, toolOf } from './recap.js';

export interface SummaryRequest {
  /** A summary is cut to this many tokens. */
  tokens: number;
  /** It aborts when the time is up. */
  signal: AbortSignal;
}

/** Takes what is evicted, as text. */
export type Summarizer = (text: string, request: SummaryRequest) => string | PromiseLike<string>;

export interface SummaryOptions extends PackOptions {
  summarize?: Summarizer;
  /** The most that the summary may take, as a message. By default a quarter of the budget. */
  summaryTokens?: number | string;
  /** `'90s'`, or milliseconds. By default a minute. */
  summaryTimeout?: Duration;
}

/** A reason that is safe to show. A summarizer's own errors are not, as they may quote the history. */
export class SummaryFailure extends Error {}

const LONGEST_TIMER = 2 ** 31 - 1;

export async function packAndSummarize(input: Revision, options: Context<SummaryOptions>): Promise<Packed> {
  const { summarize, summaryTokens, summaryTimeout = '60s' } = options;
  if (summarize === undefined) return pack(input, options);
  const timeout = Math.min(millisecondsOf(summaryTimeout, 'the summary timeout'), LONGEST_TIMER);
  const packer = new Packer(input, options);
  const allowance = summaryTokens ?? Math.floor(packer.budget / 4);
  const writer = (write: RecapWriter['write'], writtenAt?: number): RecapWriter => ({
    reason: 'summary',
    allowance,
    returnsUnusedBudget: false,
    writtenAt,
    write,
  });

  // A rehearsal with an empty summary finds what will be evicted. The room is held, so the real one evicts the same.
  let request: { evicted: Evicted; tokens: number } | undefined;
  const rehearsal = packer.pack(
    writer((evicted, tokens, counter) => {
      const empty = messageOf('');
      request = { evicted, tokens: tokens - counter.text(empty) };
      return request.tokens > 0 ? empty : undefined;
    }),
  );
  const isWritten = hasEdit(rehearsal, ({ op, reason }) => op === 'insert-message' && reason === 'summary');
  if (!request || request.tokens <= 0 || !isWritten) {
    const lost = hasEdit(rehearsal, ({ reason }) => reason === 'over-budget' || reason === 'summary');
    return lost ? warned(packer.pack(undefined), 'there was no room for a summary') : rehearsal;
  }
  const paragraphs = paragraphsOf(request.evicted);
  if (paragraphs.length === 0) return packer.pack(undefined);

  const memory = getOrCreate(memories, options.memo ?? {}, () => new SummaryMemory());
  const { last, since } = memory.lookUp(paragraphs);
  let summary = since.length === 0 ? last : undefined;
  if (!summary) {
    const given = [...(last ? [messageOf(last.text)] : []), ...since.map(({ text }) => text)].join('\n\n');
    const text = await ask(summarize, given, request.tokens, timeout);
    if (typeof text !== 'string') {
      const warning = `the summarizer ${text.message}, so a digest stands in for the summary`;
      return warned(packer.pack({ ...packer.digestWriter(), writtenAt: Number.POSITIVE_INFINITY }), warning);
    }
    summary = memory.add(
      { text, covers: [...(last?.covers ?? []), ...since], writtenAt: request.evicted.end },
      given.length,
    );
  }
  const { text, writtenAt } = summary;
  return packer.pack(writer((_, tokens, counter) => fitted(text, tokens, counter), writtenAt));
}

/** A paragraph of what is evicted. Equal ones are told apart by how many have come before. */
interface Paragraph {
  text: string;
  occurrence: number;
}

interface Summary {
  text: string;
  covers: readonly Paragraph[];
  writtenAt: number;
}

/** A memory holds the summaries of this much text, and at most so many, so that a server can keep one for good. */
const REMEMBERED = { characters: 1 << 24, summaries: 2000 };

/**
 * The summaries written so far. One is used only where all that it covers is evicted again, word for word, so
 * conversations that share a memory can learn nothing of each other.
 */
class SummaryMemory {
  /** The summaries, oldest first, each with the characters that it added. */
  private readonly sizes = new Map<Summary, number>();
  private characters = 0;

  /** Returns the summary that covers most of these paragraphs, and those that it does not cover. */
  lookUp(texts: readonly string[]): { last: Summary | undefined; since: Paragraph[] } {
    const counts = new Map<string, number>();
    const paragraphs = texts.map((text) => {
      increase(counts, text);
      return { text, occurrence: counts.get(text) ?? 1 };
    });
    const isEvicted = ({ text, occurrence }: Paragraph): boolean => (counts.get(text) ?? 0) >= occurrence;
    const widestFirst = [...this.sizes.keys()].sort((a, b) => b.covers.length - a.covers.length);
    const last = widestFirst.find(({ covers }) => covers.length <= texts.length && covers.every(isEvicted));
    const covered = new Map<string, number>();
    for (const { text } of last?.covers ?? []) increase(covered, text);
    return { last, since: paragraphs.filter(({ text, occurrence }) => occurrence > (covered.get(text) ?? 0)) };
  }

  add(summary: Summary, characters: number): Summary {
    this.sizes.set(summary, characters);
    this.characters += characters;
    for (const [oldest, size] of this.sizes) {
      const isWithin = this.characters <= REMEMBERED.characters && this.sizes.size <= REMEMBERED.summaries;
      if (isWithin || oldest === summary) break;
      this.sizes.delete(oldest);
      this.characters -= size;
    }
    return summary;
  }
}

/** A caller that packs one growing history again and again passes the same memo of token counts. */
const memories = new WeakMap<object, SummaryMemory>();

const messageOf = (summary: string): string => `${SUMMARY}\n${fence(summary)}`;

const warned = (packed: Packed, warning: string): Packed => ({ ...packed, warnings: [...packed.warnings, warning] });

function hasEdit({ revision }: Packed, wanted: (edit: Edit) => boolean): boolean {
  return revision.steps.some(({ edits, reason }) => edits.some((edit) => wanted({ reason, ...edit })));
}

async function ask(
  summarize: Summarizer,
  text: string,
  tokens: number,
  timeout: number,
): Promise<string | SummaryFailure> {
  const controller = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new SummaryFailure(`timed out after ${timeout / 1000} s`));
      controller.abort();
    }, timeout);
  });
  try {
    const summary = await Promise.race([late, summarize(text, { tokens, signal: controller.signal })]);
    return typeof summary === 'string' && !isBlank(summary)
      ? summary.trim().toWellFormed()
      : new SummaryFailure('gave no text');
  } catch (error) {
    return error instanceof SummaryFailure ? error : new SummaryFailure('failed');
  } finally {
    clearTimeout(timer);
  }
}

function fitted(summary: string, tokens: number, counter: TokenCounter): string | undefined {
  const cutAt = (length: number): string =>
    messageOf(length >= summary.length ? summary : `${startOf(summary, length)}…`);
  const longest = Math.min(summary.length, tokens * MAX_TOKEN_LENGTH);
  const length = binarySearchMax(longest, (length) => counter.text(cutAt(length)) <= tokens);
  return length === 0 ? undefined : cutAt(length);
}

/** Returns what the summarizer reads. Tool output is fenced here too, since a model will be reading it. */
function paragraphsOf({ earlier, units, isEvicted }: Evicted): string[] {
  return [...earlier.map(({ text }) => text), ...units.flatMap((unit) => paragraphsIn(unit, isEvicted))];
}

function paragraphsIn(unit: Unit, isEvicted: (part: Part) => boolean): string[] {
  const { parts } = unit;
  // A call stays when its result is cleared, but the result means little without it.
  const losesResult = parts.some((part) => part.kind === 'result' && isEvicted(part));
  return parts
    .filter((part) => isEvicted(part) || (losesResult && part.kind === 'call'))
    .flatMap((part) => {
      switch (part.kind) {
        case 'text':
          return isNote(part.text) ? part.text : `${part.message.role}: ${part.text}`;
        case 'call':
          return `assistant calls ${label(part.name)}(${textOf(part.input)})`;
        case 'result':
          return fencedOutput({ ...part, name: toolOf(unit, part) ?? part.name }, resultText(part));
        case 'media':
          return `${part.message.role}: (${part.medium})`;
        default:
          return [];
      }
    });
}
