import type { Stats } from '../../stats/summary.js';
import { counted, figure, type Paint, placeOf, safe } from '../terminal.js';
import { table } from './table.js';

const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];
const LEVELS = '▁▂▃▄▅▆▇█';
const TOOLS_SHOWN = 12;
const NAME_LENGTH = 32;

export function renderStats(stats: Stats, budget: number | undefined, paint: Paint, width: number): string {
  const barWidth = Math.max(4, Math.min(24, width - 76));
  const percent = (tokens: number): string => `${((100 * tokens) / (stats.tokens || 1)).toFixed(1)}%`;
  const share = (tokens: number): string[] => [
    figure(tokens),
    percent(tokens),
    paint.cyan(bar(tokens / (stats.tokens || 1), barWidth)),
  ];
  const section = (header: string[], rows: string[][], alignment: string): string[] =>
    rows.length === 0
      ? []
      : [
          '',
          ...table(
            [header.map((cell, column) => (column === 0 ? paint.bold(cell) : paint.dim(cell))), ...rows],
            alignment,
          ),
        ];
  const breakdown = (title: string, tokens: Record<string, number>): string[] => {
    const rows = Object.entries(tokens)
      .filter(([, amount]) => amount > 0)
      .sort(([, a], [, b]) => b - a);
    return section(
      [title, 'tokens', 'share'],
      rows.map(([name, amount]) => [name.replace('toolDefinitions', 'tool definitions'), ...share(amount)]),
      'lrrl',
    );
  };
  const { sizes, faults, byTool, growth, conversations, loops, collapsible } = stats;

  const lines = [
    [
      counted(conversations, 'conversation'),
      counted(stats.messages, 'message'),
      counted(stats.toolCalls, 'call'),
      counted(stats.toolResults, 'result'),
      `${paint.bold(counted(stats.tokens, 'token'))}${stats.estimated ? ' (estimated)' : ''}`,
    ].join(', '),
    ...breakdown('By role', stats.byRole),
    ...breakdown('By kind', stats.byKind),
    ...section(
      ['By tool', 'calls', 'errors', 'tokens', 'share'],
      byTool
        .slice(0, TOOLS_SHOWN)
        .map(({ name, calls, errors, errorRate, tokens }) => [
          short(name),
          figure(calls),
          errors > 0 ? paint.red(`${figure(errors)} (${Math.round(100 * errorRate)}%)`) : '0',
          ...share(tokens),
        ]),
      'lrrrrl',
    ),
    ...(byTool.length > TOOLS_SHOWN
      ? [paint.dim(`and ${counted(byTool.length - TOOLS_SHOWN, 'more tool')}; --format json lists all`)]
      : []),
    ...section(
      ['Largest results', 'tokens', 'where'],
      stats.largestResults.map((result) => [
        short(result.tool),
        figure(result.tokens),
        tailOf(placeOf(result), width - NAME_LENGTH - 14),
      ]),
      'lrl',
    ),
    ...section(
      ['Loops', 'times', 'saves', 'where'],
      loops.largest.map((loop) => [
        short(loop.kind === 'error' ? `one error: ${loop.tools[0]}` : loop.tools.join(' → ')),
        figure(loop.repeats),
        figure(loop.saved),
        tailOf(placeOf(loop), width - NAME_LENGTH - 21),
      ]),
      'lrrl',
    ),
    ...(loops.count > loops.largest.length
      ? [paint.dim(`and ${counted(loops.count - loops.largest.length, 'more loop')}; validate lists all`)]
      : []),
    ...(collapsible.results > 0
      ? [
          '',
          `${paint.bold('Repeats')}  collapse would fold ${counted(collapsible.results, 'result')} and save ${counted(collapsible.saved, 'token')} (${percent(collapsible.saved)})`,
        ]
      : []),
    ...section(
      ['Billed, as logged', 'responses', 'input', 'cache read', 'cache write', 'output'],
      (stats.usage ?? []).map(({ model, responses, input, cacheRead, cacheWrite, output }) => [
        short(model),
        ...[responses, input, cacheRead, cacheWrite, output].map(figure),
      ]),
      'lrrrrr',
    ),
    ...section(
      ['Size', ...Object.keys(sizes)],
      conversations > 1 ? [['tokens', ...Object.values(sizes).map(figure)]] : [],
      'lrrrrr',
    ),
    ...(budget === undefined
      ? []
      : [
          '',
          `${paint.bold('Over budget')}  ${figure(stats.overBudget ?? 0)} of ${counted(conversations, 'conversation')} exceed ${figure(budget)} tokens`,
        ]),
    '',
    `${paint.bold(conversations > 1 ? 'Growth of the largest' : 'Growth')}  ${paint.cyan(sparkline(growth, width - 44))}  ${figure(growth[0] ?? 0)} → ${figure(growth.at(-1) ?? 0)}`,
    '',
    `${paint.bold('Faults')}  ${counted(faults.errors, 'error')}, ${counted(faults.warnings, 'warning')}`,
    ...table(
      Object.entries(faults.byRule).map(([rule, count]) => [rule, figure(count)]),
      'lr',
    ),
  ];
  return `${lines.join('\n')}\n`;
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

const short = (name: string): string => safe(name.length > NAME_LENGTH ? `${name.slice(0, NAME_LENGTH - 1)}…` : name);
const tailOf = (place: string, room: number): string =>
  place.length > room && room > 20 ? `…${place.slice(1 - room)}` : place;
