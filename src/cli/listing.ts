/** Lists what there is to say about places in files. */

import type { Position } from '../model/revision.js';
import { safeLines } from '../util/escape.js';
import { flow, widthOf } from './flow.js';
import { columnsOf, type Paint, paintFor, placeOf, safe, sayAsItIs } from './terminal.js';

/** One thing to say. Its texts are already safe, and may be coloured. */
export interface Entry extends Pick<Position, 'file' | 'line'> {
  /** What it is, such as a severity and a rule. */
  labels: string[];
  message: string;
  /** What follows the message, such as where in the record it is. */
  details?: string[];
  /** Lines of advice, which go under it. */
  notes?: string[];
}

const INDENT = '    ';

/**
 * On a terminal, entries stand under the name of their file, in rows that fit. Anywhere else each is one line that
 * begins with `file:line`, which is what programs parse.
 */
export class Listing {
  private lastFile?: string;

  /** `columns` is the terminal's width, if the text goes to one. */
  constructor(
    private readonly paint: Paint,
    private readonly columns: number | undefined,
  ) {}

  linesOf(entry: Entry): string[] {
    const { paint, columns } = this;
    const { file = '', line, labels, message, details = [], notes = [] } = entry;
    const advice = notes.map((note) => INDENT + paint.dim(note));
    if (columns === undefined) return [joined(placeOf(entry), ...labels, message, ...details), ...advice];

    const heading = file === this.lastFile ? [] : flow(safe(file), columns).map((row) => paint.underline(row));
    if (heading.length > 0 && this.lastFile !== undefined) heading.unshift('');
    this.lastFile = file;
    const head = `  ${joined(line === undefined ? '' : paint.dim(`line ${line}`), ...labels)}`;
    const whole = joined(head, message, ...details);
    // A long message is easier to read in rows of its own, unless little stands before it.
    const runsOn = widthOf(whole) <= columns || !message || (labels.length < 2 && details.length === 0);
    const body = runsOn ? [whole] : [joined(head, ...details), INDENT + message];
    return [...heading, ...[...body, ...advice].flatMap((row) => flow(row, columns, row.startsWith(INDENT) ? 0 : 2))];
  }

  textOf(entry: Entry): string {
    return safeLines(`${this.linesOf(entry).join('\n')}\n`);
  }
}

const joined = (...fields: string[]): string => fields.filter(Boolean).join('  ');

let onStandardError: Listing | undefined;

/** Writes an entry to standard error. */
export function sayEntry(entry: Entry): void {
  onStandardError ??= new Listing(paintFor(2), columnsOf(2));
  sayAsItIs(onStandardError.linesOf(entry).join('\n'));
}
