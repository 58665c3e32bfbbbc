import * as fs from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { convopack, parseLines, scratch } from '../cli.js';
import { BROKEN, BROKEN_LINE, listing, read, SOUND, SOUND_LINE, STUB, shell, TORN_LINE } from './logs.js';

const repair = (cwd, ...args) => convopack(['repair', ...args], { cwd });
const unzipped = (cwd, name) => gunzipSync(fs.readFileSync(join(cwd, name))).toString();

describe('-o', () => {
  test('makes folders, and compresses a name that ends in .gz', () => {
    const cwd = scratch({ 'a.jsonl': SOUND });
    expect(repair(cwd, 'a.jsonl', '-o', 'x/y/out.jsonl.gz').status).toBe(0);
    expect(unzipped(cwd, 'x/y/out.jsonl.gz')).toBe(SOUND);
  });

  test('leaves an older file alone if the input cannot be read', () => {
    const cwd = scratch({ 'a.jsonl': 'not json\n', 'out.jsonl': 'older' });
    expect(repair(cwd, 'a.jsonl', '-o', 'out.jsonl').status).toBe(2);
    expect(read(cwd, 'out.jsonl')).toBe('older');
  });

  test('blames the output, not the input, for being a folder', () => {
    const { status, stderr } = repair(scratch({ 'a.jsonl': SOUND }), 'a.jsonl', '-o', '.');
    expect(status).toBe(2);
    expect(stderr).toMatch(/^convopack: cannot write \.: .*directory\n$/);
  });

  test('/dev/stdout appends where the shell appends', () => {
    const cwd = scratch({ 'a.jsonl': SOUND, all: 'older\n' });
    shell('convopack repair a.jsonl -o /dev/stdout >> all', cwd);
    expect(read(cwd, 'all')).toBe(`older\n${SOUND}`);
  });
});

describe('several inputs to one output', () => {
  test('each starts on a new line, in UTF-8, with no byte order mark', () => {
    const cwd = scratch({ 'a.jsonl': SOUND_LINE.trimEnd(), 'b.jsonl': Buffer.from(`\ufeff${SOUND_LINE}`, 'utf16le') });
    expect(repair(cwd, 'a.jsonl', 'b.jsonl').stdout).toBe(SOUND_LINE + SOUND_LINE);
  });

  test('the output may be one of them, and is not compressed because another is', () => {
    const cwd = scratch({ 'a.jsonl.gz': gzipSync(SOUND_LINE), 'b.jsonl': SOUND_LINE });
    expect(repair(cwd, 'a.jsonl.gz', 'b.jsonl', '-o', 'b.jsonl').status).toBe(0);
    expect([read(cwd, 'b.jsonl'), read(cwd, 'b.jsonl.bak')]).toEqual([SOUND_LINE + SOUND_LINE, SOUND_LINE]);
  });

  test('a file with a message per line is refused, since two conversations would merge', () => {
    const cwd = scratch({ 'a.jsonl': SOUND_LINE, 'b.jsonl': SOUND });
    const { status, stderr } = repair(cwd, '.', '-o', 'out.txt');
    expect(status).toBe(2);
    expect(stderr).toContain('b.jsonl does not have a conversation per line');
    expect(listing(cwd)).toEqual(['a.jsonl', 'b.jsonl']);
  });
});

test('--out-dir mirrors a folder, without the files that are not logs', () => {
  const cwd = scratch();
  fs.mkdirSync(join(cwd, 'in/deep'), { recursive: true });
  fs.writeFileSync(join(cwd, 'in/a.jsonl'), SOUND);
  fs.writeFileSync(join(cwd, 'in/settings.json'), '{"theme":"dark"}');
  fs.writeFileSync(join(cwd, 'in/deep/b.jsonl.gz'), gzipSync(BROKEN));
  expect(repair(cwd, 'in', '--out-dir', 'out').status).toBe(0);
  expect(listing(join(cwd, 'out'))).toEqual(['a.jsonl', 'deep']);
  expect(read(cwd, 'out/a.jsonl')).toBe(SOUND);
  expect(unzipped(cwd, 'out/deep/b.jsonl.gz')).toContain(STUB);
});

test.each([
  ['a.jsonl sub/a.jsonl --out-dir out', 'two inputs have the same name'],
  ['. --out-dir sub', 'would replace the input sub/a.jsonl'],
  ['a.jsonl --report a.jsonl', 'a.jsonl is an input'],
  ['a.jsonl --rejects sub/../a.jsonl', 'is an input'],
  ['a.jsonl -o x --report "$PWD/x"', 'is named twice'],
  ['a.jsonl --report x --rejects ./x', 'is named twice'],
  ['a.jsonl --out-dir out --rejects out/a.jsonl', 'is named twice'],
  ['a.jsonl >> a.jsonl', 'standard output goes to the input a.jsonl'],
])('`repair %s` is refused before anything is written', (args, message) => {
  const cwd = scratch({ 'a.jsonl': BROKEN_LINE });
  fs.mkdirSync(join(cwd, 'sub'));
  fs.writeFileSync(join(cwd, 'sub/a.jsonl'), SOUND_LINE);
  const { status, stderr } = shell(`convopack repair ${args}`, cwd);
  expect(status).toBe(2);
  expect(stderr).toContain(message);
  expect(listing(cwd)).toEqual(['a.jsonl', 'sub']);
  expect([read(cwd, 'a.jsonl'), read(cwd, 'sub/a.jsonl')]).toEqual([BROKEN_LINE, SOUND_LINE]);
});

test.each([['-w'], ['-o', 'out'], ['--out-dir', 'out']])(
  '--dry-run with %s lists edits and writes nothing',
  (...flags) => {
    const cwd = scratch({ 'a.jsonl': BROKEN_LINE + TORN_LINE });
    const { status, stdout, stderr } = repair(cwd, 'a.jsonl', '--dry-run', '--rejects', 'rejects', ...flags);
    expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
    expect(stderr).toMatch(/a\.jsonl:1 +insert result +tides t1.*\na\.jsonl:2 +drop line.*\n.*Nothing was written/);
    expect(listing(cwd)).toEqual(['a.jsonl']);
  },
);

test('--rejects makes no file if nothing is rejected', () => {
  const cwd = scratch({ 'a.jsonl': BROKEN });
  repair(cwd, 'a.jsonl', '--rejects', 'rejects');
  expect(listing(cwd)).toEqual(['a.jsonl']);
});

test('--report has a versioned header, then each edit with its place and no content', () => {
  const cwd = scratch({ 'a.jsonl': BROKEN_LINE + TORN_LINE });
  repair(cwd, 'a.jsonl', '--report', 'report');
  const place = { file: 'a.jsonl', line: 1, path: '/messages/1/tool_calls/0' };
  expect(parseLines(read(cwd, 'report'))).toEqual([
    { convopack: 'report', version: 1, command: 'repair' },
    { op: 'insert', reason: 'dangling-call', subject: 'result', ...place, callId: 't1', tool: 'tides' },
    { op: 'drop', reason: 'unreadable-line', subject: 'line', file: 'a.jsonl', line: 2, path: '' },
  ]);
});

describe('--diff', () => {
  test.skipIf(shell('command -v patch').status !== 0)('is one that patch applies, to the same effect', () => {
    const cwd = scratch({ 'a.jsonl': BROKEN });
    const mended = repair(cwd, 'a.jsonl').stdout;
    expect(shell('convopack repair --diff a.jsonl > changes && patch a.jsonl changes', cwd).status).toBe(0);
    expect(read(cwd, 'a.jsonl')).toBe(mended);
  });

  test('opens out a conversation that is one line', () => {
    const { stdout } = repair(scratch({ 'a.jsonl': SOUND_LINE + BROKEN_LINE }), 'a.jsonl', '--diff');
    expect(stdout.split('\n').filter((line) => /^[-+]/.test(line))).toEqual([
      '--- a.jsonl:2',
      '+++ a.jsonl:2',
      expect.stringMatching(/^\+\{"role":"tool".*no result was recorded/),
    ]);
  });

  test('gives the lines of the file for the second of two documents', () => {
    const [first, second] = [SOUND_LINE, BROKEN_LINE].map((line) => `${JSON.stringify(JSON.parse(line), null, 2)}\n`);
    const { stdout } = repair(scratch({ 'a.json': first + second }), 'a.json', '--diff');
    const [, start, context] = /@@ -(\d+),.*\n (.*)/.exec(stdout);
    expect(Number(start)).toBeGreaterThan(first.split('\n').length);
    expect((first + second).split('\n')[start - 1]).toBe(context);
  });
});
