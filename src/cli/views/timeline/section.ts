/** What `show` prints for a section: each conversation that was asked for, under a heading. */

import { countLines } from '../../../document/bytes.js';
import { fileFindingsOf } from '../../../document/findings.js';
import type { Line } from '../../../document/lines.js';
import type { Section } from '../../../document/sections.js';
import type { Context } from '../../../model/context.js';
import type { Revision } from '../../../model/revision.js';
import { recordedError } from '../../../rules/recorded-error.js';
import { findingOf, runRules } from '../../../rules/validate.js';
import { sum } from '../../../util/collections.js';
import { counted, placeOf, safe } from '../../terminal.js';
import { wrap, wrapProse } from '../fit.js';
import { drawTimeline, type Scene, sharesLine } from './draw.js';
import { type Entry, entriesOf, entryAt, type Mark, near, withLoose } from './entries.js';
import type { Look } from './page.js';

export interface Narrowing {
  /** `message` counts from 0, in a conversation that is one line. */
  around?: { line: number; message?: number };
  faults?: boolean;
  context?: number;
}

const CONTEXT = { around: 5, faults: 2 };

export function drawSection(section: Section, settings: Narrowing & Context, look: Look): string[] {
  const { around } = settings;
  if (around && !holdsLine(section, around.line)) return [];
  const damage = damageOn(section, settings);
  const conversations = section.conversations.length > 0 ? section.conversations : [undefined];
  let timelines = conversations.map((conversation, index) => {
    const revision = conversation?.revision;
    const marks = [...(index === 0 ? damage : []), ...(revision ? faultsOf(revision, settings) : [])];
    return { revision, line: conversation?.line, marks, entries: entriesOf(revision, marks) };
  });
  if (around) {
    const start = entryAt(
      timelines.flatMap(({ entries }) => entries),
      around.line,
    )?.line;
    timelines = timelines.filter(({ entries }) => start === undefined || entries.some(({ line }) => line === start));
    const outside = start === around.line ? undefined : recordOn(section, around.line);
    for (const each of outside ? timelines : []) {
      each.entries = withLoose(each.entries, [{ line: around.line, marks: [], outside }]);
    }
  }
  return timelines.flatMap(({ revision, line, marks, entries }) => {
    const view = narrow(entries, revision, settings);
    if (view.shown?.size === 0 || (!revision && entries.length === 0)) return [];
    const conversation = revision && { revision, counter: settings.counterFor(revision.transcript) };
    const isWholeFile = section.lines.length > 1 && conversations.length === 1;
    const place = placeOf({ file: section.file, line: isWholeFile ? undefined : (line ?? entries[0]?.line) });
    const rows = [
      ...heading(place, conversation, marks, look),
      ...drawTimeline({ conversation, entries, ...view }, look),
    ];
    return `${rows.join('\n')}\n`;
  });
}

export function damageOn(section: Section, options: Context): Mark[] {
  const damaged = new Map(section.lines.flatMap((line) => (line.faults.length > 0 ? [[line.number, line]] : [])));
  return fileFindingsOf(section, options).map((finding) => ({ finding, damaged: damaged.get(finding.line ?? 0) }));
}

function faultsOf(revision: Revision, options: Context): Mark[] {
  return runRules(revision, options).map((fault) => ({
    finding: findingOf(fault, revision, options),
    at: fault.at,
    quote: fault.check.rule === recordedError ? revision.transcript.lastError?.text : undefined,
  }));
}

/** A record that has this line to itself, in a file of many. */
function recordOn({ lines }: Section, number: number): Line | undefined {
  return lines.length > 1 ? lines.find((line) => line.number === number && line.records.length > 0) : undefined;
}

function holdsLine({ lines }: Section, number: number): boolean {
  const [first, last] = [lines[0], lines.at(-1)];
  return !!first && !!last && first.number <= number && number <= last.number + countLines(last.bytes.subarray(0, -1));
}

function narrow(
  entries: readonly Entry[],
  revision: Revision | undefined,
  { around, faults, context }: Narrowing,
): Pick<Scene, 'shown' | 'pointed'> {
  let view: Pick<Scene, 'shown' | 'pointed'> = {};
  if (around && (around.message !== undefined || !sharesLine(entries))) {
    const pointed = sharesLine(entries)
      ? entries.find(({ message }) => message?.index === around.message)
      : entryAt(entries, around.line);
    view = { pointed, shown: near(entries, new Set([pointed]), context ?? CONTEXT.around, revision) };
  }
  if (!faults) return view;
  const faulty = entries.filter((entry) => entry.marks.length > 0 && view.shown?.has(entry) !== false);
  return { ...view, shown: near(entries, new Set(faulty), context ?? CONTEXT.faults, revision) };
}

function heading(place: string, conversation: Scene['conversation'], marks: Mark[], { width, paint }: Look): string[] {
  const tally = (severity: string): string | false => {
    const count = sum(marks, ({ finding }) => Number(finding.severity === severity));
    return count > 0 && counted(count, severity);
  };
  const facts = [...(conversation ? factsOf(conversation) : []), tally('error'), tally('warning')].filter(Boolean);
  return [...wrap(place, width).map((row) => paint.bold(row)), ...wrapProse(facts.join(' · '), width)];
}

function factsOf({ revision: { transcript, pairing }, counter }: NonNullable<Scene['conversation']>): string[] {
  return [
    transcript.format.name,
    safe(transcript.model ?? ''),
    counted(transcript.messages.length, 'message'),
    pairing.exchanges.length > 0 ? counted(pairing.exchanges.length, 'call') : '',
    `${counter.isExact(transcript) ? '' : '~'}${counted(counter.total(transcript), 'token')}`,
  ];
}
