import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { BIN, convopack, jsonl, parseLines, scratch } from '../cli.js';

const user = { role: 'user', content: 'Go on.' };
const LOG = jsonl([{ messages: [user] }]);
const MEGABYTE = 1e6;

/** Processor time does not depend on how busy the machine is. */
const LIMITS = { refusal: 'ulimit -d 1000000 && ulimit -t 20', work: 'ulimit -t 40' };

function capped(limits, cwd, ...args) {
  const script = `${limits} && exec "$@"`;
  return spawnSync('sh', ['-c', script, 'sh', process.execPath, BIN, ...args], {
    cwd,
    encoding: 'utf8',
    maxBuffer: 1e9,
  });
}

function expectRefusal(cwd, cause) {
  const { status, stderr } = capped(LIMITS.refusal, cwd, 'validate', 'log');
  expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
  expect(stderr).toMatch(/^convopack: log[:\d]*: [^\n]+\n(Checked [^\n]+\n)?$/);
}

const nested = (levels) =>
  `{"messages":[${JSON.stringify(user)}],"extra":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}\n`;
const repeatedGzip = (text, times) => Buffer.concat(Array(times).fill(gzipSync(text)));
const noise = (bytes) => createHash('shake256', { outputLength: bytes }).update('seed').digest();

describe.runIf(process.platform === 'linux')('with 1 GB of memory', () => {
  it.each([
    ['conversations', LOG, /log:2: .*256 MiB/],
    ['messages', jsonl([user, user]), /log:3: .*256 MiB/],
  ])('refuses a line of 300 MB among %s', (_, before, cause) => {
    const cwd = scratch({ log: `${before}{"messages":[{"role":"user","content":"` });
    for (let count = 0; count < 30; count++) appendFileSync(join(cwd, 'log'), Buffer.alloc(10 * MEGABYTE, 'a'));
    expectRefusal(cwd, cause);
  });

  it.each([
    [
      'messages that give way to other text',
      () => jsonl([user]).repeat(10_000) + 'Some other kind of text, which is no JSON.\n'.repeat(40_000),
      /mostly not a log, as 40000 of 50000 lines/,
    ],
    ['100,000 levels on a line', () => LOG + nested(100_000), /log:2: .*512 levels/],
    ['100,000 levels in a document', () => `[\n${nested(100_000)}]\n`, /512 levels/],
    ['100,000 levels that never close', () => '{"a":'.repeat(100_000), /512 levels/],
    ['50 MB of brackets', () => '['.repeat(50 * MEGABYTE), /512 levels/],
    ['20 MB of brackets in a document', () => '[\n'.repeat(10 * MEGABYTE), /512 levels/],
    ['a gzip bomb of zeros', () => repeatedGzip(Buffer.alloc(10 * MEGABYTE), 1000), /250 times/],
    ['a gzip bomb of newlines', () => repeatedGzip('\n'.repeat(10 * MEGABYTE), 1000), /250 times|no conversation/],
    ['a gzip bomb of messages', () => repeatedGzip(jsonl([user]).repeat(300_000), 1000), /250 times/],
    ['a cut gzip file', () => gzipSync(LOG.repeat(1000)).subarray(0, -20), /cut short/],
    ['a gzip header alone', () => gzipSync(LOG).subarray(0, 2), /cut short/],
    ['a binary file', () => noise(5 * MEGABYTE), /binary/],
    ['a binary file that opens with a brace', () => Buffer.concat([Buffer.from('{'), noise(5 * MEGABYTE)]), /binary/],
    ['a large file of plain text', () => 'GET /index.html 200\n'.repeat(MEGABYTE), /not JSON/],
    ['a zstd file', () => Buffer.from('28b52ffd0058', 'hex'), /zstd data is cut short/],
    ['UTF-32', () => Buffer.from('fffe00007b0000007d000000', 'hex'), /iconv/],
  ])('refuses %s', (_, make, cause) => expectRefusal(scratch({ log: make() }), cause));

  it('reads a line of 100 MB', () => {
    const cwd = scratch({ log: jsonl([{ messages: [{ role: 'user', content: 'word '.repeat(20 * MEGABYTE) }] }]) });
    expect(capped(LIMITS.refusal, cwd, 'validate', 'log').status).toBe(0);
  });
});

describe.runIf(process.platform === 'linux')('in time that is in proportion', () => {
  const call = (id) => ({ id, type: 'function', function: { name: 'look', arguments: `{"at":"${id}"}` } });
  const calling = (ids) => ({ role: 'assistant', content: null, tool_calls: ids.map(call) });
  const result = (id) => ({ role: 'tool', tool_call_id: id, content: `Found ${id}.` });
  const ids = (count) => Array.from({ length: count }, (_, index) => `c${index}`);

  // Work that grew with the square of these sizes would overrun the processor time many times.
  it.each([
    ['10,000 parallel calls, answered backwards', 0, () => [calling(ids(1e4)), ...ids(1e4).reverse().map(result)]],
    ['10,000 parallel calls, unanswered', 1e4, () => [calling(ids(1e4))]],
    ['10,000 parallel calls with one id', 9999, () => [calling(Array(1e4).fill('c')), ...Array(1e4).fill(result('c'))]],
    ['100,000 dangling calls', 1e5, () => ids(1e5).flatMap((id) => [calling([id]), user])],
    ['100,000 orphans', 1e5, () => ids(1e5).map(result)],
    ['100,000 repeated results', 1e5, () => [calling(['c']), ...Array(1e5 + 1).fill(result('c'))]],
  ])('validates and repairs %s', (_, faults, make) => {
    const cwd = scratch({ log: jsonl([{ messages: [user, ...make(), user] }]) });
    expect(JSON.parse(capped(LIMITS.work, cwd, 'validate', '--format', 'json', 'log').stdout).summary.errors).toBe(
      faults,
    );
    expect(capped(LIMITS.work, cwd, 'pack', '-b', '2k', '-o', 'packed', 'log').status).toBe(0);
  });
});

it('allows 512 levels, and reports the lines before one that has more', () => {
  expect(convopack(['repair'], { input: nested(512) })).toMatchObject({ status: 0, stdout: nested(512) });
  const { status, stdout } = convopack(['validate', '--format', 'ndjson'], { input: `${LOG}oops\n${nested(513)}` });
  expect([status, parseLines(stdout)[0]]).toMatchObject([2, { rule: 'unreadable-line', line: 2 }]);
});

it('leaves a cut gzip file as it was', () => {
  const cut = gzipSync(`oops\n${LOG.repeat(50_000)}`, { level: 0 }).subarray(0, -20);
  const cwd = scratch({ 'log.gz': cut });
  expect(convopack(['repair', '--write', '--rejects', 'rejects', 'log.gz'], { cwd }).status).toBe(2);
  expect(readFileSync(join(cwd, 'log.gz')).equals(cut)).toBe(true);
  expect(readdirSync(cwd).filter((name) => name.includes('log'))).toEqual(['log.gz']);
});

it.each(['__proto__', 'constructor', 'toString'])('treats %s as plain data', (word) => {
  const calling = `{"role":"assistant","${word}":{"role":"tool"},"tool_calls":[{"id":"${word}","type":"function","function":{"name":"${word}","arguments":"{\\"${word}\\":1}"}}]}`;
  const messages = [
    JSON.stringify(user),
    calling,
    `{"role":"${word}","content":[{"type":"${word}"}]}`,
    JSON.stringify(user),
  ];
  const input = `{"${word}":{"messages":1},"model":"${word}","messages":[${messages}]}\n`;
  const { findings } = JSON.parse(convopack(['validate', '--format', 'json'], { input }).stdout);
  expect(findings).toContainEqual(expect.objectContaining({ rule: 'dangling-call', callId: word, tool: word }));

  const { stdout } = convopack(['repair'], { input });
  expect(stdout).toContain(`{"${word}":{"messages":1},`);
  expect(stdout).toContain(`${calling},{"role":"tool","tool_call_id":"${word}",`);
  expect(convopack(['stats', '--format', 'json'], { input: stdout }).stdout).toMatch(
    new RegExp(`"${word}"[^}]*"calls":1`),
  );

  const lines = `{"${word}":"a","role":"user","content":"1"}\n{"${word}":"b","role":"user","content":"2"}\n`;
  expect(parseLines(convopack(['stats', '--each', '--group-by', word], { input: lines }).stdout)).toHaveLength(2);
});
