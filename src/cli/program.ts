import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import * as audit from './commands/audit.js';
import * as collapse from './commands/collapse.js';
import * as convert from './commands/convert.js';
import * as explain from './commands/explain.js';
import * as pack from './commands/pack.js';
import * as proxy from './commands/proxy.js';
import * as repair from './commands/repair.js';
import * as show from './commands/show.js';
import * as stats from './commands/stats.js';
import * as validate from './commands/validate.js';
import { count, withExamples } from './flags.js';

const readsInputs = (command: Command): boolean => command.options.some(({ long }) => long === '--from');

export function createProgram(): Command {
  const program = new Command('convopack')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('(--help lists the options)')
    .exitOverride();
  for (const command of [pack, validate, repair, stats, show, convert, collapse, proxy, audit, explain])
    command.register(program);
  for (const command of program.commands.filter(readsInputs)) {
    command.addOption(
      count('-j, --jobs <count>', 'how many threads share a large input (default: all cores)', 1).helpGroup('General:'),
    );
  }
  return withExamples(
    program,
    'cat log.jsonl | convopack pack -b 8k',
    'convopack validate logs/',
    'convopack repair --write session.jsonl',
    'convopack stats log.jsonl',
  );
}
