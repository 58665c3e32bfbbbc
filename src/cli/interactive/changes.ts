/** Shows a repair as the change to the conversation. Both sides are read from bytes, so it shows what a client will read. */

import { diffArrays } from 'diff';
import type { Chunk } from '../../document/chunks.js';
import { parseChunk } from '../../document/sections.js';
import { type EditRecord, identify } from '../../model/report.js';
import { allMessages, type Part } from '../../model/transcript.js';
import { groupBy } from '../../util/collections.js';
import { ConvopackError } from '../../util/errors.js';
import type { RewriteSettings } from '../rewriting.js';
import { counted, paintFor, safe } from '../terminal.js';
import { clip, clipWords, wrapProse } from '../views/fit.js';
import { captionOf } from '../views/timeline/captions.js';
import { innerWidth } from './prompts.js';
import type { Mended } from './walk.js';

/** One part of a message. */
interface Row {
  role: string;
  text: string;
  /** The id of a call or a result, which matters only where the row has changed. */
  id?: string;
}

const CONTEXT = 2;
/** Of a long run of changed parts, this many are shown at each end. */
const RUN_ENDS = 4;
const CHANGED_ROWS = 3;
const MAX_ROWS = 60;
/** Beyond this many changed parts the comparison gets slow, and no one would read it. */
const MAX_CHANGES = 4000;
const ROLE_WIDTH = 'assistant'.length;

/** `mended` has the sections of each chunk. */
export function drawChanges(
  chunks: readonly Chunk[],
  mended: readonly Mended[][],
  settings: RewriteSettings,
): string[] {
  const rows: string[] = [];
  for (const [index, chunk] of chunks.entries()) {
    const sections = mended[index] ?? [];
    if (rows.length > MAX_ROWS || sections.every(({ edits }) => edits.length === 0)) continue;
    const bytes = Buffer.concat(sections.flatMap(({ output }) => output));
    rows.push(...compare(rowsIn(chunk, settings), rowsIn({ ...chunk, bytes }, settings)));
  }
  const { dim } = paintFor(1);
  const shown = rows.length > MAX_ROWS ? [...rows.slice(0, MAX_ROWS), dim('  ⋮ the raw diff has the rest')] : rows;
  const edits = mended.flat().flatMap((section) => section.edits);
  return [...(rows.length > 0 ? shown : ['The conversation reads as it did.']), '', ...reasonsOf(edits)];
}

function rowsIn(chunk: Chunk, settings: RewriteSettings): Row[] {
  try {
    return [...parseChunk(chunk, settings, true)]
      .flatMap(({ conversations }) => conversations)
      .flatMap(({ revision }) => allMessages(revision.transcript))
      .flatMap(({ parts }) => parts.map(rowOf));
  } catch (error) {
    if (error instanceof ConvopackError) return [];
    throw error;
  }
}

function rowOf(part: Part): Row {
  const { lead, body } = captionOf(part, undefined, false);
  const { role, injected } = part.message;
  return {
    role: part.kind === 'result' ? 'tool' : injected ? 'context' : role,
    text: `${lead} ${body}`,
    id: identify(part).callId,
  };
}

function compare(before: Row[], after: Row[]): string[] {
  const comparator = (a: Row, b: Row): boolean => a.role === b.role && a.text === b.text;
  const runs = diffArrays(before, after, { comparator, maxEditLength: MAX_CHANGES });
  if (!runs)
    return [`The conversation goes from ${counted(before.length, 'part')} to ${counted(after.length, 'part')}.`];
  if (!runs.some(({ added, removed }) => added || removed)) return [];
  const { dim } = paintFor(1);
  return runs.flatMap(({ value, added, removed }, index) => {
    const sign = added ? '+' : removed ? '-' : ' ';
    const head = sign !== ' ' ? RUN_ENDS : index === 0 ? 0 : CONTEXT;
    const tail = sign !== ' ' ? RUN_ENDS : index === runs.length - 1 ? 0 : CONTEXT;
    const draw = (rows: Row[]): string[] => rows.flatMap((row) => drawRow(sign, row));
    const hidden = value.length - head - tail;
    if (hidden <= 1) return draw(value);
    const gap = dim(`${sign} ⋮ ${hidden} ${sign === ' ' ? 'unchanged' : 'more'}`);
    return [...draw(value.slice(0, head)), gap, ...draw(value.slice(head + hidden))];
  });
}

function drawRow(sign: '+' | '-' | ' ', { role, text: whole, id }: Row): string[] {
  const text = sign === ' ' && id ? whole.replace(`(${id})`, '') : whole;
  const { green, red, dim } = paintFor(1);
  const columns = innerWidth() - ROLE_WIDTH - 4;
  const count = sign === ' ' ? 1 : CHANGED_ROWS;
  const words = safe(text.slice(0, 4000).replace(/\s+/g, ' ').trim());
  const wrapped = wrapProse(words, columns);
  const rows =
    wrapped.length > count
      ? [...wrapped.slice(0, count - 1), clipWords(wrapped.slice(count - 1).join(' '), columns)]
      : wrapped;
  const colour = { '+': green, '-': red, ' ': dim }[sign];
  return rows.map((row, index) => colour(`${sign} ${(index === 0 ? role : '').padEnd(ROLE_WIDTH)}  ${row}`));
}

/** Some edits change a link or a damaged line, which no conversation shows, so every reason is listed too. */
function reasonsOf(edits: readonly EditRecord[]): string[] {
  return [...groupBy(edits, ({ reason }) => reason)].map(([reason, group]) => {
    const line = group[0]?.line;
    const place = line === undefined ? '' : `, ${group.length > 1 ? 'from' : 'on'} line ${line}`;
    return clip(`${reason}: ${counted(group.length, 'edit')}${place}`, innerWidth());
  });
}
