import { describe, expect, it } from 'vitest';
import { createProgram } from '../../src/cli/program.js';
import { convopack } from '../cli.js';

const program = createProgram();
// The command that a shell calls on Tab is hidden, and has no help.
const commands = program.commands.filter((command) => program.createHelp().visibleCommands(program).includes(command));

describe.each([[''], ...commands.map((command) => [command.name()])])('convopack %s --help', (name) => {
  it('ends with examples, whose flags exist', () => {
    const { status, stdout } = convopack([name, '--help'].filter(Boolean));
    expect(status).toBe(0);
    const [, examples] = /\nExamples:\n((?: {2}\S.*\n)+)$/.exec(stdout) ?? [];
    expect(examples).toContain(`convopack ${name}`);
    for (const [, used, rest] of examples.matchAll(/convopack (\w+)([^|'\n]*)/g)) {
      const { options } = commands.find((command) => command.name() === used);
      const flags = rest.split(' -- ')[0].match(/(?<= )--?[a-z][\w-]*/g) ?? [];
      expect(options.flatMap(({ short, long }) => [short, long])).toEqual(expect.arrayContaining(flags));
    }
  });
});
