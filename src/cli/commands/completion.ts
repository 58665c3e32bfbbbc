import { Argument, type Command } from 'commander';
import { standardOutput } from '../../node/output.js';
import { QUERY, SCRIPTS } from '../completion/scripts.js';
import { withExamples } from '../flags.js';

export function register(program: Command): void {
  const command = program
    .command('completion')
    .description("print a script that completes convopack's arguments on Tab")
    .addArgument(new Argument('<shell>', 'the shell to print it for').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => standardOutput.write(SCRIPTS[shell]));
  withExamples(
    command,
    'eval "$(convopack completion bash)"   # in ~/.bashrc',
    'eval "$(convopack completion zsh)"    # in ~/.zshrc, after compinit',
    'convopack completion fish | source    # in ~/.config/fish/config.fish',
  );

  program.command(`${QUERY} [words...]`, { hidden: true }).action(async (words: string[]) => {
    const { answerTo } = await import('../completion/offers.js');
    standardOutput.write(answerTo(words, program));
  });
}
