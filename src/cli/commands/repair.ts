import type { Command } from 'commander';
import { settingsOf } from '../config.js';
import { withExamples, withInputFlags, withOutputFlags, withRepairFlags } from '../flags.js';
import { repairJob } from '../jobs/repair.js';
import { runRewriter } from '../rewriting.js';

export function register(program: Command): void {
  const command = program.command('repair').description('mend what validate reports, losing nothing');
  withInputFlags(withOutputFlags(withRepairFlags(command))).action(async (names: string[]) => {
    process.exitCode = await runRewriter(names, { job: repairJob, verb: 'Checked' }, settingsOf(command));
  });
  withExamples(
    command,
    'convopack repair log.jsonl > mended.jsonl',
    'convopack repair --diff log.jsonl',
    'convopack repair --write --rejects rejects.jsonl logs/',
  );
}
