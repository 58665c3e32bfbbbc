import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { pack, stats } from '../../src/api/index.js';
import { convopack, jsonl, scratch } from '../cli.js';
import {
  claude,
  claudeSession,
  codex,
  codexSession,
  gemini,
  geminiSession,
  pi,
  piSession,
  words,
} from '../sessions/build.js';
import { noSharedData, shared } from '../shared.js';

/** A million tokens cost $1 as input, $10 as output, $0.10 from the cache and $1.25 into it. */
const models = { tide: { prices: { input: 1, output: 10, cacheRead: 0.1, cacheWrite: 1.25 } } };
const MILLION = { input_tokens: 1e6 };

function reply(id, usage, { model = 'tide', uuid = id, ...more } = {}) {
  const record = claude.say(uuid, 'High at six.');
  return { ...record, message: { ...record.message, id, model, usage }, ...more };
}

const session = (sessionId, ...replies) =>
  claudeSession(claude.prompt('u', 'Tides?'), ...replies).map((record) => ({ ...record, sessionId }));
const costOf = (input) => stats(input, { models }).cost;

function run(files, args = [], env = {}) {
  const logs = Object.entries(files).map(([name, records]) => [name, jsonl(records)]);
  const cwd = scratch({ ...Object.fromEntries(logs), 'convopack.config.json': JSON.stringify({ models }) });
  return convopack(['stats', ...args, ...Object.keys(files)], { cwd, env }).stdout;
}

describe('a response', () => {
  test('has each kind of token at its own price, and an hour of cache at twice that of input', () => {
    const usage = {
      input_tokens: 1e6,
      output_tokens: 2e6,
      cache_read_input_tokens: 3e6,
      cache_creation_input_tokens: 5e6,
      cache_creation: { ephemeral_1h_input_tokens: 1e6 },
    };
    expect(costOf(session('s', reply('a', usage))).total).toBe(1 + 20 + 0.3 + 5 + 2);
  });

  test('costs what the log says, where it says so', () => {
    expect(costOf(session('s', reply('a', MILLION, { costUSD: 7 }))).total).toBe(7);
    const usage = { input: 100, output: 5, cost: { total: 0.25 } };
    expect(costOf(piSession(pi.prompt('Hi.'), pi.say('Hello.', { usage }))).total).toBe(0.25);
  });

  test('costs the same if its figures are written as strings', () => {
    const usage = { input_tokens: '1000000', output_tokens: '2e6', cache_read_input_tokens: '' };
    expect(costOf(session('s', reply('a', usage))).total).toBe(21);
    const quoted = (log) =>
      JSON.parse(JSON.stringify(log).replace(/("\w*(?:tokens|input|output|cached|thoughts)":)(\d+)/gi, '$1"$2"'));
    for (const log of [
      piSession(pi.prompt('Hi.'), pi.say('Hello.')),
      codexSession(codex.prompt('Hi.'), codex.count(100)),
      geminiSession(gemini.prompt('u', 'Hi.'), gemini.say('a', 'Hello.')),
    ]) {
      expect(quoted(log)).not.toEqual(log);
      expect(stats(quoted(log))).toEqual(stats(log));
    }
  });

  test('that is logged several times costs what its fullest copy does, wherever that stands', () => {
    const copies = (...sizes) => sizes.map((size, index) => reply('a', { output_tokens: size }, { uuid: `r${index}` }));
    expect(costOf(session('s', ...copies(1, 1e6, 5))).total).toBe(10);
  });

  test('of a model with no price is named, and is not free', () => {
    const log = session('s', reply('a', MILLION), reply('b', MILLION, { model: 'house-7' }));
    expect(costOf(log)).toMatchObject({
      total: 1,
      unpriced: ['house-7'],
      byModel: [{ cost: 1 }, { model: 'house-7', cost: null, input: 1e6 }],
      bySession: [{ cost: 1, unpriced: ['house-7'] }],
    });
    expect(run({ log })).toMatch(/no price is known for house-7[\s\S]*^house-7 +1 +no price$[\s\S]*^s +2 +\$1\.00\+/m);
  });

  test('in fast mode is not given the usual price', () => {
    const log = session('s', reply('a', { ...MILLION, speed: 'fast' }));
    expect(costOf(log)).toMatchObject({ total: null, unpriced: ['tide-fast'] });
  });

  test("adds the steps that are billed apart, each at its own model's price, before and after a pack", () => {
    const iterations = [
      { type: 'compaction', input_tokens: 2e6 },
      { type: 'advisor_message', model: 'house-7', input_tokens: 5 },
      { type: 'message', ...MILLION },
    ];
    const log = session(
      's',
      claude.say('old', words(500), 0),
      claude.prompt('v', 'And?'),
      reply('a', { ...MILLION, iterations }),
    );
    expect(costOf(log).byModel[0]).toMatchObject({ model: 'tide', cost: 3 });
    expect(costOf(log).unpriced).toEqual(['house-7']);
    expect(costOf(pack(log, { budget: 100 }).output)).toEqual(costOf(log));
  });

  test("of a subagent counts once, from the session's progress records or from its own log", () => {
    const own = reply('sub', MILLION);
    const main = session('s', reply('a', MILLION), {
      type: 'progress',
      data: { type: 'agent_progress', message: own },
    });
    expect(costOf(main).total).toBe(2);
    const { cost } = JSON.parse(run({ agent: session('s', own), main }, ['--format', 'json']));
    expect(cost.bySession).toMatchObject([{ session: 's', responses: 2, cost: 2 }]);
  });
});

test('a response in several logs counts once, in full, for the session that it came from, in any order', () => {
  const first = session('first', reply('a', { ...MILLION, output_tokens: 1 }));
  const resumed = session('resumed', reply('a', { ...MILLION, output_tokens: 1e6 }), reply('b', MILLION));
  for (const files of [
    { first, resumed },
    { resumed, first },
  ]) {
    expect(JSON.parse(run(files, ['--format', 'json'])).cost).toMatchObject({
      total: 12,
      bySession: [
        { session: 'first', file: 'first', cost: 11 },
        { session: 'resumed', file: 'resumed', cost: 1 },
      ],
    });
  }
});

test('a day is a local one, and a response with no time has none', () => {
  const at = (id, timestamp) => reply(id, MILLION, { timestamp });
  const log = session('s', at('a', '2026-03-01T10:00:00Z'), at('b', '2026-03-01T20:00:00Z'), at('c', 'soon'));
  const daysIn = (TZ) =>
    JSON.parse(run({ log }, ['--format', 'json'], { TZ })).cost.byDay.map(({ day, cost }) => `${day} ${cost}`);
  expect(daysIn('UTC')).toEqual(['null 1', '2026-03-01 2']);
  expect(daysIn('Asia/Tokyo')).toEqual(['null 1', '2026-03-01 1', '2026-03-02 1']);
});

test('other clients date their responses too', () => {
  for (const log of [
    piSession(pi.prompt('Hi.'), pi.say('Hello.')),
    codexSession(codex.prompt('Hi.'), codex.count(100)),
  ])
    expect(costOf(log).byDay).toMatchObject([
      { day: expect.stringMatching(/^(2026-01-01|2025-12-31)$/), responses: 1 },
    ]);
});

test('a Codex fork is not charged for the turns that it copied from its parent', () => {
  const idAt = (time) => `019d7e3d-000${time}-7000-8000-000000000000`;
  const turn = (time) => ({ type: 'turn_context', payload: { model: 'tide', turn_id: idAt(time) } });
  const [header, ...records] = codexSession(
    turn(1),
    codex.prompt('Hi.'),
    codex.count(110),
    turn(3),
    codex.count(210, 320),
  );
  const headed = (payload) => [{ ...header, payload }, ...records];
  expect(stats(headed({ id: idAt(2), forked_from_id: idAt(0) })).usage).toMatchObject([{ responses: 1, input: 200 }]);
  expect(stats(headed({ id: idAt(2) })).usage).toMatchObject([{ responses: 2, input: 300 }]);
});

test('a history that records no usage has no cost and no logged context', () => {
  expect(Object.keys(stats([{ role: 'user', content: 'Hi.' }])).join()).not.toMatch(/cost|logged/);
});

test('the context that a log records stands beside our count, in stats and in show', () => {
  const log = session('s', reply('a', { input_tokens: 9, cache_read_input_tokens: 21_000 }));
  const { tokens, loggedContext } = stats(log);
  expect(loggedContext).toEqual({ conversations: 1, logged: 21_009, counted: tokens });
  expect(run({ log })).toContain(`21,009 tokens as logged, and ${tokens} as counted here`);
  expect(convopack(['show'], { input: jsonl(log) }).stdout).toContain(`~${tokens} tokens · context 21,009 as logged`);
});

test('at 80 columns every row fits, and a long path is given whole', () => {
  const id = '7acd37a8-2745-4b58-a8a9-46164b22ad9e';
  const folder = 'Users-someone-workspace-a-project-with-a-long-name';
  const usage = {
    input_tokens: 1e9,
    output_tokens: 1e9,
    cache_read_input_tokens: 1e11,
    cache_creation_input_tokens: 1e10,
  };
  const last = reply('a', usage, { model: 'claude-sonnet-4-5-20250929' });
  const cwd = scratch();
  mkdirSync(join(cwd, folder));
  const log = session(id, claude.call('c', 'msg_c', 't'), claude.result('r', 't', '06:10'), last);
  writeFileSync(join(cwd, folder, `${id}.jsonl`), jsonl(log));
  const { stdout } = convopack(['stats', folder], { cwd, env: { COLUMNS: '80' } });
  expect(stdout.split('\n').filter((row) => stringWidth(row) > 80 || row.includes('…'))).toEqual([]);
  expect(stdout).toContain(`\n  ${folder}/\n  ${id}.jsonl:3\n`);
  expect(stdout).toMatch(/^claude-sonnet-4-5-20250929 +1 +1G +100G +10G +1G$/m);
});

test.skipIf(noSharedData).each([
  ['claude-code', 34.377732],
  ['codex', 8.122073],
])('the public %s logs cost what the daily report of ccusage 20.0.24 says', (agent, dollars) => {
  const { total, unpriced } = JSON.parse(
    convopack(['stats', '--format', 'json', shared(`corpus/logs/${agent}`)]).stdout,
  ).cost;
  expect(total).toBeCloseTo(dollars, 5);
  expect(unpriced).toEqual([]);
});
