import type { Command } from 'commander';
import { fileFindingsOf } from '../../document/findings.js';
import { parseChunk } from '../../document/sections.js';
import { standardOutput } from '../../node/output.js';
import { measure } from '../../operations/stats/stats.js';
import { summarize } from '../../operations/stats/summary.js';
import { addTally, countFindings, emptyTally, type Tally } from '../../operations/stats/tally.js';
import type { TrailFilter } from '../../operations/trail/calls.js';
import { safeJson } from '../../util/escape.js';
import { settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import type { CommonSettings, Job, Outcome } from '../scan.js';
import { describeTotals, exitCodeOf, inputsNamed, scan } from '../scan.js';
import { paintFor, print, say, terminalWidth } from '../terminal.js';
import { areTrails, countTrails } from '../trails.js';

export function register(program: Command): void {
  const command = program.command('stats').description('show where the tokens and the money go');
  withInputs(command).action(async (names: string[]) => {
    process.exitCode = await run(names, settingsOf(command));
  });
  withExamples(
    command,
    'convopack stats log.jsonl',
    'convopack stats ~/.claude/projects',
    'convopack stats --budget 8k logs/',
    "convopack stats --each logs/ | jq 'select(.tokens > 8000)'",
  );
}

async function run(names: string[], settings: StatsSettings): Promise<number> {
  const inputs = await inputsNamed(names);
  if (await areTrails(inputs, settings)) return countTrails(inputs, settings);
  const total = emptyTally();
  const totals = await scan(inputs, job, settings, () => ({
    take({ tally, lines }) {
      addTally(total, tally);
      standardOutput.write(lines);
    },
  }));
  if (totals.conversations > 0 && !settings.each) {
    const stats = summarize(total, settings);
    if (settings.format === 'json') standardOutput.write(`${safeJson(stats)}\n`);
    else {
      const { renderStats } = await import('../views/stats.js');
      print(renderStats(stats, settings.budget, paintFor(1), terminalWidth()));
    }
  }
  if (totals.skipped.length > 0 && totals.conversations > 0 && !settings.quiet) say(`Read ${describeTotals(totals)}.`);
  return exitCodeOf(totals, false);
}

interface StatsSettings extends CommonSettings, TrailFilter {
  format?: 'text' | 'json';
  each?: boolean;
}

interface Measured extends Outcome {
  tally: Tally;
  /** The JSON lines that `--each` prints. */
  lines: string;
}

export const job: Job<StatsSettings, Measured> = {
  name: 'stats',
  threaded: true,
  run(chunk, settings) {
    const tally = emptyTally();
    let lines = '';
    for (const section of parseChunk(chunk, settings, true)) {
      countFindings(tally, fileFindingsOf(section, settings));
      for (const { revision, line } of section.conversations) {
        const own = settings.each ? emptyTally() : tally;
        measure(own, revision, settings);
        if (own === tally) continue;
        addTally(tally, own);
        const format = revision.transcript.format.name;
        lines += `${safeJson({ file: section.file, line, format, ...summarize(own, settings) })}\n`;
      }
    }
    return { conversations: tally.counts.conversations, tally, lines };
  },
};
