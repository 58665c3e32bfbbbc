/** The before and after that `--diff` shows. */

import { stringify } from '../json/text.js';
import { asObject, valueAt } from '../json/value.js';
import type { Transcript } from '../model/transcript.js';
import { codec, LF } from './bytes.js';
import type { Revisions } from './print.js';
import type { Section } from './sections.js';

export interface Comparison {
  label: string;
  before: string;
  after: string;
  /** The number of the line that both start on, if it is not 1. */
  firstLine?: number;
  /** Set for an entry of a large array. The entries of one file make one patch, under one heading. */
  isEntry?: boolean;
  /** Set on a comparison that only helps a reader, and is left out of a patch. */
  explains?: boolean;
}

/** A conversation that is one long line is opened out to a message a line, so that the change can be seen. */
export function comparisonsOf(
  { file, lines, conversations, separator, isLast }: Section,
  revisions: Revisions,
  output: readonly Uint8Array[],
): Comparison[] {
  const before = codec.decode(codec.concat(lines.map(({ bytes }) => bytes)));
  const after = codec.decode(codec.concat(output));
  if (before === after) return [];
  const [only, ...more] = lines;
  if (separator && (separator.includes(LF) || before.includes('\n'))) {
    const indent = codec.decode(separator.subarray(separator.lastIndexOf(LF) + 1));
    const asLines = (entry: string): string => entry && `${indent}${entry}${isLast ? '' : ','}\n`;
    return [{ label: file, before: asLines(before), after: asLines(after), firstLine: only?.number, isEntry: true }];
  }
  if (!only || more.length > 0 || before.trim().includes('\n'))
    return [{ label: file, before, after, firstLine: only?.number }, ...restatements(file, revisions)];
  const label = `${file}:${only.number}`;
  if (only.faults.length > 0) return [{ label, before, after, firstLine: only.number }];
  return conversations.map((conversation) => {
    const revised = revisions.get(conversation)?.transcript;
    return { label, before: openedOut(conversation.revision.transcript), after: revised ? openedOut(revised) : '' };
  });
}

/** Some logs are mended by appending one record with the whole new history, in which no one could see the change. */
function restatements(file: string, revisions: Revisions): Comparison[] {
  const messagesOf = ({ messages }: Transcript): string =>
    messages.flatMap(({ role, parts }) => parts.map(({ raw }) => `${role}: ${stringify(raw)}\n`)).join('');
  return [...revisions.values()].flatMap((revision) => {
    const { messages = [], list = [] } = revision?.transcript ?? {};
    const records = new Set(messages.map(({ path }) => path[list.length]));
    if (!revision || messages.length < 2 || records.size > 1) return [];
    const [before, after] = [messagesOf(revision.original), messagesOf(revision.transcript)];
    return { label: `${file}, as a conversation`, before, after, explains: true };
  });
}

function openedOut({ root, list }: Transcript): string {
  const fields = Object.entries(asObject(root)).filter(([key]) => key !== list[0]);
  const entries = [valueAt(root, list)].flat();
  return [
    ...fields.map(([key, value]) => `${key}: ${stringify(value)}\n`),
    ...entries.map((entry) => `${stringify(entry)}\n`),
  ].join('');
}
