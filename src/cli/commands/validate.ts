import type { Command } from 'commander';
import { standardOutput } from '../../io/output.js';
import type { ValidateOptions } from '../../options.js';
import { fails } from '../../rules/validate.js';
import { settingsOf } from '../config.js';
import { choice, withExamples, withInputFlags } from '../flags.js';
import { validateJob } from '../jobs/validate.js';
import { REPORTERS, type ReporterName } from '../reporters/index.js';
import { type CommonSettings, describeTotals, exitCodeOf, inputsNamed, scan } from '../scan.js';
import { counted, paintFor, say } from '../terminal.js';

interface Settings extends CommonSettings, ValidateOptions {
  format: ReporterName;
}

export function register(program: Command): void {
  const command = program
    .command('validate')
    .description('report what a provider would refuse')
    .addOption(choice('--format <reporter>', 'how to report', Object.keys(REPORTERS)).default('text'));
  withInputFlags(command).action(async (names: string[]) => {
    process.exitCode = await run(names, settingsOf(command));
  });
  withExamples(command, 'convopack validate logs/', 'convopack validate --target portable --strict request.json');
}

async function run(names: string[], settings: Settings): Promise<number> {
  const reporter = REPORTERS[settings.format](paintFor(1));
  const counts = { error: 0, warning: 0 };
  const totals = await scan(await inputsNamed(names), validateJob, settings, () => ({
    take({ findings }) {
      for (const { severity } of findings) counts[severity]++;
      const shown =
        settings.quiet && settings.format === 'text'
          ? findings.filter((finding) => fails(finding, settings))
          : findings;
      standardOutput.write(shown.map(reporter.finding).join(''));
    },
  }));
  const { files, conversations, skipped } = totals;
  standardOutput.write(reporter.end({ files, conversations, errors: counts.error, warnings: counts.warning, skipped }));
  if (!settings.quiet && conversations > 0) {
    say(`Checked ${describeTotals(totals)}: ${counted(counts.error, 'error')}, ${counted(counts.warning, 'warning')}.`);
  }
  return exitCodeOf(totals, counts.error > 0 || (Boolean(settings.strict) && counts.warning > 0));
}
