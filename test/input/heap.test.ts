import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { convopack, jsonl, scratch } from '../cli.js';

/** A heap this small is overrun by a few megabytes, which keeps the tests short. It is judged as any other heap is. */
const env = { NODE_OPTIONS: '--max-old-space-size=40' };
const REFUSAL = /^convopack: (log|<stdin>|stdin):\d+: [^\n]+ --max-old-space-size in NODE_OPTIONS\n/;

const user = (index) => ({ role: 'user', content: `Question ${index}?` });
const calling = (index) => ({
  role: 'assistant',
  tool_calls: [{ id: `c${index}`, type: 'function', function: { name: 'look', arguments: '{}' } }],
});
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const dangling = (count) => [...many(count, (index) => [user(index), calling(index)]), user(count)];
const rows = (count) => many(count, () => ({ messages: dangling(2) }));

const padded = (list) => list.map((row) => ({ ...row, note: 'word '.repeat(4000) }));

const sessionRecord = (index) => ({
  type: 'user',
  uuid: `u${index}`,
  parentUuid: index === 0 ? null : `u${index - 1}`,
  sessionId: 's',
  message: user(index),
});

describe('what does not fit the heap is refused, and no file is replaced', () => {
  it.each([
    ['a message per line', () => jsonl(dangling(30_000))],
    ['one record', () => jsonl([{ messages: dangling(30_000) }])],
    ['a record that cannot even be parsed', () => `{"messages":[${JSON.stringify(user(0))}${',{}'.repeat(2e6)}]}\n`],
    ['an array of messages', () => JSON.stringify(dangling(30_000), null, 1)],
    ['an array under a key', () => JSON.stringify({ data: rows(12_000) }, null, 1)],
    ['a session', () => jsonl(many(80_000, sessionRecord))],
    ['gzip', () => gzipSync(jsonl(dangling(30_000)))],
  ])('%s', (_, make) => {
    const log = Buffer.from(make());
    const cwd = scratch({ log });
    const { status, stderr } = convopack(['repair', '--write', 'log'], { cwd, env });
    expect([status, stderr]).toEqual([2, expect.stringMatching(REFUSAL)]);
    expect([readdirSync(cwd), readFileSync(join(cwd, 'log')).equals(log)]).toEqual([['log'], true]);
  });

  it('from standard input, after the lines that fit', () => {
    const input = jsonl([...rows(1), { messages: dangling(30_000) }]);
    const { status, stdout, stderr } = convopack(['validate', '--format', 'ndjson'], { input, env });
    expect([status, stdout, stderr]).toEqual([
      2,
      expect.stringContaining('"line":1'),
      expect.stringMatching(/:2: .*heap/),
    ]);
  });

  it('by a command that cannot hand its work on, when faults take the memory', () => {
    const orphans = many(25_000, (index) => ({ role: 'tool', tool_call_id: `c${index}`, content: '' }));
    const cwd = scratch({ log: jsonl(orphans) });
    const { status, stderr } = convopack(['show', '-o', 'page.html', 'log'], { cwd, env });
    expect([status, stderr, readdirSync(cwd)]).toEqual([2, expect.stringMatching(REFUSAL), ['log']]);
  });

  it('by a command that holds all of its input', () => {
    const cwd = scratch({
      log: jsonl(many(2000, () => ({ messages: [user('word '.repeat(4000))] }))),
      copy: jsonl(rows(1)),
    });
    const { status, stderr } = convopack(['audit', '--against', 'copy', 'log'], { cwd, env });
    expect([status, stderr]).toEqual([2, expect.stringMatching(REFUSAL)]);
  });
});

describe('what fits gives the same result as with a large heap', () => {
  const cwd = () => scratch({ long: jsonl(dangling(3000)), array: JSON.stringify(padded(rows(300))) });

  it.each([
    ['pack', '-b', '2k', 'long'],
    ['show', '--faults', 'long'],
    ['repair', '-j', '2', 'array'],
  ])('%s', (...args) => {
    const [small, large] = [env, {}].map((each) => convopack(args, { cwd: cwd(), env: each }));
    expect([small.status, small.stderr, small.stdout === large.stdout]).toEqual([0, large.stderr, true]);
  });
});
