/** The text of `stats`: a section for each kind of figure, fitted to the terminal. */
import stringWidth from 'string-width';
import type { Position } from '../../model/revision.js';
import { listed } from '../../model/unread.js';
import type { Cost } from '../../operations/stats/cost.js';
import type { UsageTotals } from '../../operations/stats/spending.js';
import type { Stats } from '../../operations/stats/summary.js';
import { counted, figure, type Paint, placeOf, safe } from '../terminal.js';
import { clip, fill, table, wrapPath } from './fit.js';

const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];
const LEVELS = '▁▂▃▄▅▆▇█';
const TOOLS_SHOWN = 12;
const DAYS_SHOWN = 14;
const SESSIONS_SHOWN = 10;
/** What the figures beside a name take, with a short bar. */
const FIGURES_WIDTH = 42;
const LONGEST_BAR = 24;

export function renderStats(stats: Stats, budget: number | undefined, paint: Paint, width: number): string {
  const view = new StatsView(stats, paint, width);
  const sections = [
    view.headline(),
    view.subagents(),
    view.loggedContext(),
    view.breakdown('By role', stats.byRole),
    view.breakdown('By kind', stats.byKind),
    view.unread(),
    view.tools(),
    view.largestResults(),
    view.loops(),
    view.repeats(),
    view.usage(),
    ...view.cost(),
    view.sizes(),
    budget === undefined ? [] : view.overBudget(budget),
    view.growth(),
    view.faults(),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? `${lines.join('\n')}\n` : [])).join('\n');
}

/** Each section gives its lines, or none if it has nothing to show. */
class StatsView {
  constructor(
    private readonly stats: Stats,
    private readonly paint: Paint,
    private readonly width: number,
  ) {}

  headline(): string[] {
    const { stats, paint } = this;
    const tokens = counted(stats.tokens, 'token');
    const counts = [
      `${counted(stats.conversations, 'conversation')},`,
      `${counted(stats.messages, 'message')},`,
      `${counted(stats.toolCalls, 'call')},`,
      `${counted(stats.toolResults, 'result')},`,
      `${tokens}${stats.estimated ? ' (estimated)' : ''}`,
    ];
    return fill(counts, ' ', this.width).map((row) => row.replace(tokens, paint.bold(tokens)));
  }

  subagents(): string[] {
    if (!this.stats.ofSubagents) return [];
    const { toolCalls, toolResults } = this.stats.ofSubagents;
    const more = `${counted(toolCalls, 'more call')} and ${counted(toolResults, 'result')}`;
    return this.line('Subagents', `${more} in the same file, which the client does not send again.`);
  }

  loggedContext(): string[] {
    if (!this.stats.loggedContext) return [];
    const { conversations, logged, counted: ours } = this.stats.loggedContext;
    const where = this.stats.conversations > 1 ? ` in ${counted(conversations, 'conversation')}` : '';
    const why = logged > ours ? ' A client also sends what it does not log, such as its prompt and tools.' : '';
    return this.line(
      'Context',
      `${counted(logged, 'token')} as logged${where}, and ${figure(ours)} as counted here.${why}`,
    );
  }

  breakdown(title: string, tokens: Record<string, number>): string[] {
    const amounts = Object.entries(tokens)
      .filter(([, amount]) => amount > 0)
      .sort(([, a], [, b]) => b - a);
    const rows = amounts.map(([name, amount]) => [
      name.replace('toolDefinitions', 'tool definitions'),
      ...this.share(amount),
    ]);
    const shares = amounts.map(([, amount]) => amount / this.stats.tokens);
    return this.withBars(this.table([title, 'tokens', 'share'], rows), shares);
  }

  tools(): string[] {
    const { byTool } = this.stats;
    const shown = byTool.slice(0, TOOLS_SHOWN);
    const rows = shown.map(({ name, calls, errors, errorRate, tokens }) => {
      const failures = errors > 0 ? this.paint.red(`${figure(errors)} (${Math.round(100 * errorRate)}%)`) : '0';
      return [this.short(name), figure(calls), failures, ...this.share(tokens)];
    });
    const shares = shown.map(({ tokens }) => tokens / this.stats.tokens);
    return [
      ...this.withBars(this.table(['By tool', 'calls', 'errors', 'tokens', 'share'], rows), shares),
      ...this.more(byTool.length - rows.length, 'more tool'),
    ];
  }

  largestResults(): string[] {
    const { largestResults } = this.stats;
    const rows = largestResults.map(({ tool, tokens }) => [this.short(tool), figure(tokens)]);
    return this.withPlaces(this.table(['Largest results', 'tokens'], rows), largestResults);
  }

  loops(): string[] {
    const { count, largest } = this.stats.loops;
    const rows = largest.map((loop) => [
      this.short(loop.kind === 'error' ? `one error: ${loop.tools[0]}` : loop.tools.join(' → ')),
      figure(loop.repeats),
      figure(loop.saved),
    ]);
    return [
      ...this.withPlaces(this.table(['Loops', 'times', 'saves'], rows), largest),
      ...this.more(count - rows.length, 'more loop', 'validate'),
    ];
  }

  unread(): string[] {
    const { unread } = this.stats;
    return unread ? this.line('Unread', `text in ${listed(unread)} is counted, though not understood`) : [];
  }

  repeats(): string[] {
    const { results, saved } = this.stats.collapsible;
    if (results === 0) return [];
    const saving = `${counted(saved, 'token')} (${this.percent(saved)})`;
    return this.line('Repeats', `collapse would fold ${counted(results, 'result')} and save ${saving}`);
  }

  /** Whole figures are shown where they fit. */
  usage(): string[] {
    const tableOf = (write: (amount: number) => string, heads: string[]): string[] =>
      this.table(
        ['Billed, as logged', ...heads],
        (this.stats.usage ?? []).map(({ model, responses, input, cacheRead, cacheWrite, output }) => [
          this.short(model),
          ...[responses, input, cacheRead, cacheWrite, output].map(write),
        ]),
      );
    const whole = tableOf(figure, ['responses', 'input', 'cache read', 'cache write', 'output']);
    if (stringWidth(whole[0] ?? '') <= this.width) return whole;
    return tableOf(rounded, ['count', 'input', 'cache hit', 'write', 'output']);
  }

  cost(): string[][] {
    const { cost } = this.stats;
    if (!cost) return [];
    const { total, unpriced, byModel, byDay, bySession } = cost;
    const section = <Row extends Cost & UsageTotals>(
      title: string,
      rows: Row[],
      nameOf: (row: Row) => string,
    ): string[] => {
      const cells = rows.map((row) => [this.short(nameOf(row)), figure(row.responses), priceOf(row)]);
      const dearest = Math.max(...rows.map((row) => row.cost ?? 0));
      const shares = rows.map((row) => (row.cost ?? 0) / dearest);
      return this.withBars(this.table([title, 'responses', 'cost'], cells), shares);
    };
    const missing =
      unpriced.length > 0
        ? `no price is known for ${safe(unpriced.join(', '))}: a config file's "models" can give one`
        : '';
    const sum = total === null ? '' : `${dollars(total)}, as logged or at list prices`;
    const days = section('Cost by day', byDay.slice(-DAYS_SHOWN), ({ day }) => day ?? 'undated');
    const sessions = section('Cost by session', bySession.slice(0, SESSIONS_SHOWN), ({ session }) => session);
    return [
      this.line('Cost', [sum, missing].filter(Boolean).join('; ') || 'nothing was billed'),
      section('Cost by model', byModel, ({ model }) => model),
      [...days, ...this.more(byDay.length - DAYS_SHOWN, 'earlier day')],
      [...sessions, ...this.more(bySession.length - SESSIONS_SHOWN, 'more session')],
    ];
  }

  sizes(): string[] {
    const { sizes, conversations } = this.stats;
    if (conversations <= 1) return [];
    return this.table(['Size', ...Object.keys(sizes)], [['tokens', ...Object.values(sizes).map(figure)]]);
  }

  overBudget(budget: number): string[] {
    const { overBudget = 0, conversations } = this.stats;
    const share = `${figure(overBudget)} of ${counted(conversations, 'conversation')}`;
    return this.line('Over budget', `${share} exceed ${figure(budget)} tokens`);
  }

  growth(): string[] {
    const { growth, conversations } = this.stats;
    const title = conversations > 1 ? 'Growth of the largest' : 'Growth';
    const ends = `${figure(growth[0] ?? 0)} → ${figure(growth.at(-1) ?? 0)}`;
    const curve = sparkline(growth, this.width - `${title}    ${ends}`.length);
    return [`${this.paint.bold(title)}  ${this.paint.cyan(curve)}  ${ends}`];
  }

  faults(): string[] {
    const { errors, warnings, byRule } = this.stats.faults;
    const rows = Object.entries(byRule).map(([rule, count]) => [rule, figure(count)]);
    return [
      ...this.line('Faults', `${counted(errors, 'error')}, ${counted(warnings, 'warning')}`),
      ...table(rows, 'lr'),
    ];
  }

  /** A title, and text that wraps beside it. */
  private line(title: string, text: string): string[] {
    const rows = fill(text.split(' '), ' ', Math.max(20, this.width - title.length - 2));
    return rows.map((row, index) => `${index === 0 ? this.paint.bold(title) : ' '.repeat(title.length)}  ${row}`);
  }

  /** A column of names, and then columns of figures, so that all rows are equally wide. */
  private table(header: string[], rows: string[][]): string[] {
    const painted = header.map((cell, column) => (column === 0 ? this.paint.bold(cell) : this.paint.dim(cell)));
    return rows.length === 0 ? [] : table([painted, ...rows], 'l'.padEnd(header.length, 'r'));
  }

  private withBars([header, ...rows]: string[], shares: readonly number[]): string[] {
    if (header === undefined) return [];
    const room = Math.max(0, Math.min(LONGEST_BAR, this.width - stringWidth(header) - 2));
    return [header, ...rows.map((row, index) => `${row}  ${this.paint.cyan(bar(shares[index] || 0, room))}`.trimEnd())];
  }

  /** A place is never cut, so that it can be opened. If one is too long for its row, each goes below its own. */
  private withPlaces([header, ...rows]: string[], positions: readonly Position[]): string[] {
    if (header === undefined) return [];
    const places = positions.map(placeOf);
    const room = this.width - stringWidth(header) - 2;
    if (places.every((place) => stringWidth(place) <= room))
      return [`${header}  ${this.paint.dim('where')}`, ...rows.map((row, index) => `${row}  ${places[index]}`)];
    const below = (place = ''): string[] => wrapPath(place, this.width - 2).map((row) => `  ${this.paint.dim(row)}`);
    return [header, ...rows.flatMap((row, index) => [row, ...below(places[index])])];
  }

  private more(hidden: number, noun: string, lister = '--format json'): string[] {
    return hidden > 0 ? [this.paint.dim(`and ${counted(hidden, noun)}; ${lister} lists all`)] : [];
  }

  private short(name: string): string {
    return clip(safe(name), Math.max(16, this.width - FIGURES_WIDTH));
  }

  private percent(tokens: number): string {
    return `${((100 * tokens) / (this.stats.tokens || 1)).toFixed(1)}%`;
  }

  private share(tokens: number): string[] {
    return [figure(tokens), this.percent(tokens)];
  }
}

function bar(share: number, width: number): string {
  const eighths = Math.round(share * width * 8);
  return '█'.repeat(eighths >> 3) + EIGHTHS[eighths & 7];
}

function sparkline(values: readonly number[], room: number): string {
  const step = Math.ceil(values.length / Math.max(8, room));
  const highest = Math.max(1, ...values);
  const shown = values.filter((_, index) => (values.length - 1 - index) % step === 0);
  return shown.map((value) => LEVELS[Math.round(((LEVELS.length - 1) * value) / highest)]).join('');
}

/** At most five characters, as in 17.7M. */
export function rounded(amount: number): string {
  const unit = [0, 1, 2, 3, 4].findLast((power) => amount >= 0.9995 * 1000 ** power) ?? 0;
  return unit < 1 ? String(amount) : `${Number((amount / 1000 ** unit).toPrecision(3))}${'kMGT'[unit - 1]}`;
}

function dollars(amount: number): string {
  if (amount > 0 && amount < 0.005) return '<$0.01';
  const [whole, cents] = amount.toFixed(2).split('.');
  return `$${figure(Number(whole))}.${cents}`;
}

/** A plus says that some responses have no price, and are not in the sum. */
export function priceOf({ cost, unpriced }: Cost): string {
  if (cost === null) return unpriced.length > 0 ? 'no price' : '-';
  return `${dollars(cost)}${unpriced.length > 0 ? '+' : ''}`;
}
