import type { Finding } from '../../model/rule.js';
import { getOrCreate } from '../../util/collections.js';
import { flow } from '../flow.js';
import { type Entry, Listing } from '../listing.js';
import { counted, figure, type Paint, safe } from '../terminal.js';
import type { MakeReporter } from './reporter.js';
import { adviceFor } from './reporter.js';

const SHOWN_OF_EACH_RULE = 10;

/** The findings of one rule at one severity. */
interface Group {
  first: Finding;
  count: number;
  files: number;
  lastFile?: string;
}

const levelOf = ({ severity }: Finding, paint: Paint): string =>
  severity === 'error' ? paint.red(severity) : paint.yellow(severity);

export function entryFor(finding: Finding, paint: Paint): Entry {
  const { file, line, rule, message, path } = finding;
  const labels = [levelOf(finding, paint), paint.bold(rule)];
  return { file, line, labels, message: safe(message), details: path ? [paint.dim(`at ${safe(path)}`)] : [] };
}

export const text: MakeReporter = ({ paint, columns, showAll }) => {
  const listing = new Listing(paint, columns);
  const limit = showAll ? Number.POSITIVE_INFINITY : SHOWN_OF_EACH_RULE;
  const groups = new Map<string, Group>();
  const advised = new Set<string>();
  return {
    finding(finding) {
      // Findings are grouped by severity too, so that a rule's warnings never crowd out its errors.
      const key = `${finding.severity} ${finding.rule}`;
      const group = getOrCreate(groups, key, () => ({ first: finding, count: 0, files: 0 }));
      if (group.lastFile !== finding.file) group.files++;
      group.lastFile = finding.file;
      if (++group.count > limit) return '';

      const advice = adviceFor(finding);
      const isNew = !advised.has(key + advice);
      advised.add(key + advice);
      return listing.textOf({ ...entryFor(finding, paint), notes: isNew ? advice : [] });
    },
    end(_summary, _failures, skipped) {
      const all = [...groups.values()];
      const labels = [paint.dim('skipped')];
      if (showAll) return skipped.map((file) => listing.textOf({ file, labels, message: 'no conversation' })).join('');
      const lines = all.some(({ count }) => count > limit) ? countsOf(all, limit, paint) : [];
      return lines
        .flatMap((line) => flow(line, columns ?? Number.POSITIVE_INFINITY, 2).map((row) => `${row}\n`))
        .join('');
    },
  };
};

function countsOf(groups: readonly Group[], limit: number, paint: Paint): string[] {
  const rank = ({ first }: Group): number => (first.severity === 'error' ? 0 : 1);
  const width = Math.max(...groups.map(({ count }) => figure(count).length));
  const rows = groups
    .toSorted((a, b) => rank(a) - rank(b) || b.count - a.count)
    .map(({ first, count, files }) => {
      const hidden = count > limit ? paint.dim(` (${figure(count - limit)} more than shown)`) : '';
      const rule = `${levelOf(first, paint)}  ${paint.bold(first.rule)}`;
      return `  ${figure(count).padStart(width)}  ${rule} in ${counted(files, 'file')}${hidden}`;
    });
  return ['', `Only the first ${limit} of each rule are shown; --show-all lists the rest. In all:`, ...rows];
}
