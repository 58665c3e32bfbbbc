/** What a command that rewrites says on standard error. */

import type { Notice, RewriteResult } from '../../document/rewrite.js';
import type { EditRecord } from '../../model/report.js';
import { fails } from '../../rules/validate.js';
import { increase, sum } from '../../util/collections.js';
import { widthOf } from '../flow.js';
import { type Entry, sayEntry } from '../listing.js';
import { entryFor } from '../reporters/text.js';
import type { RewriteSettings } from '../rewriting.js';
import { describeTotals, sayUnreadFields, type Totals } from '../scan.js';
import { columnsOf, counted, figure, paintFor, safe, say } from '../terminal.js';

export interface Wording {
  /** The verb that opens the summary, such as "Packed". */
  verb: string;
  /** Phrases from the figures that the work reported, as in "1,200 tokens written". */
  describe?(figures: ReadonlyMap<string, number>): string[];
  /** Warnings that give a total of those figures. */
  warn?(figures: ReadonlyMap<string, number>): string[];
}

/** How many remaining faults, refusals and torn lines are listed, of each. */
const SHOWN = 20;

export class RewriteSummary {
  private readonly paint = paintFor(2);
  private readonly reasons = new Map<string, number>();
  private readonly figures = new Map<string, number>();
  private readonly warnings = new Set<string>();
  /** The warnings that are left, by rule. */
  private readonly warningsLeft = new Map<string, number>();
  private readonly counts = { changed: 0, faults: 0, refusals: 0, tornLines: 0 };

  constructor(
    private readonly wording: Wording,
    private readonly settings: RewriteSettings,
    private readonly writes: boolean,
  ) {}

  get failed(): boolean {
    return this.counts.faults + this.counts.refusals > 0;
  }

  add(outcome: RewriteResult): void {
    const { counts, paint, settings } = this;
    counts.changed += outcome.changed;
    for (const torn of outcome.torn) {
      if (counts.tornLines++ < SHOWN && !settings.quiet && !settings.dryRun) sayAbout(torn, paint.yellow('left out'));
    }
    for (const [reason, count] of outcome.reasons) increase(this.reasons, reason, count);
    for (const [name, amount] of outcome.figures) increase(this.figures, name, amount);
    for (const warning of outcome.warnings) this.warnings.add(warning);
    for (const remark of outcome.remarks) say(remark);
    for (const notice of outcome.notices) sayAbout(notice, paint.yellow(notice.label));
    if (settings.dryRun && !settings.quiet) for (const edit of outcome.edits) sayEntry(entryForEdit(edit));
    for (const refusal of outcome.refusals) {
      if (counts.refusals++ < SHOWN) sayAbout(refusal, paint.red('not written'));
    }
    for (const finding of outcome.findings) {
      if (!fails(finding, settings)) increase(this.warningsLeft, finding.rule);
      else if (counts.faults++ < SHOWN) sayEntry(entryFor(finding, paint));
    }
  }

  /** `unwritten` is how many outputs were left as they were. */
  end(totals: Totals, unwritten: number): void {
    const { counts, paint, settings, wording } = this;
    for (const warning of [...this.warnings, ...(wording.warn?.(this.figures) ?? [])])
      say(`${paint.yellow('warning')}  ${safe(warning)}`);
    if (settings.quiet || totals.conversations === 0) return;
    const edits = sum(this.reasons.values(), (count) => count);
    const reasons = [...this.reasons].map(([reason, count]) => `${reason} ${figure(count)}`).join(', ');
    const phrases = [
      edits === 0
        ? 'no edits'
        : `${counts.changed > 0 ? `${figure(counts.changed)} changed by ` : ''}${counted(edits, 'edit')} (${reasons})`,
      ...(wording.describe?.(this.figures) ?? []),
      counts.refusals > 0 && paint.red(`${figure(counts.refusals)} not written`),
      counts.faults > 0 && paint.red(`${counted(counts.faults, 'fault')} left`),
      this.warningsLeft.size > 0 &&
        `${counted(
          sum(this.warningsLeft.values(), (count) => count),
          'warning',
        )} left (${[...this.warningsLeft.keys()].join(', ')})`,
      unwritten > 0 && paint.red(`${counted(unwritten, 'file')} not written`),
    ].filter(Boolean);
    const opening = `${wording.verb} ${describeTotals(totals)}:`;
    const closing = this.writes ? [] : ['Nothing was written.'];
    const line = [opening, `${phrases.join('; ')}.`, ...closing].join(' ');
    const fits = widthOf(line) <= (columnsOf(2) ?? Number.POSITIVE_INFINITY);
    say(fits ? line : [opening, ...phrases.map((phrase) => `  ${phrase}`), ...closing].join('\n'));
    sayUnreadFields(totals);
    if (counts.tornLines > 0 && this.writes && unwritten === 0 && settings.rejects === undefined) {
      say(`Left out ${counted(counts.tornLines, 'unreadable line')}; --rejects FILE would keep the bytes.`);
    }
  }
}

function sayAbout({ file, line, message }: Omit<Notice, 'label'>, label: string): void {
  sayEntry({ file, line, labels: [label], message: safe(message) });
}

function entryForEdit({ file, line, op, subject, tool, callId, newId, path, reason }: EditRecord): Entry {
  const about = [tool, callId, newId && `to ${newId}`].filter(Boolean).join(' ');
  return { file, line, labels: [`${op} ${subject}`], message: safe(about), details: [safe(path), `(${reason})`] };
}
