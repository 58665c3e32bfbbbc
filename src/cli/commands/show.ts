import { Chalk } from 'chalk';
import type { Command } from 'commander';
import { parseChunk } from '../../document/sections.js';
import { standardOutput } from '../../node/output.js';
import type { TrailFilter } from '../../operations/trail/calls.js';
import { ConvopackError } from '../../util/errors.js';
import { safeLines } from '../../util/escape.js';
import { settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import { type CommonSettings, describeTotals, exitCodeOf, inputsNamed, type Job, type Outcome, scan } from '../scan.js';
import { isTerminal, paintFor, print, say, terminalWidth } from '../terminal.js';
import { areTrails, showTrails } from '../trails.js';
import type { Narrowing } from '../views/timeline/narrow.js';

export function register(program: Command): void {
  const command = program.command('show').description('draw the conversation, with its pairs and faults');
  withInputs(command).action(async (names: string[]) => {
    const settings = settingsOf<ShowSettings>(command);
    process.exitCode = await run(names, { ...settings, width: pageWidth(), coloured: paintFor(1).level > 0 });
  });
  withExamples(
    command,
    'convopack show session.jsonl',
    'convopack show --tail 20 latest',
    'convopack show --grep ENOENT -C 1 logs/',
    'convopack show --faults logs/',
    'convopack show --around 120 --full -C 0 session.jsonl',
  );
}

/** Piped into a pager, the output still ends up on the terminal. */
function pageWidth(): number {
  const paged = !isTerminal(1) && !process.env.COLUMNS && isTerminal(2);
  return (paged && process.stderr.columns) || terminalWidth();
}

async function run(names: string[], settings: ShowSettings): Promise<number> {
  const inputs = await inputsNamed(names);
  if (await areTrails(inputs, settings)) {
    const flag = (['grep', 'tail'] as const).find((name) => settings[name] !== undefined);
    if (flag)
      throw new ConvopackError(`--${flag} is for conversations: narrow a trail with --run, --scope or --principal`);
    return showTrails(inputs, settings);
  }
  let drawn = false;
  const totals = await scan(inputs, job, settings, () => ({
    take({ bytes, rest = [] }) {
      // Every timeline opens with a blank line, which the first does not need.
      standardOutput.write(drawn ? bytes : bytes.subarray(1));
      drawn ||= bytes.length > 0;
      for (const text of rest) print(text);
    },
  }));
  if (!drawn && totals.conversations > 0) explainNothing(settings, describeTotals(totals));
  return exitCodeOf(totals, false);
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

interface ShowSettings extends CommonSettings, TrailFilter, Narrowing {
  full?: boolean;
  width: number;
  coloured: boolean;
}

interface Shown extends Outcome {
  bytes: Uint8Array;
  /** What follows, from the first long conversation on. It is drawn while it is printed, so only the main thread gives it. */
  rest?: Iterable<string>;
}

export const job: Job<ShowSettings, Shown> = {
  name: 'show',
  threaded: true,
  async run(chunk, settings) {
    const { isMainThread } = await import('node:worker_threads');
    const { isLong, textsOf, timelinesOf } = await import('../views/timeline/section.js');
    const { soughtBy } = await import('../views/timeline/narrow.js');
    const { width, full, coloured } = settings;
    const look = { width, full, paint: new Chalk({ level: coloured ? 1 : 0 }), sought: soughtBy(settings) };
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
          if (isMainThread && isLong(timeline)) later.push(pieces);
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
