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
import { counted, figure, placeOf, safe } from '../../terminal.js';
import { fill, wrapPath } from '../fit.js';
import { drawInBatches, type Scene } from './draw.js';
import { type Entry, entriesOf, entryAt, type Mark, tokensOf, withLoose } from './entries.js';
import { type Narrowing, narrow } from './narrow.js';
import type { Look } from './page.js';

/** A conversation with its faults, or faults alone where a line holds nothing else. */
export interface Timeline extends Scene {
  /** The file, and the line unless the conversation is the whole of it. */
  place: string;
  marks: readonly Mark[];
}

/** With more entries in view than this, the first rows do not wait for the count of all, which follows the last row. */
const LONG = 2000;

/** The timelines of a section that have something in view. */
export function timelinesOf(section: Section, settings: Narrowing & Context): Timeline[] {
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
    const { shown, pointed } = narrow(entries, revision, settings);
    if (shown?.size === 0 || (!revision && entries.length === 0)) return [];
    const conversation = revision && { revision, counter: settings.counterFor(revision.transcript) };
    const isWholeFile = section.lines.length > 1 && conversations.length === 1;
    const place = placeOf({ file: section.file, line: isWholeFile ? undefined : (line ?? entries[0]?.line) });
    return { place, marks, conversation, entries, shown, pointed };
  });
}

export const isLong = ({ entries, shown }: Timeline): boolean => (shown?.size ?? entries.length) > LONG;

/** The text of a timeline under its heading, in pieces of whole lines. */
export function* textsOf(timeline: Timeline, look: Look): Generator<string> {
  const { width, paint } = look;
  const lines = (rows: readonly string[]): string => (rows.length > 0 ? `${rows.join('\n')}\n` : '');
  const facts = (withTokens: boolean): string => lines(fill(factsOf(timeline, withTokens), ' · ', width));
  yield lines(wrapPath(timeline.place, width).map((row) => paint.bold(row)));
  yield facts(!isLong(timeline));
  for (const rows of drawInBatches(timeline, look)) yield lines(rows);
  if (isLong(timeline)) yield facts(true);
}

export function damageOn(section: Section, options: Context): Mark[] {
  const damaged = new Map(section.lines.filter(({ faults }) => faults.length > 0).map((line) => [line.number, line]));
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

/** What a heading says of a timeline. */
export function factsOf({ conversation, entries, marks }: Timeline, withTokens: boolean): string[] {
  const faults = ['error', 'warning'].map((severity) => {
    const count = sum(marks, ({ finding }) => Number(finding.severity === severity));
    return count > 0 ? counted(count, severity) : '';
  });
  if (!conversation) return faults.filter(Boolean);
  const { revision, counter } = conversation;
  const { transcript, pairing } = revision;
  const logged = transcript.loggedContext?.()?.tokens;
  return [
    transcript.format.name,
    safe(transcript.model ?? ''),
    counted(transcript.messages.length, 'message'),
    pairing.exchanges.length > 0 ? counted(pairing.exchanges.length, 'call') : '',
    withTokens ? `${counter.isExact(transcript) ? '' : '~'}${counted(totalOf(conversation, entries), 'token')}` : '',
    logged ? `context ${figure(logged)} as logged` : '',
    ...faults,
  ].filter(Boolean);
}

/** The counter's total, from the entries' own counts so that no message is counted twice. */
function totalOf(
  { revision: { transcript }, counter }: NonNullable<Scene['conversation']>,
  entries: readonly Entry[],
): number {
  if (counter.render(transcript)) return counter.total(transcript);
  return counter.perRequest + counter.tools(transcript) + sum(entries, (entry) => tokensOf(entry, counter));
}
