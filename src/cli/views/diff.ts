import { diffArrays, structuredPatch } from 'diff';
import type { Comparison } from '../../document/comparisons.js';
import { sum } from '../../util/collections.js';
import { flow } from '../flow.js';
import { type Paint, safe } from '../terminal.js';
import { wrap } from './fit.js';

/** Past this many differing lines the search for the shortest diff takes minutes, and no one would read it. */
const MAX_EDITS = 5000;
/** The limit on differing words within one line, for the same reason. */
const MAX_WORD_EDITS = 200;
/** How many lines further on a removed line's new form is looked for. */
const REACH = 8;
/** How many characters stay on each side of a change within a line. */
const MARGIN = 32;
const ROWS_PER_LINE = 6;

/** How far the patch of a large array has come. Its entries are drawn one at a time. */
export interface PatchSoFar {
  hasHeading: boolean;
  /** How many lines the earlier entries have gained. */
  shift: number;
}

/** A unified diff. A record can be megabytes long, so with a `width` each is cut down to what changed in it. */
export function renderDiff(comparison: Comparison, paint: Paint, width?: number, ofFile?: PatchSoFar): string {
  const soFar = (comparison.isEntry && ofFile) || { hasHeading: false, shift: 0 };
  const { label, before, after, firstLine = 1, explains } = comparison;
  if (explains && width === undefined) return '';
  const [old, revised] = [before.replaceAll('\r\n', '\n'), after.replaceAll('\r\n', '\n')];
  const patch = structuredPatch(label, label, old, revised, '', '', { context: 2, maxEditLength: MAX_EDITS });
  if (patch?.hunks.length === 0) return '';
  const paintLine = (line: string): string => {
    const colour = line[0] === '+' ? paint.green : line[0] === '-' ? paint.red : paint.dim;
    return (width === undefined ? [safe(line)] : rowsOf(line, width)).map((row) => colour(row)).join('\n');
  };
  const body = patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    paint.cyan(`@@ -${oldStart + firstLine - 1},${oldLines} +${newStart + firstLine - 1 + soFar.shift},${newLines} @@`),
    ...(width === undefined ? lines : abridge(lines, width)).map(paintLine),
  ]) ?? [`more than ${MAX_EDITS} lines differ: --report lists the edits`];
  const heading = soFar.hasHeading ? [] : ['---', '+++'].map((sign) => `${sign} ${safe(label)}`);
  soFar.hasHeading = true;
  soFar.shift += sum(patch?.hunks ?? [], ({ oldLines, newLines }) => newLines - oldLines);
  return `${[...heading.flatMap((line) => (width ? flow(line, width, 4) : line)).map((row) => paint.bold(row)), ...body].join('\n')}\n`;
}

function rowsOf(line: string, width: number): string[] {
  const sign = line.charAt(0);
  const text = safe(line.slice(1, width * ROWS_PER_LINE * 4));
  const rows = wrap(text, width - 3, sign === ' ' ? 1 : ROWS_PER_LINE);
  return rows.map((row, index) => (index === 0 ? `${sign}${row}` : `${sign}  ${row}`));
}

/** Leaves out what a long line has in common with its new form. */
function abridge(lines: readonly string[], width: number): string[] {
  const abridged = [...lines];
  const paired = new Set<number>();
  let added = 0;
  lines.forEach((line, index) => {
    if (line[0] !== '-' || line.length <= width) return;
    for (added = Math.max(added, index); lines[added]?.[0] === '-' || paired.has(added); ) added++;
    for (let at = added; at < added + REACH && lines[at]?.[0] === '+'; at++) {
      const pair = paired.has(at) ? undefined : changesOnly(line.slice(1), (lines[at] as string).slice(1));
      if (!pair) continue;
      [abridged[index], abridged[at]] = [`-${pair.before}`, `+${pair.after}`];
      paired.add(at);
      added = at;
      return;
    }
  });
  return abridged;
}

/** Cuts two lines down to their differences. Returns `undefined` if they have too little in common to be one record. */
function changesOnly(before: string, after: string): { before: string; after: string } | undefined {
  const words = (line: string): string[] => line.split(/(?<=[,{[])/);
  const changes = diffArrays(words(before), words(after), { maxEditLength: MAX_WORD_EDITS }) ?? [];
  const pair = { before: '', after: '' };
  let common = 0;
  for (const { value, added, removed } of changes) {
    let text = value.join('');
    if (!added && !removed) {
      common += text.length;
      if (text.length > 2 * MARGIN + 3) text = `${text.slice(0, MARGIN)} … ${text.slice(-MARGIN)}`;
    }
    if (!added) pair.before += text;
    if (!removed) pair.after += text;
  }
  return common > Math.min(before.length, after.length) * 0.6 ? pair : undefined;
}
