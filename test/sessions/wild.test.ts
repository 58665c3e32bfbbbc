import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { stats } from '../../src/api/index.js';
import { noSharedData, recordsOf, shared } from '../shared.js';
import { claude, claudeSession } from './build.js';

const parsed = (name) => JSON.parse(readFileSync(shared(`corpus/wild/${name}`), 'utf8'));
const AGENTS = ['copilot', 'gemini-cli', 'opencode'];
const FILES = noSharedData ? [] : parsed('index.json').filter(({ kind }) => AGENTS.includes(kind));

describe.skipIf(noSharedData)('public session files', () => {
  test.for(FILES)('$file has its true counts, with those of its subagents', ({ file, calls, results }) => {
    const log = file.endsWith('.jsonl') ? recordsOf(shared(`corpus/wild/${file}`)) : parsed(file);
    const { toolCalls, toolResults, ofSubagents } = stats(log, { tokenizer: 'approx' });
    expect(toolCalls + (ofSubagents?.toolCalls ?? 0)).toBe(calls);
    expect(toolResults + (ofSubagents?.toolResults ?? 0)).toBe(results);
  });
});

test("a Claude Code subagent's calls are counted apart in its session's file, and as usual in its own", () => {
  const round = [claude.call('c', 'm', 't1'), claude.result('r', 't1', 'Seen.')];
  const side = claudeSession(claude.prompt('s', 'Look.'), ...round).map((record) => ({ ...record, isSidechain: true }));
  const main = claudeSession(claude.prompt('u', 'Tide?'), claude.say('a', 'High.'));
  expect(stats([...main, ...side])).toMatchObject({ toolCalls: 0, ofSubagents: { toolCalls: 1, toolResults: 1 } });
  expect([stats(side).toolCalls, stats(side).ofSubagents]).toEqual([1, undefined]);
});

test('a figure of usage that is no finite number counts as none', () => {
  const session = claudeSession(claude.prompt('u', 'Tide?'), claude.say('a', 'High.', Number.NaN));
  expect(stats(session)).toMatchObject({ usage: [{ input: 0, output: 5 }], loggedContext: { logged: 7 } });
});
