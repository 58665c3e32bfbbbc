import { createContext } from '../../context.js';
import type { Chunk } from '../../document/chunks.js';
import { layoutOf } from '../../document/layout.js';
import { linesOf } from '../../document/lines.js';
import { stringify } from '../../json/text.js';
import { isObject } from '../../json/value.js';
import type { Format } from '../../model/format.js';
import type { Rule, Severity } from '../../model/rule.js';
import type { TargetName } from '../../model/target.js';
import { FORMATS, RULES } from '../../registry.js';
import { TARGET_NAMES } from '../../targets/hosts.js';
import { job as repairJob } from '../commands/repair.js';
import { flow } from '../flow.js';
import { firstSentenceOf } from '../reporters/reporter.js';
import { isTerminal, type Paint, safe } from '../terminal.js';
import { clipWords, table, wrap } from './fit.js';

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

export async function renderRule(rule: Rule, paint: Paint, width: number): Promise<string> {
  const { flags, ...example } = await showExample(rule);
  const [broken, mended] = [abridged(example.broken), abridged(example.mended)];
  const refusals = Object.entries(rule.refusals ?? {});
  const hang = Math.max(0, ...refusals.map(([api]) => api.length + 2));
  const rowsOf = (line: string): string[] => wrap(line, width - 4).map((row, index) => (index > 0 ? `  ${row}` : row));
  // A program gets each record on one line.
  const listed = (records: string[], others: string[], colour: Paint): string[] =>
    indented(
      records.flatMap((line) =>
        (isTerminal(1) ? rowsOf(line) : [line]).map((row) => (others.includes(line) ? row : colour(row))),
      ),
    );
  const lines = [
    paint.bold(rule.name),
    ...flow(rule.summary, width),
    ...scopeOf(rule).flatMap((sentence) => flow(sentence, width)),
    ...(refusals.length > 0
      ? [
          '',
          paint.bold('The provider answers'),
          ...table(refusals, 'll').flatMap((row) => flow(`  ${row}`, width, hang)),
        ]
      : []),
    '',
    paint.bold('Repair'),
    ...indented(flow(rule.remedy ?? 'None: only you can know the right fix.', width - 2)),
    ...(rule.advice ? ['', paint.bold('If validate finds nothing'), ...indented(flow(rule.advice, width - 2))] : []),
    ...(rule.sources
      ? ['', paint.bold('On record'), ...indented(rule.sources).flatMap((source) => flow(source, width, 2))]
      : []),
    '',
    ...flow(paint.bold('Broken') + (flags && ` (with ${flags})`), width, 2),
    ...listed(broken, mended, paint.red),
    '',
    paint.bold('Mended'),
    ...listed(mended, broken, paint.green),
  ];
  return `${lines.join('\n')}\n`;
}

export function renderAdvice(advice: string, paint: Paint, width: number): string {
  return `${[paint.bold('This fault cannot be seen offline, so no rule reports it.'), ...flow(advice, width)].join('\n')}\n`;
}

export function renderRuleList(paint: Paint, width: number): string {
  const room = Math.max(30, width - 2 - Math.max(...RULES.map(({ name }) => name.length)));
  const rows = RULES.map(({ name, summary }) => [paint.bold(name), clipWords(firstSentenceOf(summary), room)]);
  return `${table(rows, 'll').join('\n')}\n`;
}

const LEVELS = { error: 'An error', warning: 'A warning' } satisfies Record<Severity, string>;

/** Says where a rule applies, in a sentence for each severity that it can have. */
export function scopeOf(rule: Rule): string[] {
  const severityIn = (format: Format, target?: TargetName): Severity | undefined =>
    createContext({ target, lint: true })
      .rulesFor(format)
      .checks.find((check) => check.rule === rule)?.severity;
  return Object.entries(LEVELS).flatMap(([severity, level]) => {
    const formats = FORMATS.filter((format) => severityIn(format) === severity);
    const others = FORMATS.filter((format) => !formats.includes(format));
    const targets = TARGET_NAMES.filter((target) => others.some((format) => severityIn(format, target) === severity));
    const where = [
      formats.length > 0 && `in ${others.length === 0 ? 'every format' : formats.map(({ name }) => name).join(', ')}`,
      targets.length > 0 && `with the target ${targets.join(', ')}`,
    ].filter(Boolean);
    return where.length > 0 ? `${level} ${where.join('; and ')}${rule.lint ? ', with --lint' : ''}.` : [];
  });
}

/** A rule's example as text: broken, and as `repair` really mends it. */
export interface ShownExample {
  /** The flags under which the rule applies. */
  flags: string;
  broken: string[];
  mended: string[];
}

/** An example as a file: a list is one message a line, and a body is one line. */
export function chunkOf(example: unknown): Chunk {
  const records = (Array.isArray(example) ? example : [example]).map((record) => `${stringify(record)}\n`);
  const bytes = Buffer.from(
    example instanceof Uint8Array ? example : Buffer.from(typeof example === 'string' ? example : records.join('')),
  );
  return { file: 'example', layout: layoutOf(linesOf(bytes, 1, false), undefined) ?? 'messages', firstLine: 1, bytes };
}

export async function showExample({ name, example: { broken, mended, options = {} } }: Rule): Promise<ShownExample> {
  const repaired = async (): Promise<Uint8Array> =>
    (await repairJob.run(chunkOf(broken), createContext({ ...options, rules: { [name]: 'error' } }))).output;
  const after = Buffer.from(mended === undefined ? await repaired() : chunkOf(mended).bytes).toString();
  const show = (text: string): string[] =>
    isObject(broken) && !(broken instanceof Uint8Array) ? openedOut(JSON.parse(text)) : text.trimEnd().split('\n');
  const visible = (line: string): string => safe(line).replace('\ufeff', '\\ufeff');
  return {
    flags: Object.entries(options)
      .map(([flag, value]) => `--${flag === 'limit' ? 'budget' : flag}${value === true ? '' : ` ${value}`}`)
      .join(' '),
    broken: show(Buffer.from(chunkOf(broken).bytes).toString(broken instanceof Uint8Array ? 'latin1' : 'utf8'))
      .map(visible)
      .map((line) =>
        broken instanceof Uint8Array
          ? line.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`)
          : line,
      ),
    mended: show(after).map(visible),
  };
}

/** A body with each entry of its lists on a line. */
function openedOut(body: Record<string, unknown>): string[] {
  const fields = Object.entries(body).map(([key, value]) => {
    const entries =
      Array.isArray(value) && value.length > 0 ? `[\n  ${value.map(stringify).join(',\n  ')}\n]` : stringify(value);
    return `${stringify(key)}:${entries}`;
  });
  return `{${fields.join(',')}}`.split('\n');
}

const MAX_LINES = 16;
const KEPT_LINES = 5;

/** Shortens the examples of the rules about size, which have hundreds of entries or megabytes of data. */
export function abridged(lines: readonly string[]): string[] {
  const gap = `… ${lines.length - 2 * KEPT_LINES} more lines`;
  const kept = lines.length > MAX_LINES ? [...lines.slice(0, KEPT_LINES), gap, ...lines.slice(-KEPT_LINES)] : lines;
  return kept.map((line) => (line.length > 1000 ? `${line.slice(0, 200)} … ${line.slice(-100)}` : line));
}
