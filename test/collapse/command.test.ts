import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { convopack, jsonl, parseLines, scratch } from '../cli.js';
import { history, resultsOf } from './scripts.js';

const LOOP = jsonl(history(['read:a=x', 'read:a=x', 'read:a=x']));

test('it folds a loop, says so, and reports no content', () => {
  const cwd = scratch({ 'log.jsonl': LOOP });
  const { status, stdout, stderr } = convopack(['collapse', 'log.jsonl', '--report', 'edits.ndjson'], { cwd });
  expect(status).toBe(0);
  expect(stderr).toMatch(
    /^log.jsonl:2 +folded a loop +the same read call gave the same result 3 times in a row; \d+ tokens saved$/m,
  );
  expect(stderr).toMatch(/1 loop folded; \d+ of \d+ tokens saved/);
  const changed = stdout.split('\n').flatMap((line, at) => (line === LOOP.split('\n')[at] ? [] : at + 1));
  expect(changed).toEqual([3, 5]);

  const report = readFileSync(join(cwd, 'edits.ndjson'), 'utf8');
  expect(
    parseLines(report)
      .slice(1)
      .map(({ line, standsFor }) => [line, standsFor.line])
      .sort(),
  ).toEqual([
    [3, 6],
    [5, 6],
  ]);
  expect(report + stderr).not.toContain('xx');
  expect(convopack(['collapse', '-q'], { input: stdout })).toMatchObject({ stdout, stderr: '', status: 0 });
});

test('read-only tools come from the flag or from the config file', () => {
  const input = jsonl(history(['read:a=x', 'read:a=y']));
  const clears = (args, cwd) =>
    resultsOf(parseLines(convopack(['collapse', '--superseded', ...args], { input, cwd }).stdout))[0].includes(
      'superseded',
    );
  const config = JSON.stringify({ policy: { tools: { read: { readOnly: true } } } });
  expect([
    clears([]),
    clears(['--read-only', 'list,read']),
    clears([], scratch({ 'convopack.config.json': config })),
  ]).toEqual([false, true, true]);
});

test('it says when no tool is known to be read-only', () => {
  expect(convopack(['collapse', '--drop-calls'], { input: LOOP }).stderr).toContain('--read-only');
  const { stdout, stderr } = convopack(['collapse', '--drop-calls', '--read-only', 'read'], { input: LOOP });
  expect(parseLines(stdout)).toHaveLength(4);
  expect(stderr).not.toContain('--read-only');
});

test('structured results that differ in a 20-digit integer differ', () => {
  const round = (digit) => `{"role":"model","parts":[{"functionCall":{"name":"get","args":{}}}]}
{"role":"user","parts":[{"functionResponse":{"name":"get","response":{"id":1234567890123456789${digit},"note":"${'word '.repeat(50)}"}}}]}\n`;
  const input = `{"role":"user","parts":[{"text":"Go."}]}\n${round(0)}${round(1)}`;
  expect(convopack(['collapse'], { input })).toMatchObject({ stdout: input, status: 0 });
});
