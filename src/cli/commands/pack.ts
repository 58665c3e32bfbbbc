import type { Command } from 'commander';
import { parsePins } from '../../pack/pins.js';
import { STRATEGY_NAMES } from '../../pack/strategies.js';
import { settingsOf } from '../config.js';
import { choice, list, tokens, withExamples, withInputFlags, withOutputFlags, withRepairFlags } from '../flags.js';
import { type PackSettings, packJob } from '../jobs/pack.js';
import { runRewriter } from '../rewriting.js';
import { counted } from '../terminal.js';

export function register(program: Command): void {
  const command = program
    .command('pack')
    .description('repair, then fit a token budget with every pair whole')
    .addOption(tokens('-b, --budget <tokens>', "as 8000 or 8k (default: the model's context window)"))
    .addOption(tokens('--reserve <tokens>', 'leave this much of the budget free for the reply'))
    .addOption(
      choice('--strategy <name>', 'what to keep: the newest (default), the oldest, or by score', STRATEGY_NAMES),
    )
    .addOption(
      list(
        '--pin <pins>',
        'always keep: system, first-user, last-user, last, tool:NAME, message indexes, or none (default: system,last-user,last)',
      ),
    )
    .option('--no-repair', 'pack the input as it is')
    .option('--explain', 'show each unit, its tokens, and why it was kept or dropped');
  withInputFlags(withOutputFlags(withRepairFlags(command))).action(async (names: string[]) => {
    const settings = settingsOf<PackSettings>(command);
    const describe = (figures: ReadonlyMap<string, number>): string =>
      `${counted(figures.get('tokens') ?? 0, 'token')} kept`;
    process.exitCode = await runRewriter(
      names,
      { job: packJob, verb: 'Packed', describe },
      { ...settings, pin: parsePins(settings.pin) },
    );
  });
  withExamples(
    command,
    'cat log.jsonl | convopack pack -b 8k',
    'convopack pack --model gpt-4o --reserve 4k request.json',
    'convopack pack -b 2k --explain --dry-run log.jsonl',
  );
}
