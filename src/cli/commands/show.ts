import type { Command } from 'commander';
import { optionsOf, PREVIEWED } from '../../context.js';
import { parseChunk } from '../../document/sections.js';
import type { Input } from '../../node/inputs.js';
import { standardOutput } from '../../node/output.js';
import { ISOLATED } from '../../node/threads/job.js';
import type { TrailFilter } from '../../operations/trail/calls.js';
import { ConvopackError } from '../../util/errors.js';
import { safeLines } from '../../util/escape.js';
import { settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import { describeTotals, exitCodeOf, inputsNamed, type Job, scan } from '../scan.js';
import { colourful, isTerminal, paintFor, plain, print, safe, say, terminalWidth } from '../terminal.js';
import { areTrails, showTrails } from '../trails.js';
import type { Drawn, PageSettings, Sections } from '../views/html/write.js';

export function register(program: Command): void {
  const command = program.command('show').description('draw the conversation, with its pairs and faults');
  withInputs(command).action(async (names: string[]) => {
    const settings = settingsOf<ShowSettings>(command);
    const { html = /\.html?$/i.test(settings.output ?? '') } = settings;
    const look = { width: pageWidth(), coloured: paintFor(1).level > 0 };
    process.exitCode = await run(names, { ...settings, ...look, html, packing: packingOf(command) });
  });
  withExamples(
    command,
    'convopack show session.jsonl',
    'convopack show --tail 20 latest',
    'convopack show --grep ENOENT -C 1 logs/',
    'convopack show --faults logs/',
    'convopack show --around 120 --full -C 0 session.jsonl',
    'convopack show --html -b 100k -o session.html latest',
  );
}

/** Piped into a pager, the output still ends up on the terminal. */
function pageWidth(): number {
  const paged = !isTerminal(1) && !process.env.COLUMNS && isTerminal(2);
  return (paged && process.stderr.columns) || terminalWidth();
}

/** The settings that `pack` would have with the same flags, so with its own section of the config file. */
function packingOf(show: Command): PageSettings['packing'] {
  const flags = show.opts();
  if (flags.budget === undefined) {
    const stray = show.options.find(
      (option) => PREVIEWED.includes(option.attributeName()) && option.attributeName() in flags,
    );
    if (stray) throw new ConvopackError(`${stray.long} changes what pack would keep: add --html and a --budget`);
    return undefined;
  }
  const pack = show.parent?.commands.find((command) => command.name() === 'pack') as Command;
  for (const [name, value] of Object.entries(flags)) pack.setOptionValueWithSource(name, value, 'cli');
  return optionsOf(settingsOf(pack));
}

async function run(names: string[], settings: ShowSettings): Promise<number> {
  const { output, quiet, html, packing } = settings;
  if (!html && output !== undefined)
    throw new ConvopackError('--output is for a page: add --html, or redirect the text with >');
  if (!html && packing) throw new ConvopackError('--budget is for a page: add --html, or run pack --explain --dry-run');
  const inputs = await inputsNamed(names);
  if (await areTrails(inputs, settings)) {
    const flag = html ? 'html' : (['grep', 'tail'] as const).find((name) => settings[name] !== undefined);
    if (flag) throw new ConvopackError(`--${flag} is for conversations, and this is a trail`);
    return showTrails(inputs, settings);
  }
  const { totals, drawn, refused } = html
    ? await (await import('../views/html/write.js')).writePage(inputs, job, settings)
    : await printTimelines(inputs, settings);
  if (!drawn && totals.conversations > 0) explainNothing(settings, describeTotals(totals));
  if (drawn && output !== undefined && !quiet) say(`Wrote ${safe(output)}.`);
  return exitCodeOf(totals, refused);
}

async function printTimelines(inputs: readonly Input[], settings: ShowSettings): Promise<Drawn> {
  let drawn = false;
  const totals = await scan(inputs, job, settings, () => ({
    take({ bytes, rest = [] }) {
      // Every timeline opens with a blank line, which the first does not need.
      standardOutput.write(drawn ? bytes : bytes.subarray(1));
      drawn ||= bytes.length > 0;
      for (const text of rest) print(text);
    },
  }));
  return { totals, drawn, refused: false };
}

function explainNothing({ around, faults, grep, quiet }: ShowSettings, read: string): void {
  if (around && !faults && grep === undefined) {
    const message = around.message === undefined ? '' : `message ${around.message} of a `;
    throw new ConvopackError(
      `there is no ${message}conversation on line ${around.line}: leave out --around to see all`,
    );
  }
  const wanted = faults ? 'faults' : grep === undefined ? 'messages' : 'matches';
  const matching = faults && grep !== undefined ? ' that match' : '';
  if (!quiet) say(`No ${wanted}${matching} ${around ? `near line ${around.line}` : `in ${read}`}.`);
}

interface ShowSettings extends PageSettings, TrailFilter {
  html?: boolean;
  width: number;
  coloured: boolean;
}

interface Shown extends Sections {
  /** What follows, from the first long conversation on. It is drawn while it is printed, so only the main thread gives it. */
  rest?: Iterable<string>;
}

export const job: Job<ShowSettings, Shown> = {
  name: 'show',
  threaded: true,
  async run(chunk, settings) {
    if (settings.html) return (await import('../views/html/write.js')).drawSections(chunk, settings);
    const { isMainThread } = await import('node:worker_threads');
    const { isLong, textsOf, timelinesOf } = await import('../views/timeline/section.js');
    const { soughtBy } = await import('../views/timeline/narrow.js');
    const { width, full, coloured } = settings;
    const look = { width, full, paint: coloured ? colourful : plain, sought: soughtBy(settings) };
    let conversations = 0;
    let text = '';
    const later: Iterable<string>[] = [];
    for (const section of parseChunk(chunk, settings, true)) {
      conversations += section.conversations.length;
      for (const timeline of timelinesOf(section, settings)) {
        const pieces = textsOf(timeline, look);
        if (later.length > 0) later.push(['\n'], pieces);
        else {
          text += '\n';
          if (isMainThread && !process.env[ISOLATED] && isLong(timeline)) later.push(pieces);
          else for (const piece of pieces) text += piece;
        }
      }
    }
    return { conversations, bytes: Buffer.from(safeLines(text)), rest: later.length > 0 ? chained(later) : undefined };
  },
};

function* chained<T>(lists: readonly Iterable<T>[]): Generator<T> {
  for (const list of lists) yield* list;
}
