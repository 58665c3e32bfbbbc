import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { standardOutput } from '../node/output.js';
import { COMMANDS } from './commands/index.js';
import { addFlags, withExamples } from './flags.js';
import { safe, say } from './terminal.js';

export function createProgram(): Command {
  const program = new Command('convopack')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('(--help lists the options)')
    .configureHelp({ minWidthToWrap: 16 })
    .configureOutput({
      writeOut: standardOutput.write,
      // A usage error quotes the argument, which may be a file's name.
      outputError: (text) => say(text.trimEnd().split('\n').map(safe).join('\n')),
    })
    .exitOverride();
  for (const { register } of Object.values(COMMANDS)) register(program);
  for (const command of program.commands) addFlags(command);
  return withExamples(
    program,
    'cat log.jsonl | convopack pack -b 8k',
    'convopack validate logs/',
    'convopack repair --write session.jsonl',
    'convopack stats log.jsonl',
  );
}
