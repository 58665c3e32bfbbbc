import { structuredPatch } from 'diff';
import type { Comparison } from '../jobs/comparisons.js';
import { type Paint, safe } from '../terminal.js';

/** Past this many differing lines the search for the shortest diff takes minutes, and no one would read it. */
const MAX_EDITS = 5000;

/** A unified diff. */
export function renderDiff({ label, before, after }: Comparison, paint: Paint): string {
  const [old, revised] = [before.replaceAll('\r\n', '\n'), after.replaceAll('\r\n', '\n')];
  const patch = structuredPatch(label, label, old, revised, '', '', { context: 2, maxEditLength: MAX_EDITS });
  if (patch?.hunks.length === 0) return '';
  const body = patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    paint.cyan(`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`),
    ...lines.map((line) => (line[0] === '+' ? paint.green : line[0] === '-' ? paint.red : paint.dim)(safe(line))),
  ]) ?? [`more than ${MAX_EDITS} lines differ: --report lists the edits`];
  return `${[paint.bold(`--- ${safe(label)}`), paint.bold(`+++ ${safe(label)}`), ...body].join('\n')}\n`;
}
