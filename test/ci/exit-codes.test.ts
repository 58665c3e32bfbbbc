import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { BIN, convopack, jsonl, scratch } from '../cli.js';
import { broken, doubtful, findings, read, sound, validate } from './logs.js';

const logs = () =>
  scratch({
    'sound.jsonl': jsonl([sound()]),
    'broken.jsonl': jsonl([sound(), broken()]),
    'doubtful.jsonl': jsonl([doubtful(), doubtful()]),
    'other.json': '{"name":"no log"}',
    'empty.jsonl': '',
  });

describe('the exit code of validate', () => {
  it.each([
    ['sound.jsonl', 0],
    ['broken.jsonl', 1],
    ['broken.jsonl --rule dangling-call=warn', 0],
    ['broken.jsonl --rule dangling-call=off --strict', 0],
    ['doubtful.jsonl', 0],
    ['doubtful.jsonl --strict', 1],
    ['doubtful.jsonl --rule invalid-arguments=error', 1],
    ['doubtful.jsonl --max-warnings 2', 0],
    ['doubtful.jsonl --max-warnings 1', 1],
    ['doubtful.jsonl --max-warnings 0 --quiet', 1],
    ['.', 1],
    ['missing.jsonl', 2],
    ['empty.jsonl', 2],
    ['broken.jsonl other.json', 2],
    ['sound.jsonl --max-warnings many', 2],
    ['sound.jsonl --format yaml', 2],
    ['sound.jsonl --budget lots', 2],
    ['sound.jsonl --rule no-such-rule=off', 2],
    ['sound.jsonl --update-baseline', 2],
  ])('of %s is %i', (args, code) => {
    const { status, stderr } = validate(logs(), ...args.split(' '));
    expect(status).toBe(code);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  it.each(['text', 'json', 'ndjson', 'github', 'sarif', 'junit'])('does not depend on the reporter: %s', (format) => {
    const folder = logs();
    const codes = ['sound.jsonl', 'broken.jsonl', 'empty.jsonl'].map((file) =>
      validate(folder, '--format', format, file),
    );
    expect(codes.map(({ status }) => status)).toEqual([0, 1, 2]);
  });

  it('says why too many warnings fail', () => {
    expect(validate(logs(), '-q', '--max-warnings', '1', 'doubtful.jsonl').stderr).toBe(
      'convopack: 2 warnings, and --max-warnings is 1\n',
    );
  });
});

describe('--budget', () => {
  it('fails a conversation from one token over, as stats counts', () => {
    const folder = scratch({ 'a.jsonl': jsonl([sound(), sound('Tide? '.repeat(50))]) });
    const { tokens } = JSON.parse(convopack(['stats', '--each', 'a.jsonl'], { cwd: folder }).stdout.split('\n')[1]);
    expect(findings(folder, '--budget', `${tokens}`, 'a.jsonl')).toMatchObject({ status: 0, findings: [] });
    expect(findings(folder, '--budget', `${tokens - 1}`, 'a.jsonl')).toMatchObject({
      status: 1,
      findings: [{ rule: 'over-budget', severity: 'error', line: 2 }],
    });
  });
});

describe('a reader that leaves early', () => {
  const piped = (cwd, flags) =>
    spawnSync(
      'bash',
      ['-o', 'pipefail', '-c', `"$0" "$1" validate ${flags} a.jsonl | head -c 1`, process.execPath, BIN],
      {
        cwd,
        encoding: 'utf8',
      },
    );
  const many = () => scratch({ 'a.jsonl': jsonl([broken()]).repeat(5000) });

  it('does not make a run pass whose first error comes after it has left', () => {
    const sound = jsonl([{ messages: [{ role: 'user', content: 'Go.' }] }]);
    const warnings = jsonl([{ padding: 'x'.repeat(500) }]).repeat(4000);
    const cwd = scratch({ 'a.jsonl': sound + warnings + jsonl([broken()]) });
    expect(piped(cwd, '--show-all')).toMatchObject({ status: 1, stderr: '' });
  });

  it('ends the run quietly, and does not make it pass', () => {
    expect(piped(many(), '--show-all')).toMatchObject({ status: 1, stderr: '' });
  });

  it('does not cut the report file short', () => {
    const folder = many();
    expect(piped(folder, '--show-all -o r.json').status).toBe(1);
    expect(JSON.parse(read(folder, 'r.json')).findings).toHaveLength(5000);
  });
});

describe('--output', () => {
  it('writes the report to the file, and text to standard output', () => {
    const folder = logs();
    const { status, stdout } = validate(folder, '--format', 'sarif', '--output', 'reports/out', 'broken.jsonl');
    expect(status).toBe(1);
    expect(stdout).toBe(validate(folder, 'broken.jsonl').stdout);
    expect(read(folder, 'reports/out')).toBe(validate(folder, '--format', 'sarif', 'broken.jsonl').stdout);
  });

  it.each([
    ['r.sarif', 'sarif'],
    ['r.sarif.json', 'sarif'],
    ['R.XML', 'junit'],
    ['r.json', 'json'],
    ['r.ndjson', 'ndjson'],
    ['r.txt', 'text'],
  ])('takes %s to mean %s', (file, format) => {
    const folder = logs();
    validate(folder, '-o', file, 'broken.jsonl');
    expect(read(folder, file)).toBe(validate(folder, '--format', format, 'broken.jsonl').stdout);
  });

  it.each(['broken.jsonl', '.'])('never replaces a log that %s names', (input) => {
    const folder = logs();
    expect(validate(folder, '-o', './broken.jsonl', input)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('the report would replace it'),
    });
    expect(read(folder, 'broken.jsonl')).toBe(jsonl([sound(), broken()]));
  });

  it.each(['r.json', 'r.sarif.json', 'r.ndjson'])('may lie in the folder that is checked: %s', (file) => {
    const folder = scratch({ 'a.jsonl': jsonl([broken(), doubtful()]) });
    const [first, second] = [1, 2].map(() => validate(folder, '-o', file, '.'));
    expect(second).toMatchObject({ status: 1, stdout: first.stdout });
  });

  it('leaves no file after wrong usage', () => {
    const folder = logs();
    expect(validate(folder, '-o', 'r.json', 'missing.jsonl').status).toBe(2);
    expect(existsSync(join(folder, 'r.json'))).toBe(false);
  });
});
