import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { convopack, jsonl, scratch } from '../cli.js';
import { listing, read, SOUND, SOUND_LINE } from '../writing/logs.js';

const run = (cwd, line) => convopack(line.split(' '), { cwd });
const { messages } = JSON.parse(SOUND_LINE);
const CASSETTE = `interactions:\n- request:\n    body: |\n      ${SOUND_LINE}    method: POST\n    uri: /v1/chat\nversion: 1\n`;
const NOTES = `# Notes\n\nA request looks like this:\n\n${SOUND_LINE}\nIt has four messages.\n[Read on](more.md)\n`;
const SPOKEN = jsonl([
  {
    trajectory: [
      { role: 'user', text: 'High tide?' },
      { role: 'assistant', text: '06:10' },
    ],
  },
]);
const HAR = JSON.stringify({
  log: { version: '1.2', creator: {}, entries: [{ request: { postData: { text: SOUND_LINE } } }] },
});

describe('a file that is mostly not a log is refused whole', () => {
  test.each([
    ['a YAML cassette', CASSETTE],
    ['mostly not a log', NOTES],
    ['mostly not a log', SOUND_LINE + '[INFO] still running\n'.repeat(60_000)],
    ['a HAR recording', HAR],
    ['an SQLite database', `SQLite format 3\0${'\0'.repeat(99)}\n${SOUND}`],
    ['a tar archive', gzipSync(`${'a.jsonl'.padEnd(257, '\0')}ustar`.padEnd(512, '\0') + SOUND_LINE)],
  ])('%s', (named, content) => {
    const cwd = scratch({ a: content });
    const { status, stderr } = run(cwd, 'repair --write --rejects rejects a');
    expect([status, stderr]).toEqual([2, expect.stringContaining(named)]);
    expect(listing(cwd)).toEqual(['a']);
  });

  test('from a pipe too, with nothing written', () => {
    expect(convopack(['repair'], { input: NOTES })).toMatchObject({ status: 2, stdout: '' });
  });

  test('but a log with a stack trace in it is still a log', () => {
    const input = `${SOUND_LINE}Error\n${'  at main\n'.repeat(9)}${SOUND_LINE}`;
    expect(convopack(['repair'], { input })).toMatchObject({ status: 0, stdout: SOUND_LINE.repeat(2) });
  });
});

describe('an error suggests a --path only if it works', () => {
  test('a history that lies too deep to be found', () => {
    const input = jsonl([{ a: { b: { c: { d: { e: { turns: messages } } } } } }]);
    const [, path] = /--path (\S+)/.exec(convopack(['validate'], { input }).stderr);
    expect(convopack(['validate', '--path', path], { input }).status).toBe(0);
  });

  test('a list of things that are no messages gets no hint, and no false findings when it is named', () => {
    const input = jsonl([
      {
        staff: [
          { role: 'user', desk: 4 },
          { role: 'admin', desk: 5 },
        ],
      },
    ]);
    expect(convopack(['validate'], { input }).stderr).not.toMatch(/--path|--from/);
    expect(convopack(['validate', '--path', 'staff'], { input })).toMatchObject({ status: 2, stdout: '' });
  });
});

describe('in a folder', () => {
  const unread = {
    'b.csv': `id,messages\n1,"${JSON.stringify(messages).replaceAll('"', '""')}"\n`,
    'c.jsonl.1': SOUND_LINE,
    'd.yaml': CASSETTE,
    'e.har': HAR,
    'f.jsonl.xz': Buffer.from('fd377a585a00', 'hex'),
    'g.jsonl': SPOKEN.replaceAll('role', 'speaker'),
  };
  const others = {
    'README.md': NOTES,
    'app.py': `send(${JSON.stringify(messages)})`,
    'logo.png': Buffer.from('89504e470d0a1a0a00010203', 'hex'),
    'package.json': '{"name":"app"}',
    'users.json': '[{"name":"Ann","role":"user"}]',
  };
  const folder = (files) => {
    const cwd = scratch();
    mkdirSync(join(cwd, 'in'));
    for (const [name, content] of Object.entries({ 'a.jsonl': SOUND_LINE, 'a.jsonl.bak': SOUND_LINE, ...files })) {
      writeFileSync(join(cwd, 'in', name), content);
    }
    return cwd;
  };
  const inFolder = (files) => Object.keys(files).map((name) => `in/${name}`);

  test('a file that seems to hold conversations is a finding, and the others are named as skipped', () => {
    const { status, stdout } = run(folder({ ...unread, ...others }), 'validate --format json in');
    const { findings, skippedFiles, summary } = JSON.parse(stdout);
    expect(findings.map(({ rule, file }) => [rule, file])).toEqual(
      inFolder(unread).map((file) => ['unread-file', file]),
    );
    expect([status, skippedFiles, summary.skipped]).toEqual([1, inFolder(others), 5]);
  });

  test('--show-all names the skipped files, which fail nothing', () => {
    const { status, stdout } = run(folder(others), 'validate --strict --show-all in');
    expect([status, stdout.match(/^\S+/gm)]).toEqual([0, inFolder(others)]);
  });

  test('a command that rewrites names such a file, leaves it alone and fails', () => {
    const cwd = folder({ 'c.jsonl.1': SOUND_LINE, 'README.md': NOTES });
    expect(run(cwd, 'repair in --out-dir out')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('c.jsonl.1'),
    });
    expect(listing(join(cwd, 'out'))).toEqual(['a.jsonl']);
  });

  test.each(['stats', 'show'])('%s gives what it read, and fails unless the rule is lowered', (command) => {
    const cwd = folder({ 'c.jsonl.1': SOUND_LINE });
    const { stdout } = run(cwd, `${command} in/a.jsonl`);
    expect(run(cwd, `${command} in`)).toMatchObject({
      status: 1,
      stdout,
      stderr: expect.stringContaining('c.jsonl.1'),
    });
    expect(run(cwd, `${command} --rule unread-file=warn in`)).toMatchObject({ status: 0, stdout });
  });

  test('a baseline can accept one', () => {
    const cwd = folder({ 'd.yaml': CASSETTE });
    run(cwd, 'validate --baseline known --update-baseline in');
    expect(run(cwd, 'validate --baseline known in').status).toBe(0);
  });
});

describe('a line that a hand edit spoiled', () => {
  test('a comma before a closing bracket is named with its column, and removed', () => {
    const cwd = scratch({ a: SOUND_LINE.replace('Brest?"}', 'Brest?,]",}').replace(/]}\n/, ', ]}\n') });
    expect(run(cwd, 'validate a').stdout).toMatch(/a:1 +error +trailing-comma .* at column 62\n/);
    expect(run(cwd, 'repair -w a').status).toBe(0);
    expect(read(cwd, 'a')).toBe(SOUND_LINE.replace('Brest?', 'Brest?,]').replace(/]}\n/, ' ]}\n'));
  });

  test.each([
    ['{"messages":[] "model":"x"}', 'a comma or a closing bracket was expected, at column 16'],
    ["{'messages':[]}", 'a key in double quotes was expected, at column 2'],
    ['{"path":"C:\\dir"}', 'a backslash begins no escape that JSON has, at column 12'],
    ['{"done":True}', 'a value was expected, at column 9'],
  ])('%s is left out with its cause and column', (line, cause) => {
    expect(convopack(['repair'], { input: `${SOUND_LINE}${line}\n` }).stderr).toContain(
      `:2  left out  the line is not valid JSON: ${cause}`,
    );
  });
});
