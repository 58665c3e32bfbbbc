import type { Command } from 'commander';
import type { ValidateOptions } from '../../options.js';
import { settingsOf } from '../config.js';
import { tokens, withExamples, withInputFlags } from '../flags.js';
import { validateJob } from '../jobs/validate.js';
import { openReporting, type ReportSettings, withReportFlags } from '../reporting.js';
import { type CommonSettings, describeTotals, inputsNamed, scan } from '../scan.js';

interface Settings extends CommonSettings, ValidateOptions, ReportSettings {
  budget?: number;
}

export function register(program: Command): void {
  const command = program
    .command('validate')
    .description('report what a provider would refuse')
    .addOption(tokens('-b, --budget <tokens>', 'fail a conversation that is longer than this, as 8000 or 8k'));
  withInputFlags(withReportFlags(command)).action(async (names: string[]) => {
    process.exitCode = await run(names, settingsOf(command));
  });
  withExamples(command, 'convopack validate logs/', 'convopack validate --target portable --strict request.json');
}

async function run(names: string[], settings: Settings): Promise<number> {
  const inputs = await inputsNamed(names);
  const reporting = await openReporting(settings, inputs);
  const totals = await scan(inputs, validateJob, { ...settings, limit: settings.budget }, (input) => ({
    take: ({ findings }) => reporting.take(findings),
    end: (whole) => (whole ? reporting.checked(input) : undefined),
  }));
  return reporting.end(totals, `Checked ${describeTotals(totals)}`);
}
