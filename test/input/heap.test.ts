import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Zstd } from '@hpcc-js/wasm-zstd';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, it } from 'vitest';
import { convopack, jsonl, scratch } from '../cli.js';

/** A heap this small is overrun by a few megabytes, which keeps the tests short. It is judged as any other heap is. */
const env = { NODE_OPTIONS: '--max-old-space-size=40' };
const REFUSAL = /^convopack: (log|<stdin>|stdin):\d+: [^\n]+ --max-old-space-size in NODE_OPTIONS\n/;

const zstd = await Zstd.load();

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
    ['zstd', () => zstd.compress(Buffer.from(jsonl(dangling(30_000))))],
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

describe('a Parquet file that does not fit the heap is refused', () => {
  const history = (text) => JSON.stringify([{ role: 'user', content: text }]);
  const table = (column, options = {}) => ({
    columnData: [{ name: 'messages', ...column }],
    statistics: false,
    ...options,
  });
  const list = (name) => [
    { name, repetition_type: 'OPTIONAL', converted_type: 'LIST', num_children: 1 },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
  ];
  const schema = [
    { name: 'root', num_children: 1 },
    ...['messages', 'element', 'element', 'element'].flatMap(list),
    { name: 'element', repetition_type: 'OPTIONAL', type: 'INT32' },
  ];
  const texts = (count) => Array(count).fill(history('tide '.repeat(20_000)));

  it.each([
    ['a large row group', () => table({ type: 'STRING', encoding: 'PLAIN', data: texts(300) })],
    [
      'strings that share a prefix',
      () =>
        table(
          { type: 'STRING', encoding: 'DELTA_BYTE_ARRAY', data: texts(500) },
          { pageSize: 1e9, codec: 'UNCOMPRESSED' },
        ),
    ],
    ['text that grows when it is escaped', () => table({ type: 'STRING', data: ['\x01'.repeat(6e6)] })],
    ['a JSON value of many objects', () => table({ type: 'JSON', data: [Array(1e6).fill({})] })],
    ['lists in lists', () => table({ data: Array(200).fill(Array(1000).fill([[[1]]])) }, { schema })],
    ['an index of many row groups', () => table({ type: 'INT32', data: Array(50_000).fill(1) }, { rowGroupSize: 1 })],
  ])('%s', (_, make) => {
    const cwd = scratch({ log: Buffer.from(parquetWriteBuffer(make())) });
    const { status, stderr } = convopack(['validate', 'log'], { cwd, env });
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/^convopack: log\b.* --max-old-space-size in NODE_OPTIONS\n/),
    ]);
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
