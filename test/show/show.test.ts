import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { stats } from '../../src/api/index.js';
import { convopack, jsonl, scratch } from '../cli.js';
import { inTerminal, noTerminal } from '../interactive/terminal.js';
import { noSharedData, shared } from '../shared.js';

const user = (content) => ({ role: 'user', content });
const call = (id, port) => ({ id, type: 'function', function: { name: 'tides', arguments: JSON.stringify({ port }) } });
const calling = (...calls) => ({ role: 'assistant', content: null, tool_calls: calls });
const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });
const chat = (count) => Array.from({ length: count }, (_, index) => user(`said ${index + 1}.`));

const show = (input, args = [], columns = 100) =>
  convopack(['show', ...args], { input, env: { COLUMNS: `${columns}` } });
const saidIn = ({ stdout }) => Array.from(stdout.matchAll(/said (\d+)\./g), ([, number]) => Number(number));
const widest = (text) => Math.max(...new Set(text.split('\n').map((row) => stringWidth(row))));

const TANGLED = [
  user('Tides?'),
  calling(call('a', 'Brest'), call('b', 'Cork'), call('c', 'Oban')),
  result('c', '09:45'),
  user('Quickly.'),
  result('a', '06:10'),
  result('z', '11:00'),
];

test('each message has its line, role and tokens; pairs are joined; faults stand where they are', () => {
  const { status, stdout } = show(`${jsonl(TANGLED)}{"role":"user","cont\n`);
  const { tokens } = JSON.parse(convopack(['stats', '--format', 'json'], { input: jsonl(TANGLED) }).stdout);
  expect(status).toBe(0);
  expect(stdout.replace(/(?<=^.{21})[ \d]\d(?= {2})/gm, 'NN')).toBe(
    `<stdin>
openai-chat · 6 messages · 3 calls · ~${tokens} tokens · 4 errors
 line  role      tokens
    1  user          NN  Tides?
    2  assistant     NN  ┌ #1 tides ← port: Brest
                         × #2 tides ← port: Cork
                         │ ▲ error dangling-call: tides call b has no result
                         ├ #3 tides ← port: Oban
    3  tool          NN  ├ #3 tides → 09:45
    4  user          NN  │ Quickly.
    5  tool          NN  └ #1 tides → 06:10
                           ▲ error misplaced-result: the result of tides call a does not directly
                           follow the call
    6  tool          NN  × (z) → 11:00
                           ▲ error orphan-result: result for z answers no call
    7                    {"role":"user","cont
                         ▲ error unreadable-line: the line breaks off in the middle of a record
`,
  );
});

describe('--around', () => {
  test('points at a line, and shows what is near', () => {
    const run = show(jsonl(chat(30)), ['--around', '20', '-C', '1']);
    expect(saidIn(run)).toEqual([19, 20, 21]);
    expect(run.stdout).toMatch(/⋮ 18 messages\n.*\n> +20 .*\n.*\n +⋮ 9 messages\n$/);
  });

  test('takes a conversation, or one of its messages, where each is a line', () => {
    const input = jsonl([{ messages: [user('first')] }, { messages: chat(30) }]);
    expect(saidIn(show(input, ['--around', '2']))).toHaveLength(30);
    expect(show(input, ['--around', '2']).stdout).not.toContain('first');
    expect(saidIn(show(input, ['--around', '2:9', '-C', '0']))).toEqual([10]);
  });

  test('finds the message that a line of a document is in', () => {
    const input = JSON.stringify([{ messages: [user('first')] }, { messages: chat(30) }], null, 2);
    const line = input.slice(0, input.indexOf('said 17.')).split('\n').length;
    const run = show(input, ['--around', `${line}`, '-C', '0']);
    expect([saidIn(run), run.stdout.includes('first')]).toEqual([[17], false]);
  });

  test('says so of a record that is no part of the conversation', () => {
    const { stdout } = show(jsonl([user('Hi.'), { event: 'heartbeat' }, user('Hello?')]), ['--around', '2']);
    expect(stdout).toMatch(/Hi\.\n> +2 +not in the conversation: \{"event":"heartbeat"\}\n.*Hello\?/);
  });

  test.each(['99', '0', 'x'])('refuses %s', (line) => {
    expect(show(jsonl(chat(3)), ['--around', line])).toMatchObject({ status: 2, stdout: '' });
  });
});

describe('--faults', () => {
  test('shows what is near a fault, and the far half of its pair', () => {
    const run = show(jsonl([calling(call('a', 'Brest')), ...chat(20), result('a', '06:10')]), ['--faults']);
    expect(saidIn(run)).toEqual([19, 20]);
    expect(run.stdout).toMatch(/┌ #1 tides.*\n +⋮ 18 messages/);
  });

  test('leaves out sound conversations, but not a torn one', () => {
    const { stdout } = show(`${jsonl([{ messages: chat(2) }, { messages: TANGLED }])}{"messages":[\n`, ['--faults']);
    expect(stdout.match(/<stdin>.*/g)).toEqual(['<stdin>:2', '<stdin>:3']);
  });

  test('says when there are none', () => {
    expect(show(jsonl(chat(2)), ['--faults'])).toMatchObject({
      status: 0,
      stdout: '',
      stderr: 'No faults in 1 conversation in 1 file.\n',
    });
  });
});

describe('--tail', () => {
  test('shows the last messages of each conversation, and how many came before', () => {
    const run = show(jsonl([{ messages: chat(30) }, { messages: chat(2) }]), ['--tail', '3']);
    expect(saidIn(run)).toEqual([28, 29, 30, 1, 2]);
    expect(run.stdout.match(/⋮.*/g)).toEqual(['⋮ 27 messages']);
  });

  test('keeps damage that follows the last message, and does not count it as one', () => {
    const run = show(`${jsonl(chat(5))}{"role":"user","cont\n`, ['--tail', '1']);
    expect([saidIn(run), run.stdout.includes('unreadable-line')]).toEqual([[5], true]);
  });

  test.each(['0', '-1', 'x'])('refuses %s', (count) => {
    expect(show(jsonl(chat(3)), ['--tail', count])).toMatchObject({ status: 2, stdout: '' });
  });
});

describe('--grep', () => {
  test('shows the messages that hold the text, in any case, with -C and --tail', () => {
    const grep = (...args) => saidIn(show(jsonl(chat(30)), ['--grep', ...args]));
    expect(grep('SAID 3')).toEqual([3, 30]);
    expect(grep('said 3', '-C', '1')).toEqual([2, 3, 4, 29, 30]);
    expect(grep('said 2', '--tail', '2')).toEqual([28, 29]);
  });

  test('takes its text as it is, and says when nothing holds it', () => {
    expect(show(jsonl([user('a(b.c'), user('a(bxc')]), ['--grep', '(b.c']).stdout).not.toContain('bxc');
    expect(show(jsonl(chat(2)), ['--grep', 's.id'])).toMatchObject({
      status: 0,
      stdout: '',
      stderr: 'No matches in 1 conversation in 1 file.\n',
    });
  });

  test('finds arguments, tool names and ids, and brings a deep match into view', () => {
    const deep = `${'calm sea\n'.repeat(2000)}a gale\nwarning stands`;
    const input = jsonl([user('Tides?'), calling(call('call_7', 'Brest')), result('call_7', deep)]);
    const rows = (text) => Array.from(show(input, ['--grep', text]).stdout.matchAll(/^ +(\d) /gm), ([, line]) => line);
    expect(['brest', 'call_7', 'tides', 'gale'].map((text) => rows(text).join())).toEqual(['2', '2,3', '1,2', '3']);
    expect(show(input, ['--grep', 'gale warning']).stdout).toMatch(/→ …\w.* a gale warning stands/);
  });

  test('marks the match in colour', () => {
    const run = convopack(['show', '--grep', 'ID'], { input: jsonl(chat(1)), env: { FORCE_COLOR: '1' } });
    expect(run.stdout).toContain('sa\x1b[7mid\x1b[27m 1.');
  });
});

test('a long conversation is drawn whole and in order, with its count after the last row', () => {
  const input = jsonl([{ messages: chat(1) }, { messages: chat(2500) }, { messages: chat(2) }]);
  const run = show(input);
  expect(saidIn(run)).toEqual([1, ...chat(2500).map((_, index) => index + 1), 1, 2]);
  const { tokens } = stats(chat(2500));
  expect(run.stdout).toContain(
    `said 2500.\nopenai-chat · 2,500 messages · ~${tokens.toLocaleString('en')} tokens\n\n<`,
  );
});

test('a long path breaks after a folder, and the facts between two of them', () => {
  const [folder, name] = ['f'.repeat(30), `${'n'.repeat(30)}.jsonl`];
  const cwd = scratch();
  mkdirSync(join(cwd, folder));
  writeFileSync(join(cwd, folder, name), jsonl(TANGLED));
  const { stdout } = convopack(['show', `${folder}/${name}`], { cwd, env: { COLUMNS: '40' } });
  expect(stdout.split('\n').slice(0, 3)).toEqual([`${folder}/`, name, 'openai-chat · 6 messages · 3 calls']);
});

test('--full prints every word, line break and id', () => {
  const words = Array.from({ length: 3000 }, (_, index) => `w${index}`);
  const input = jsonl([calling(call('call_7', 'Brest')), result('call_7', `one\n  two\n${words.join(' ')}`)]);
  const { stdout } = show(input, ['--full']);
  expect(stdout.match(/w\d+/g)).toEqual(words);
  expect(stdout).toMatch(/\(call_7\) → one\n {29}two\n/);
  expect(show(input).stdout.split('\n')).toHaveLength(6);
});

test('interleaved conversations are drawn apart', () => {
  const input = jsonl(chat(4).map((message, index) => ({ ...message, thread: index % 2 })));
  expect(saidIn(show(input, ['--group-by', 'thread']))).toEqual([1, 3, 2, 4]);
  expect(saidIn(show(input, ['--group-by', 'thread', '--around', '4']))).toEqual([2, 4]);
});

test('control characters from a log are spelled out', () => {
  const odd = '\x1b[2J\x07\u202e\r\x9b';
  const input = jsonl([user(odd), calling({ ...call(odd, odd), function: { name: odd, arguments: odd } })]);
  for (const args of [[], ['--full']]) {
    const { stdout } = show(`${input}{"${odd}\n`, args);
    expect(stdout).toContain('\\u001b[2J');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

describe('width', () => {
  const wide = '満潮は六時十分です。🌊👨‍👩‍👧 é́ high water '.repeat(12);
  const input = jsonl([user(wide), calling(call('a', wide)), result('a', wide), result(wide, wide)]);

  test.each([20, 41, 57, 80, 133])('every row fits %d columns, and uses them', (columns) => {
    for (const args of [[], ['--full']]) {
      const width = widest(show(input, args, columns).stdout);
      expect(width).toBeLessThanOrEqual(columns);
      expect(width).toBeGreaterThan(columns - 3);
    }
  });

  test.skipIf(noTerminal)("a terminal's own is used, with colour", () => {
    const { screen, drawn } = inTerminal(['show', 'log'], [], { cwd: scratch({ log: input }), columns: 66 });
    expect([65, 66]).toContain(widest(screen));
    expect(drawn).toContain('\x1b[31m');
  });
});

describe.skipIf(noSharedData)('on public logs', { timeout: 120_000 }, () => {
  test.each(['cases', 'clients/samples'])('every fault in %s is marked', (folder) => {
    const names = readdirSync(shared(folder), { recursive: true }).filter((name) => name.endsWith('.jsonl'));
    const run = (...args) => convopack([...args, ...names], { cwd: shared(folder) }).stdout;
    const { findings } = JSON.parse(run('validate', '--format', 'json'));
    const marks = Array.from(run('show', '--faults').matchAll(/▲ \w+ ([\w-]+):/g), ([, rule]) => rule);
    expect(marks.sort()).toEqual(findings.map(({ rule }) => rule).sort());
  });
});
