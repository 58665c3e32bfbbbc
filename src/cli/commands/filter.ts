import type { Command } from 'commander';
import { ArrayJoiner } from '../../document/arrays.js';
import { Filter, type Judged, judge } from '../../document/filter.js';
import type { Input } from '../../node/inputs.js';
import type { OutputOptions } from '../../node/write/output-set.js';
import { Duplicates } from '../../rules/lint/duplicates.js';
import { settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import { openOutputs, refuseSharing } from '../rewriting.js';
import {
  type CommonSettings,
  describeTotals,
  exitCodeOf,
  inputsNamed,
  type Job,
  type Receiver,
  sayUnreadFields,
  scan,
} from '../scan.js';
import { counted, figure, say } from '../terminal.js';

interface Settings extends CommonSettings, OutputOptions {}

export function register(program: Command): void {
  const command = program.command('filter').description('keep the conversations that pass validate, byte for byte');
  withInputs(command).action(async (names: string[]) => {
    process.exitCode = await run(names, settingsOf(command));
  });
  withExamples(
    command,
    'convopack filter --lint --strict train.jsonl -o ok.jsonl --rejects bad.jsonl',
    'convopack repair train.jsonl | convopack filter -b 4k --tokenizer models/qwen3',
  );
}

export const job: Job<Settings, Judged> = { name: 'filter', threaded: true, run: judge };

async function run(names: string[], given: Settings): Promise<number> {
  const settings = { ...given, limit: given.budget };
  const inputs = await inputsNamed(names);
  const outputs = await openOutputs(job.name, inputs, settings);
  const filter = new Filter(settings, new Duplicates());

  const receiverFor = (input: Input): Receiver<Judged> => {
    const destination = outputs.destinationOf(input);
    const joiner = new ArrayJoiner();
    let begun = false;
    return {
      async take(judged, layout, stored) {
        begun = true;
        refuseSharing(outputs, inputs, input, layout);
        const { output: kept, rejects } = filter.part(judged);
        const output = judged.array ? joiner.add(kept, judged.array) : kept;
        const changed = rejects.length > 0;
        // Leaving conversations out is the job, so it is a loss only where the input itself is replaced.
        const losesConversation = changed && destination.replaces !== undefined;
        await outputs.write(destination, input, { output, rejects, edits: [], changed, losesConversation }, stored);
      },
      end: (whole) => outputs.end(destination, whole || !(begun || input.named)),
    };
  };

  const totals = await scan(inputs, job, settings, receiverFor);
  outputs.close();
  if (!settings.quiet && totals.conversations > 0) {
    say(`Filtered ${describeTotals(totals)}: ${describe(filter)}.${outputs.writes ? '' : ' Nothing was written.'}`);
    if (filter.warnings.size > 0)
      say(`Kept in spite of warnings, which --strict would leave out: ${byRule(filter.warnings)}.`);
    sayUnreadFields(totals);
  }
  const { withheld, failed } = outputs.counts;
  return failed > 0 ? 2 : exitCodeOf(totals, withheld > 0);
}

function describe({ kept, rejected, rejectedLines, reasons }: Filter): string {
  const lines = rejectedLines > 0 ? `, and ${counted(rejectedLines, 'line')} with no conversation` : '';
  return `kept ${figure(kept)}, left out ${figure(rejected)}${lines}${reasons.size > 0 ? ` (${byRule(reasons)})` : ''}`;
}

function byRule(counts: ReadonlyMap<string, number>): string {
  const commonestFirst = [...counts].sort(([, a], [, b]) => b - a);
  return commonestFirst.map(([rule, count]) => `${rule} ${figure(count)}`).join(', ');
}
