import { expect, it } from 'vitest';
import { COMMANDS } from '../../src/cli/commands/index.js';
import { answerTo } from '../../src/cli/completion/offers.js';
import { createProgram } from '../../src/cli/program.js';
import { OPTIONS } from '../../src/context.js';
import { RULES } from '../../src/registry.js';
import { convopack } from '../cli.js';

const program = createProgram();

/** The words that are offered at the end of a line, or what the shell is told to list. */
function offered(line) {
  const [kind, ...offers] = answerTo(line.split(' '), program).trimEnd().split('\n');
  return kind === 'words' ? offers.map((offer) => offer.split('\t')[0]) : kind;
}

it.each([
  ['', [...Object.keys(COMMANDS), 'help']],
  ['--', ['--version', '--help']],
  ['help va', ['validate']],
  ['nonsense ', []],
  ['completion ', ['bash', 'zsh', 'fish']],
  ['completion zsh ', []],
  ['explain ', RULES.map(({ name }) => name)],
  ['validate ', 'files'],
  ['validate --strict a.jsonl ', 'files'],
  ['validate --strategy', []],
  ['validate -- --', 'files'],
  ['validate -o ', 'files'],
  ['validate --rule orphan-result=off,dangling-cal', ['orphan-result=off,dangling-call=']],
  ['validate --rule=orphan-result=w', ['--rule=orphan-result=warn']],
  ['stats --format ', ['text', 'json']],
  ['stats --tokenizer ', ['o200k', 'cl100k', 'approx']],
  ['stats --tokenizer models/', 'files'],
  ['pack -b', ['-b']],
  ['pack -b ', []],
  ['pack --pin system,fi', ['system,first-user']],
  ['pack --reserve a', ['auto']],
  ['pack --clear-results ', 'files'],
  ['pack --offload=', 'folders'],
  ['pack --model --from ', 'files'],
  ['sessions ', 'folders'],
  ['undo a.jsonl ', []],
  ['serve --port 1 -- ', 'programs'],
  ['proxy -- npx --', 'files'],
])('after "%s"', (line, expected) => {
  expect(offered(line)).toEqual(expected);
});

it("offers every flag in a command's help, and every choice in the option table", () => {
  for (const command of program.commands.filter((each) => each.name() in COMMANDS)) {
    const inHelp = [...command.helpInformation().matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm)].map(([, flag]) => flag);
    expect(offered(`${command.name()} --`).sort()).toEqual(inHelp.sort());
  }
  for (const { flag, type, commands } of OPTIONS.filter(({ flag, type }) => flag && type.choices)) {
    for (const name of commands) expect(offered(`${name} ${/--\S+/.exec(flag)[0]} `)).toEqual(type.choices);
  }
});

it('names the shells when it is given another', () => {
  expect(convopack(['completion', 'csh'])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('bash, zsh, fish'),
  });
});
