/** What a timeline is made of, in order, and which of it is in view. */

import { byLine } from '../../../document/findings.js';
import type { Line } from '../../../document/lines.js';
import type { TokenCounter } from '../../../model/counter.js';
import { isPart, messageOf } from '../../../model/edits.js';
import type { Revision } from '../../../model/revision.js';
import type { Finding } from '../../../model/rule.js';
import { allMessages, type Message, type Part, type Role } from '../../../model/transcript.js';
import { append, binarySearchMax, groupBy, withItem } from '../../../util/collections.js';

/** A fault, with what it is drawn under. */
export interface Mark {
  finding: Finding;
  at?: Part | Message;
  /** The line, where the fault is damage to the file. */
  damaged?: Line;
  /** The provider's words, where the fault is an error that the session records. */
  quote?: string;
}

/** A message with its faults, or faults that belong to no message. */
export interface Entry {
  line: number;
  message?: Message;
  marks: readonly Mark[];
  /** A line that the user asked for, and that holds no message of the conversation. */
  outside?: Line;
  /** The message's count, once `tokensOf` has been asked for it. */
  tokens?: number;
}

export function tokensOf(entry: Entry, counter: TokenCounter): number {
  const { message } = entry;
  entry.tokens ??= message ? counter.message(message) : 0;
  return entry.tokens;
}

/** Several formats send results and a client's own text as the user's, which would mislead a reader. */
export function roleOf({ role, injected, parts }: Message): Role | 'context' {
  if (role !== 'user') return role;
  if (parts.length > 0 && parts.every(({ kind }) => kind === 'result')) return 'tool';
  return injected ? 'context' : role;
}

const NO_MARKS: readonly Mark[] = [];

export function entriesOf(revision: Revision | undefined, marks: readonly Mark[]): Entry[] {
  const entries: Entry[] = (revision ? allMessages(revision.transcript) : []).map((message) => ({
    line: revision?.positionOf(message.index < 0 ? message.parts[0] : message).line ?? 1,
    message,
    marks: NO_MARKS,
    tokens: undefined,
  }));
  const offset = revision?.transcript.preamble ? 1 : 0;
  const loose = new Map<number, Mark[]>();
  for (const mark of marks) {
    const message = mark.at && messageOf(mark.at);
    const entry = message && entries[message.index + offset];
    if (entry && entry.message === message) entry.marks = withItem(entry.marks, mark);
    else append(loose, mark.finding.line ?? 1, mark);
  }
  if (loose.size === 0) return entries;
  return withLoose(
    entries,
    [...loose].map(([line, marks]) => ({ line, marks })),
  );
}

/** Puts each loose entry before the message that follows it in the file. In a session, that may not be the next in order. */
export function withLoose(entries: readonly Entry[], loose: readonly Entry[]): Entry[] {
  const inFile = entries.filter(({ message }) => message?.index !== -1).sort(byLine);
  const nextTo = ({ line }: Entry): Entry | 'end' =>
    inFile[binarySearchMax(inFile.length, (count) => (inFile[count - 1]?.line ?? 0) < line)] ?? 'end';
  const before = groupBy(loose.toSorted(byLine), nextTo);
  return [...entries.flatMap((entry) => [...(before.get(entry) ?? []), entry]), ...(before.get('end') ?? [])];
}

/** The entry that starts on a line, or else the last one that starts before it. */
export function entryAt(entries: readonly Entry[], line: number): Entry | undefined {
  let best = entries[0];
  for (const entry of entries) {
    if (best && entry.line <= line && (entry.line > best.line || best.line > line)) best = entry;
  }
  return best;
}

/** The entries near the chosen ones, and those with the other half of any pair that is at fault. */
export function near(
  entries: readonly Entry[],
  chosen: ReadonlySet<Entry | undefined>,
  context: number,
  revision: Revision | undefined,
): Set<Entry> {
  const shown = new Set<Entry>();
  entries.forEach((entry, index) => {
    if (!chosen.has(entry)) return;
    for (const neighbour of entries.slice(Math.max(0, index - context), index + context + 1)) shown.add(neighbour);
  });
  const atFault = new Set([...chosen].flatMap((entry) => entry?.marks.map(({ at }) => at && isPart(at) && at) ?? []));
  const byMessage = groupBy(entries, ({ message }) => message);
  for (const { call, result, duplicates } of revision?.pairing.exchanges ?? []) {
    const halves = [call, ...(result ? [result] : []), ...duplicates];
    if (!halves.some((half) => atFault.has(half))) continue;
    for (const { message } of halves) for (const entry of byMessage.get(message) ?? []) shown.add(entry);
  }
  return shown;
}
