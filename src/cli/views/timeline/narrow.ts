/** Which entries of a timeline are in view. */

import { codec } from '../../../document/bytes.js';
import type { Revision } from '../../../model/revision.js';
import type { Part } from '../../../model/transcript.js';
import { captionOf } from './captions.js';
import { type Scene, sharesLine } from './draw.js';
import { type Entry, entryAt, near } from './entries.js';

export interface Narrowing {
  /** `message` counts from 0, in a conversation that is one line. */
  around?: { line: number; message?: number };
  faults?: boolean;
  grep?: string;
  tail?: number;
  context?: number;
}

type View = Pick<Scene, 'shown' | 'pointed'>;

const CONTEXT = { around: 5, faults: 2 };

/** The pattern for `--grep`. A space stands for any white space, since a preview shows every run of it as one space. */
export function soughtBy({ grep }: Narrowing): RegExp | undefined {
  if (grep === undefined) return undefined;
  return new RegExp(grep.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replace(/\s+/g, '\\s+'), 'giu');
}

/** Each option chooses among what the one before it left: `around`, `faults`, `grep`, and then `tail`. */
export function narrow(entries: readonly Entry[], revision: Revision | undefined, narrowing: Narrowing): View {
  const { faults, tail, context = faults ? CONTEXT.faults : 0 } = narrowing;
  const view = viewAround(entries, revision, narrowing);
  const sought = soughtBy(narrowing);
  if (!faults && !sought && tail === undefined) return view;
  let chosen = entries.filter((entry) => view.shown?.has(entry) !== false && (!faults || entry.marks.length > 0));
  if (sought) chosen = chosen.filter((entry) => wordsIn(entry).some((words) => words.search(sought) !== -1));
  if (tail !== undefined) chosen = faults || sought ? chosen.slice(-tail) : lastMessages(chosen, tail);
  // Only a search for faults brings in the far half of a pair.
  return { ...view, shown: near(entries, new Set(chosen), context, faults ? revision : undefined) };
}

function viewAround(entries: readonly Entry[], revision: Revision | undefined, { around, context }: Narrowing): View {
  if (!around || (around.message === undefined && sharesLine(entries))) return {};
  const pointed = sharesLine(entries)
    ? entries.find(({ message }) => message?.index === around.message)
    : entryAt(entries, around.line);
  return { pointed, shown: near(entries, new Set([pointed]), context ?? CONTEXT.around, revision) };
}

/** The faults among and after the last messages come with them, such as the error that ended a session. */
function lastMessages(entries: readonly Entry[], count: number): Entry[] {
  const first = entries.filter(({ message }) => message).at(-count);
  return entries.slice(first ? entries.indexOf(first) : 0);
}

/** All that an entry shows of the log with `--full`. */
function wordsIn({ message, marks }: Entry): string[] {
  const ofMarks = marks.map(({ quote, damaged }) => quote ?? (damaged && !message ? codec.decode(damaged.bytes) : ''));
  return [message?.name ?? '', ...(message?.parts ?? []).flatMap(wordsOfPart), ...ofMarks];
}

function wordsOfPart(part: Part): string[] {
  const { body } = captionOf(part, undefined, true);
  return part.kind === 'call' || part.kind === 'result' ? [part.name ?? '', part.id ?? '', body] : [body];
}
