import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { convopack, fixture, parseLines, scratch } from '../cli.js';

const callWith = (id) => ({ id, type: 'function', function: { name: 'tide', arguments: '{}' } });
const dangling = (line, path) => ['dangling-call', line, path];

/** Each fixture with its conversations, its messages, and its faults as rule, line and path. */
const LAYOUTS = {
  'messages.jsonl': { sizes: [8], faults: [dangling(7, '/tool_calls/0')] },
  'blocks.jsonl': { sizes: [8], faults: [dangling(7, '/content/0')] },
  'interleaved.jsonl': { flags: ['--group-by', 'thread'], sizes: [8, 2], faults: [dangling(9, '/tool_calls/0')] },
  'conversations.jsonl': {
    sizes: [5, 3, 3],
    faults: [dangling(2, '/1/content/1'), ['orphan-result', 3, '/body/messages/1']],
  },
  'wrapped-history.jsonl': { sizes: [2, 8], faults: [dangling(2, '/request/messages/6/tool_calls/0')] },
  'wrapped-messages.jsonl': { sizes: [8], faults: [dangling(8, '/message/tool_calls/0')] },
  'request.json': { sizes: [8], faults: [dangling(44, '/messages/6/tool_calls/0')] },
  'messages.json': { sizes: [8], faults: [dangling(41, '/6/tool_calls/0')] },
  'conversations.json': { sizes: [2, 8], faults: [dangling(55, '/1/messages/6/tool_calls/0')] },
  'jq-output.json': { sizes: [2, 8], faults: [dangling(54, '/messages/6/tool_calls/0')] },
};

const utf16 = (text) => Buffer.from(text, 'utf16le');
const crlf = (text) => text.replaceAll('\n', '\r\n');
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
/** Adds a member before each `role`, on the same line. */
const besideRoles = (members) => (text) => text.replaceAll('"role":', `${members}, "role":`);

/** How a file may be saved, and where that moves a line to. */
const VARIATIONS = {
  clean: { save: (text) => text },
  bom: { save: (text) => `\ufeff${text}` },
  crlf: { save: crlf },
  'doubled-cr': { save: (text) => text.replaceAll('\n', '\r\r\n') },
  'no-final-newline': { save: (text) => text.trimEnd() },
  'blank-lines': { save: (text) => `\n${text.replaceAll('\n', '\n \t\n')}\n`, line: (line) => 2 * line },
  'blank-head': { save: (text) => '\r\n'.repeat(100) + text, line: (line) => line + 100 },
  indented: { save: (text) => text.replace(/^(?=.)/gm, '  ') },
  'trailing-spaces': { save: (text) => text.replaceAll('\n', ' \t\n') },
  unindented: { save: (text) => text.replace(/^ +/gm, '') },
  'utf-16le': { save: (text) => utf16(`\ufeff${crlf(text)}`) },
  'utf-16be': { save: (text) => utf16(`\ufeff${text}`).swap16() },
  'utf-16le-unmarked': { save: utf16 },
  'utf-16be-unmarked': { save: (text) => utf16(text).swap16() },
  'ascii-escapes': { save: (text) => text.replace(/[\u0080-\uffff]/g, escaped) },
  gzip: { save: gzipSync },
  'gzip-members': { save: (text) => Buffer.concat([gzipSync(text.slice(0, 9)), gzipSync(text.slice(9))]) },
  'gzip-utf-16': { save: (text) => gzipSync(utf16(`\ufeff${text}`)) },
  'upper-case-roles': { save: (text) => text.replace(/(?<="role": ?")\w+/g, (role) => role.toUpperCase()) },
  'title-case-roles': { save: (text) => text.replace(/(?<="role": ?")\w/g, (letter) => letter.toUpperCase()) },
  'line-separators': { save: besideRoles('"note": "a\u2028b\u2029c\u0085d"') },
  'python-numbers': { save: besideRoles('"score": NaN, "low": -Infinity, "seed": 12345678901234567890') },
  'null-siblings': { save: besideRoles('"name": null, "function_call": null, "audio": null, "parts": null') },
};

const isGzip = (bytes) => bytes[0] === 0x1f;
const plain = (bytes) => (isGzip(bytes) ? gunzipSync(bytes) : bytes);

describe.each(Object.entries(LAYOUTS))('%s', (name, { flags = [], sizes, faults }) => {
  const text = readFileSync(fixture(`layouts/${name}`), 'utf8');
  const files = Object.fromEntries(Object.entries(VARIATIONS).map(([kind, { save }]) => [`${kind}.json`, save(text)]));
  const names = Object.keys(files);

  it('gives the same findings, on the right lines, however it is saved', () => {
    const { stdout, status } = convopack(['validate', '--format', 'json', ...flags, ...names], { cwd: scratch(files) });
    const found = JSON.parse(stdout)
      .findings.filter(({ rule }) => rule !== 'byte-order-mark')
      .map(({ file, rule, line, path }) => [file, rule, line, path]);
    const expected = Object.entries(VARIATIONS).flatMap(([kind, { line: moved = (line) => line }]) =>
      faults.map(([rule, line, path]) => [`${kind}.json`, rule, moved(line), path]),
    );
    expect(found).toEqual(expected);
    expect(status).toBe(1);
  });

  it('has the same messages and tokens, however it is saved', () => {
    const rows = parseLines(convopack(['stats', '--each', ...flags, ...names], { cwd: scratch(files) }).stdout);
    const countsIn = (name) => rows.filter(({ file }) => file === name).map((row) => [row.messages, row.byRole]);
    expect(countsIn('clean.json').map(([messages]) => messages)).toEqual(sizes);
    for (const name of names) expect(countsIn(name), name).toEqual(countsIn('clean.json'));
  });

  it('is repaired in its own encoding, and is then left as it is', () => {
    const cwd = scratch(files);
    expect(convopack(['repair', '--write', ...flags, ...names], { cwd }).status).toBe(0);
    expect(convopack(['validate', ...flags, ...names], { cwd }).status).toBe(0);
    expect(convopack(['pack', '-b', '1m', '--out-dir', 'again', ...flags, ...names], { cwd }).status).toBe(0);
    const read = (...path) => readFileSync(join(cwd, ...path));
    for (const name of names) {
      expect(isGzip(read(name)), name).toBe(name.startsWith('gzip'));
      expect(read('again', name).equals(plain(read(name))), name).toBe(true);
    }
    const mended = read('clean.json').toString();
    for (const kind of [
      'bom',
      'crlf',
      'no-final-newline',
      'utf-16le',
      'utf-16be',
      'utf-16be-unmarked',
      'gzip-utf-16',
    ]) {
      expect(plain(read(`${kind}.json`)).toString('latin1'), kind).toBe(
        plain(Buffer.from(VARIATIONS[kind].save(mended))).toString('latin1'),
      );
    }
  });

  it('reads the same from standard input', () => {
    const args = ['stats', '--format', 'json', ...flags];
    const { tokens } = JSON.parse(convopack([...args, fixture(`layouts/${name}`)]).stdout);
    expect(JSON.parse(convopack(args, { input: files['gzip-utf-16.json'] }).stdout).tokens).toBe(tokens);
  });
});

it('reads a request as Windows PowerShell saves it', () => {
  const { findings } = JSON.parse(
    convopack(['validate', '--format', 'json', fixture('layouts/powershell.json')]).stdout,
  );
  expect(findings.at(-1)).toMatchObject({ rule: 'dangling-call', line: 43 });
});

it('decodes a character that lies across two reads, in UTF-8 and UTF-16', () => {
  const text = `${JSON.stringify({ messages: [{ role: 'user', content: '🚆é'.repeat(300_001) }] })}\n`;
  const cwd = scratch();
  for (const bytes of [Buffer.from(text), utf16(text), utf16(`\ufeff${text}`).swap16()]) {
    writeFileSync(join(cwd, 'log'), bytes);
    expect(convopack(['repair', 'log'], { cwd }).bytes.equals(bytes)).toBe(true);
  }
});

it('reads a session that was saved as one array, whatever its first entry', () => {
  const line = (type, uuid, parentUuid) => ({
    type,
    uuid,
    parentUuid,
    sessionId: 's',
    message: { role: type, content: 'Hi' },
  });
  const input = JSON.stringify([{ note: 'exported' }, line('user', 'a', null), line('assistant', 'b', 'a')]);
  expect(JSON.parse(convopack(['stats', '--each'], { input }).stdout)).toMatchObject({
    format: 'claude-code',
    messages: 2,
  });
});

it('keeps the length of a mended line where the client indexes its log by offset', () => {
  const record = (type, payload) => `${JSON.stringify({ timestamp: '2026-01-01T09:00:00.000Z', type, payload })}\n`;
  const asking = record('response_item', {
    type: 'message',
    role: 'user',
    content: [{ type: 'input_text', text: 'Hi' }],
  });
  const torn = `${record('session_meta', { id: 's' })}${asking.slice(0, 60)}\n\0\0\0${asking}${asking}`;
  const cwd = scratch({ log: torn });
  expect(convopack(['repair', '--write', 'log'], { cwd }).status).toBe(0);
  const lengthsIn = (text) => text.split('\n').map(({ length }) => length);
  expect(lengthsIn(readFileSync(join(cwd, 'log'), 'utf8'))).toEqual(lengthsIn(torn));
  expect(convopack(['validate', '--strict', 'log'], { cwd }).status).toBe(0);
});

it.each([
  ['before the first', { role: 'model', parts: [{ functionCall: { id: 'c', name: 'tide', args: {} } }] }],
  ['twice in the first lines', { role: 'assistant', tool_calls: ['a', 'b'].map(callWith) }],
])('adds messages to ones that span lines so that the file can still be read: %s', (_, message) => {
  const input = `{\r\n\t${JSON.stringify(message).slice(1, -1)}\r\n}\r\n`;
  const { status, stdout } = convopack(['repair'], { input });
  expect([status, stdout]).toEqual([0, expect.stringContaining(input)]);
  expect(stdout).toMatch(/^(\{\r\n\t.+\r\n\}\r\n){3}$/);
  expect(convopack(['validate'], { input: stdout }).status).toBe(0);
});
