/** An audit never passes a log whose calls it could not read, or whose findings nobody read to the end. */
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { audit } from '../../src/api/index.js';
import { BIN, convopack, jsonl, parseLines, scratch } from '../cli.js';

const question = { role: 'user', content: 'Pay the harbour dues.' };
const inDialect = (amount) => ({
  messages: [
    question,
    { role: 'assistant', content: '', invocations: [{ id: 'c1', name: 'pay', arguments: { amount } }] },
  ],
});
const paid = (id) => ({
  messages: [
    question,
    { role: 'assistant', tool_calls: [{ id, type: 'function', function: { name: 'pay', arguments: '{}' } }] },
    { role: 'tool', tool_call_id: id, content: 'Paid.' },
  ],
});

test.for([
  ['a log, against a trail', inDialect(9), []],
  ['a log, against a copy', inDialect(9), inDialect(1)],
  ['the copy alone', { messages: [question] }, inDialect(1)],
])('an unread call in %s fails the audit', ([, log, against]) => {
  const { valid, findings } = audit(log, { against });
  expect(valid).toBe(false);
  expect(new Set(findings.map(({ rule }) => rule))).toEqual(new Set(['unknown-call']));
});

test('a line that holds no conversation is reported, since it was not compared', () => {
  const cwd = scratch({ 'log.jsonl': jsonl([paid('c1'), { paid: true }]), 'copy.jsonl': jsonl([paid('c1')]) });
  const run = convopack(['audit', 'log.jsonl', '--against', 'copy.jsonl', '--format', 'ndjson', '--strict'], { cwd });
  expect(run.status).toBe(1);
  expect(parseLines(run.stdout)[0]).toMatchObject({ rule: 'no-conversation', file: 'log.jsonl', line: 2 });
});

test.skipIf(process.platform === 'win32')('a failed audit fails its pipeline when the reader leaves early', () => {
  const log = jsonl(Array.from({ length: 800 }, (_, index) => paid(`c${index}`)));
  const cwd = scratch({ 'log.jsonl': log, 'trail.ndjson': '' });
  const line = '"$0" "$1" audit log.jsonl --against trail.ndjson --format json | head -c 1';
  expect(spawnSync('bash', ['-o', 'pipefail', '-c', line, process.execPath, BIN], { cwd }).status).toBe(1);
});
