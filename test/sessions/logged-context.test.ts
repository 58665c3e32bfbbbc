import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { collapse, pack, stats } from '../../src/api/index.js';
import { convopack, jsonl, parseLines, scratch } from '../cli.js';
import * as build from './build.js';

const { claude, codex, copilot, gemini, pi, words } = build;

/** Each makes a session of six turns, whose newest request the log puts at `size` tokens. */
const SESSIONS = {
  'claude-code': (size, ...more) =>
    build.claudeSession(
      ...turns((n, text) => [claude.prompt(`u${n}`, text), claude.say(`a${n}`, 'Yes.', size - 7)]),
      ...more.map((text) => claude.prompt('last', text)),
    ),
  codex: (size, ...more) =>
    build.codexSession(
      ...turns((_, text) => [codex.prompt(text), codex.say('Yes.'), codex.count(size)]),
      ...more.map(codex.prompt),
    ),
  pi: (size, ...more) =>
    build.piSession(
      ...turns((_, text) => [pi.prompt(text), pi.say('Yes.', { usage: { input: size, totalTokens: size + 5 } })]),
      ...more.map(pi.prompt),
    ),
  copilot: (size, ...more) =>
    build.copilotSession(
      ...turns((_, text) => [
        copilot.prompt(text),
        copilot.event('session.usage_record', { usage: { model: 'gpt-5', inputTokens: size } }),
        copilot.say('Yes.'),
      ]),
      ...more.map(copilot.prompt),
    ),
  'gemini-cli': (size, ...more) =>
    build.geminiSession(
      ...turns((n, text) => [gemini.prompt(`u${n}`, text), gemini.say(`a${n}`, 'Yes.', { tokens: { input: size } })]),
      ...more.map((text) => gemini.prompt('last', text)),
    ),
};

function turns(turn) {
  return [0, 1, 2, 3, 4, 5].flatMap((n) => turn(n, words(100, `w${n}x`)));
}

const OVERHEAD = 3000;
const tokensOf = (records) => stats(records).tokens;

describe.each(Object.entries(SESSIONS))('%s', (_, sessionOf) => {
  const count = tokensOf(sessionOf(1000));
  const session = sessionOf(count + OVERHEAD);
  const budget = OVERHEAD + Math.round(count / 2);

  test('a session that fits by our count alone is left as it is, with a warning', () => {
    const { edits, warnings } = pack(session, { budget: count + 1000 });
    expect(edits).toEqual([]);
    expect(warnings).toEqual([expect.stringMatching(/records a context of [\d,]+ tokens.*--reserve auto/)]);
    expect(pack(session, { budget: count + OVERHEAD + 50 }).warnings).toEqual([]);
  });

  test('auto takes the difference off, leaves the bill, and changes nothing the second time', () => {
    const { output, tokens, warnings } = pack(session, { budget, reserve: 'auto' });
    expect(tokens).toBeLessThanOrEqual(budget - OVERHEAD);
    expect(tokens).toBeGreaterThan((budget - OVERHEAD) / 2);
    expect(warnings).toEqual([]);
    expect(stats(output).usage).toEqual(stats(session).usage);
    expect(pack(output, { budget, reserve: 'auto' })).toMatchObject({ edits: [], warnings: [] });
    expect(pack(output, { budget }).warnings).toEqual([]);
  });

  test('the difference outlasts a pack without it', () => {
    const { output, warnings } = pack(session, { budget: count - 100 });
    expect(warnings).toHaveLength(1);
    expect(pack(output, { budget, reserve: 'auto' }).tokens).toBeLessThanOrEqual(budget - OVERHEAD);
  });

  test('what came after the newest request does not hide the difference', () => {
    const longer = sessionOf(count + 500, words(1500));
    const options = { budget: tokensOf(longer), reserve: 'auto' };
    const { output, tokens } = pack(longer, options);
    expect(tokens).toBeLessThanOrEqual(options.budget - 500);
    expect(pack(output, options).edits).toEqual([]);
  });

  test('a budget that the difference uses up is refused, with the least that would do', () => {
    const refusal = (() => {
      try {
        return pack(session, { budget: 2000, reserve: 'auto' });
      } catch (error) {
        return error;
      }
    })();
    expect(refusal.minimum).toBeGreaterThan(OVERHEAD);
    expect(pack(session, { budget: refusal.minimum, reserve: 'auto' }).tokens).toBeLessThan(count);
  });
});

test('collapse keeps the difference too', () => {
  const read = (n) => [claude.call(`c${n}`, `m${n}`, `t${n}`), claude.result(`r${n}`, `t${n}`, words(300))];
  const records = [claude.prompt('u', 'Read.'), ...read(1), ...read(2)];
  for (const { message } of records) if (message.id) message.content[0].input = {};
  const { output, edits } = collapse(build.claudeSession(...records, claude.say('a', 'Done.', 9000)));
  expect(edits).not.toEqual([]);
  expect(pack(output, { budget: 5000 }).warnings).toEqual([expect.stringMatching(/sends about 7,\d\d\d tokens/)]);
});

test('a size from before the client compacted is not used', () => {
  const session = build.piSession(pi.prompt('Hi.'), pi.say('Hello.', { usage: { input: 90_000 } }), {
    type: 'compaction',
    summary: 'A greeting.',
    firstKeptEntryId: 'e0',
  });
  expect(pack(session, { budget: 1000, reserve: 'auto' })).toMatchObject({
    edits: [],
    warnings: [expect.stringContaining('took nothing off')],
  });
});

test('the command says the sizes, takes auto from a config file, and the list shows the new size', () => {
  const cwd = scratch({
    'a.jsonl': jsonl(SESSIONS.copilot(9000)),
    'b.jsonl': jsonl(SESSIONS['gemini-cli'](9000)),
    'set.json': '{"reserve":"auto"}',
  });
  const plain = convopack(['pack', '-b', '8k', 'a.jsonl'], { cwd }).stderr;
  expect(plain).toMatch(/a\.jsonl {2}warning {2}the log records a context of 9,000 tokens/);
  expect(plain).toMatch(/no edits; ([\d,]+) tokens before \(9,000 as logged\), \1 after\./);

  const packed = convopack(['pack', '-b', '8k', '--config', 'set.json', '-w', 'a.jsonl', 'b.jsonl'], { cwd });
  expect(packed.stderr).toMatch(/reserved for what the client adds/);
  const [listed] = parseLines(convopack(['sessions', '--format', 'json', 'a.jsonl', 'b.jsonl'], { cwd }).stdout);
  const counted = ({ file }) => tokensOf(parseLines(readFileSync(join(cwd, file), 'utf8')));
  expect(listed.map(({ context }) => context)).toEqual(listed.map(counted));
  expect(listed).toHaveLength(2);
});
