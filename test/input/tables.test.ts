import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Zstd } from '@hpcc-js/wasm-zstd';
import { decompress } from 'fzstd';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test, vi } from 'vitest';
import { pack, repair, stats, validate } from '../../dist/index.js';
import { keepingPages } from '../../src/node/read/parquet-pages.js';
import { convopack, fixture, parseLines, scratch } from '../cli.js';
import { BROKEN_LINE, LARGE, listing, read, SOUND_LINE, STUB, shell } from '../writing/logs.js';

const run = (cwd, line) => convopack(line.split(' '), { cwd });

describe('Parquet', () => {
  // pyarrow wrote it, in two row groups and with another codec for each column.
  const table = readFileSync(fixture('tables/structs.parquet'));

  test('comes out as JSON Lines, from a folder as from a pipe', () => {
    const cwd = scratch({ 'a.parquet': table });
    expect(run(cwd, 'repair . --out-dir out').status).toBe(0);
    const lines = read(cwd, 'out/a.jsonl').split('\n');
    expect(lines[0]).toMatch(
      /^\{"id":1,"at":"2023-11-14T22:13:20.123456Z","thumb":"\/wA=","messages":.*"content":null/,
    );
    expect(lines[1]).toMatch(new RegExp(`^\\{"id":1152921504606846977,.*"thumb":null.*${STUB}.*Et à Cork`));
    expect(convopack(['repair'], { input: table }).stdout).toBe(lines.join('\n'));
  });

  test('a finding names the row as its line', () => {
    expect(run(scratch({ a: table }), 'validate a').stdout).toMatch(/^a:2 +error +dangling-call/);
  });

  test('a JSON column keeps its long integers', () => {
    const columnData = [
      { name: 'messages', type: 'JSON', data: [JSON.parse(SOUND_LINE).messages] },
      { name: 'meta', type: 'JSON', data: [{ id: 'x'.repeat(17) }] },
    ];
    const input = Buffer.from(parquetWriteBuffer({ columnData, codec: 'UNCOMPRESSED', statistics: false }));
    input.write('1152921504606846977', input.indexOf('"xxx'));
    expect(convopack(['repair'], { input }).stdout).toMatch(
      /^\{"messages":\[\{.*"meta":\{"id":1152921504606846977\}\}\n$/,
    );
  });

  test('a page whose deltas would be read for ever is refused', () => {
    const columnData = [{ name: 'id', type: 'INT32', data: [1, 20, 300, 9, 70], encoding: 'DELTA_BINARY_PACKED' }];
    const input = Buffer.from(parquetWriteBuffer({ columnData, codec: 'UNCOMPRESSED' }));
    // After the size of a block, 128, the number of its parts becomes -2.
    input.write('feffffff0f', input.indexOf('800104', 0, 'hex') + 2, 'hex');
    expect(convopack(['validate'], { input })).toMatchObject({ status: 2, stderr: expect.stringContaining('corrupt') });
  });

  test('a schema with a negative number of children is refused', () => {
    const input = Buffer.from(table);
    // The struct of a tool call has three fields, and now -12.
    input[input.indexOf('element\x15\x06') + 'element\x15'.length] = 0x17;
    expect(convopack(['validate'], { input })).toMatchObject({ status: 2, stderr: expect.stringContaining('corrupt') });
  });

  test('a page that is checked is decompressed once, and is not taken for another of its size', () => {
    const inflate = vi.fn((stored) => stored.map((byte) => byte + 1));
    const { GZIP } = keepingPages({ GZIP: inflate });
    const pages = [1, 1, 5, 7, 7].map((byte) => GZIP(Uint8Array.of(byte), 1)[0]);
    expect([pages, inflate.mock.calls.length]).toEqual([[2, 2, 6, 8, 8], 3]);
  });

  test.each(['-w', '-o a', '-o b.parquet'])('%s is refused', (flags) => {
    const cwd = scratch({ a: table });
    expect(run(cwd, `repair a ${flags}`)).toMatchObject({ status: 2, stderr: expect.stringContaining('Parquet') });
    expect([listing(cwd), readFileSync(join(cwd, 'a'))]).toEqual([['a'], table]);
  });

  test.each([
    ['cut short', table.subarray(0, -20)],
    ['grows past the limit', readFileSync(fixture('tables/bomb.parquet'))],
  ])('in a folder, one is refused that is %s', (cause, bytes) => {
    const { status, stderr } = run(scratch({ 'a.jsonl': SOUND_LINE, 'b.parquet': bytes }), 'validate .');
    expect([status, stderr]).toEqual([2, expect.stringMatching(new RegExp(`b.parquet: .*${cause}`))]);
  });
});

describe('zstd', async () => {
  const zstd = await Zstd.load();
  const frame = (text) => Buffer.from(zstd.compress(Buffer.from(text)));
  const skippable = Buffer.from('502a4d1803000000010203', 'hex');

  test('is read over several frames and blocks', () => {
    const input = Buffer.concat([skippable, frame(LARGE), frame(''), skippable, frame(SOUND_LINE)]);
    expect(convopack(['validate'], { input }).stderr).toContain('501 conversations in 1 file: 500 errors');
  });

  test('is found in a folder, and stays zstd under --write', () => {
    const cwd = scratch({ 'a.jsonl.zst': frame(BROKEN_LINE) });
    expect(run(cwd, 'repair -w .').status).toBe(0);
    expect(Buffer.from(decompress(readFileSync(join(cwd, 'a.jsonl.zst')))).toString()).toContain(STUB);
  });

  test.each([
    ['cut short', frame(LARGE).subarray(0, -5)],
    ['cut short or corrupt', Buffer.concat([frame(SOUND_LINE), Buffer.from(SOUND_LINE)])],
    ['grows past the limit', Buffer.from(`28b52ffd0058${'02001020'.repeat(100_000)}`, 'hex')],
    ['window is larger', Buffer.from('28b52ffd00a8010000', 'hex')],
  ])('is refused: %s', (cause, input) => {
    expect(convopack(['validate'], { input })).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  });

  test.skipIf(shell('command -v zstd').status !== 0)('agrees with the zstd program, on the checksum too', () => {
    const cwd = scratch({ a: LARGE, b: SOUND_LINE });
    const line =
      'zstd -c < a | convopack repair -o out.zst && zstd -dc out.zst | wc -l && zstd -q --no-compress-literals b';
    expect(Number(shell(line, cwd).stdout)).toBe(500);
    const input = readFileSync(join(cwd, 'b.zst'));
    input.write('W', input.indexOf('Brest'));
    expect(convopack(['validate'], { input }).stderr).toContain('corrupt');
  });
});

describe('JSON in a string', () => {
  const { messages } = JSON.parse(BROKEN_LINE);
  const spaced = (value) => JSON.stringify(value, null, 1).replace(/\n\s*/g, ' ');
  const anthropic = [
    { role: 'user', content: 'High tide?' },
    { role: 'assistant', content: [{ type: 'tool_use', id: 't1', name: 'tides', input: {} }] },
    { role: 'user', content: 'And at Cork?' },
  ];
  const gemini = [
    { role: 'user', parts: [{ text: 'High tide?' }] },
    { role: 'model', parts: [{ functionCall: { name: 'tides', args: {} } }] },
    { role: 'user', parts: [{ text: 'And at Cork?' }] },
  ];

  test.each([
    ['messages', messages],
    ['messages', anthropic],
    ['contents', gemini],
    ['history', messages],
    ['request', { model: 'gpt-4o', messages }],
  ])('a history under %s is repaired as a list would be, and stays a string', (key, value) => {
    const row = { id: 7, [key]: spaced(value) };
    const pathsIn = (input) => validate(input).findings.map(({ path }) => path);
    expect(pathsIn(row)).toEqual(pathsIn({ ...row, [key]: value }));
    const { output } = repair(row);
    expect(JSON.parse(output[key])).toEqual(repair({ [key]: value }).output[key]);
    expect(output[key].slice(0, 60)).toBe(row[key].slice(0, 60));
    expect(output.id).toBe(7);
  });

  test('the rest of the line keeps its bytes, and --path chooses among several', () => {
    const text = JSON.stringify(spaced(messages));
    const input = `{"n": 1.0, "chosen": ${text}, "rejected": ${text}}\n`;
    expect(convopack(['repair'], { input }).stderr).toContain('--path chosen');
    const { stdout } = convopack(['repair', '--path', 'chosen'], { input });
    expect([stdout.slice(0, 22), stdout.endsWith(`, "rejected": ${text}}\n`)]).toEqual([input.slice(0, 22), true]);
    expect(parseLines(stdout)[0].chosen).toContain(STUB);
  });

  test('a list of tools counts as the list does, and stays a string', () => {
    const tools = [{ type: 'function', function: { name: 'tides', description: 'High and low water. '.repeat(50) } }];
    const body = { ...JSON.parse(SOUND_LINE), tools: spaced(tools) };
    const { tokens } = stats({ ...body, tools });
    expect(stats(body).tokens).toBe(tokens);
    const { output } = pack(body, { budget: tokens - 1 });
    expect([output.tools, output.messages.length < 4]).toEqual([body.tools, true]);
  });

  test('a prompt or a message that quotes a history is not that history', () => {
    expect(stats({ model: 'gpt-4o', input: spaced(messages) }).messages).toBe(1);
    expect(stats([{ role: 'user', content: spaced(messages) }]).messages).toBe(1);
  });
});
