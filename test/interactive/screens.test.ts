import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AGENTS, fill, put, STUCK } from '../agents/home.js';
import { convopack, scratch } from '../cli.js';
import { claude, words } from '../sessions/build.js';
import { inTerminal, noTerminal } from './terminal.js';

const PROJECT = '/home/someone/work/harbour-authority/platform-services/tide-tables';
const NAME = `${STUCK}.jsonl`;
const TOOL = 'mcp__harbour_authority__look_up_tide_tables';

/** A home folder with a session that has two faults, a loop and a path longer than a row. */
function setUp() {
  const home = scratch();
  fill(home, 5);
  const call = (n) => claude.block(`c${n}`, `m${n}`, { type: 'tool_use', id: `toolu_${n}`, name: TOOL, input: {} });
  const round = (n) => [call(n), claude.result(`r${n}`, `toolu_${n}`, words(200))];
  const more = [
    claude.prompt('u2', 'Look it up.'),
    ...[1, 2, 3, 4].flatMap(round),
    call(5),
    claude.prompt('u3', 'Hello?'),
    claude.result('r9', 'toolu_9', 'Lost.'),
    claude.say('a3', 'Done.', 42_000),
  ];
  const session = AGENTS['claude-code'].session(STUCK, PROJECT, words(30, 'crossing'), ...more);
  const file = put(home, join('.claude/projects', PROJECT.replaceAll('/', '-'), NAME), session);
  return { file, options: { cwd: home, env: { HOME: home }, columns: 80 } };
}

const overlong = (screen) => screen.split('\n').filter((row) => row.length > 80 && !/^\s*https:\S+$/.test(row));
const wordsOf = (text) => text.split(/[\s;:,.]+/).filter((word) => word && !word.includes('/'));

describe.skipIf(noTerminal)('at 80 columns', () => {
  test.each([
    ['validate latest'],
    ['repair --dry-run latest'],
    ['pack -b 300 --explain --dry-run latest'],
    ['pack -b 300 --reserve auto latest'],
    ['collapse --dry-run latest'],
    ['convert --to gemini --dry-run latest'],
    ['audit latest --against latest'],
    ['filter --dry-run latest'],
    ['validate --path no.such.key latest'],
  ])('%s fits, and has every word that a pipe gets', (command) => {
    const { options } = setUp();
    const { screen } = inTerminal(command.split(' '), [], options);
    const { stdout, stderr } = convopack(command.split(' '), options);
    expect(overlong(screen)).toEqual([]);
    const shown = new Set(wordsOf(screen));
    expect(wordsOf(stdout + stderr).filter((word) => !shown.has(word))).toEqual([]);
  });

  test('findings stand under their file, and a pipe still gets a line for each', () => {
    const { file, options } = setUp();
    const { screen } = inTerminal(['validate', file], [], options);
    expect(screen).toMatch(/^~\/\.claude\/projects\/\n\S+\/\n\S+\.jsonl\n( {2}line \d+ .*\n( {4}.*\n)*){3}Checked/);
    expect(screen.split(NAME)).toHaveLength(2);
    const lines = convopack(['validate', file], options).stdout.split('\n');
    expect(lines.filter((line) => line.startsWith(`${file}:`))).toHaveLength(3);
  });

  test('a write, its undoing and the list fit, with whole names and commands', () => {
    const { options } = setUp();
    for (const args of [
      ['repair', '--write', 'latest'],
      ['undo', 'latest'],
    ]) {
      const { screen } = inTerminal(args, [], options);
      expect(overlong(screen)).toEqual([]);
      expect(screen).toContain(`${NAME}.bak`);
      expect(screen).toContain(`  cd ${PROJECT} &&\n    claude --resume ${STUCK}\n`);
    }
    const { screen } = inTerminal(['sessions'], [], options);
    expect(overlong(screen)).toEqual([]);
    expect(screen).toMatch(/tide-tables .* stuck crossing0( crossing1)?…\n/);
  });

  test.each([['explain'], ['explain dangling-call'], ['explain recorded-error']])('%s fits', (command) => {
    expect(overlong(inTerminal(command.split(' '), [], { cwd: scratch(), columns: 80 }).screen)).toEqual([]);
  });
});

test('every help fits 80 columns', () => {
  const { stdout } = convopack(['--help']);
  const names = [
    ...stdout
      .split('Commands:')[1]
      .split('Examples:')[0]
      .matchAll(/^ {2}(\w+)/gm),
  ].map(([, name]) => name);
  expect(names).toContain('pack');
  const helps = [stdout, ...names.map((name) => convopack(['help', name]).stdout)];
  expect(helps.flatMap(overlong)).toEqual([]);
}, 60_000);
