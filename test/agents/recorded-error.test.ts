import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pack, repair, validate } from '../../src/api/index.js';
import { convopack, jsonl, scratch } from '../cli.js';
import { claude, codex, copilot, gemini, pi, words } from '../sessions/build.js';
import { AGENTS, claudeError, idAt } from './home.js';

const TOO_LONG = '400 prompt is too long: 201000 tokens > 200000 maximum, SECRET';
const NO_RESULT = '400 `tool_use` ids were found without `tool_result` blocks immediately after: t1';

const SPELLINGS = {
  'claude-code': { prompt: claude.prompt, say: claude.say, error: (text) => claudeError('e1', `API Error: ${text}`) },
  codex: {
    prompt: (_, text) => codex.prompt(text),
    say: (_, text) => codex.say(text),
    error: (message) => codex.event({ type: 'task_complete', error: { message } }),
  },
  pi: {
    prompt: (_, text) => pi.prompt(text),
    say: (_, text) => pi.say(text),
    error: (errorMessage) => pi.reply([], { stopReason: 'error', errorMessage }),
  },
  copilot: {
    prompt: (_, text) => copilot.prompt(text),
    say: (_, text) => copilot.say(text, { messageId: 'm2' }),
    error: (message) => copilot.event('session.error', { errorType: 'query', message }),
  },
  'gemini-cli': {
    prompt: gemini.prompt,
    say: gemini.say,
    error: (text) => gemini.message('e1', 'error', `[API Error: ${text}]`),
  },
};

const findingsIn = (records) => validate(records).findings;

describe.each(Object.entries(SPELLINGS))('%s', (format, { prompt, say, error }) => {
  const session = (...more) =>
    AGENTS[format].session(idAt(1), '/tides', words(2000), prompt('u2', 'And at Cork?'), ...more);

  test('a refusal as the last word is an error, with advice and without its text', () => {
    const findings = findingsIn(session(error(TOO_LONG)));
    expect(findings).toMatchObject([{ rule: 'recorded-error', severity: 'error', fixable: false }]);
    expect(findings[0].message).toMatch(/\(400\).*convopack pack/);
    expect(JSON.stringify(findings)).not.toContain('SECRET');
  });

  test.each(['429 rate limit reached', 'Connection error.', '400 Your credit balance is too low'])(
    '%s is a warning',
    (text) => {
      expect(findingsIn(session(error(text)))).toMatchObject([{ rule: 'recorded-error', severity: 'warning' }]);
    },
  );

  test('an error that a reply follows is no finding', () => {
    expect(findingsIn(session(error(TOO_LONG), prompt('u3', 'Again.'), say('a3', 'Low.')))).toEqual([]);
  });

  test('it stays until the session is packed', () => {
    const records = session(error(TOO_LONG));
    expect(repair(records).output).toEqual(records);
    expect(findingsIn(pack(records, { budget: 500 }).output)).toEqual([]);
  });
});

describe('in a client that usually heals a call with no result', () => {
  const { prompt, error } = SPELLINGS.pi;
  const session = (...more) =>
    AGENTS.pi.session(idAt(1), '/tides', 'Tide?', prompt('', 'Read it.'), pi.call('t1'), prompt('', 'Hello?'), ...more);

  test('the refusal shows that it did not, so the call is repaired', () => {
    expect(findingsIn(session())).toMatchObject([{ rule: 'dangling-call', severity: 'warning' }]);
    const { output } = repair(session(error(NO_RESULT)));
    expect(findingsIn(output)).toEqual([]);
    expect(JSON.stringify(output)).toContain(NO_RESULT);
    const again = { ...output.at(-1), id: 'e9', parentId: output.at(-1).id, convopackMended: undefined };
    expect(findingsIn([...output, again])).toMatchObject([{ rule: 'recorded-error', severity: 'error' }]);
  });

  test('a repair does not settle an error about size', () => {
    expect(findingsIn(repair(session(error(TOO_LONG)), { strict: true }).output)).toMatchObject([
      { rule: 'recorded-error' },
    ]);
  });
});

describe('a refusal is marked as dealt with only by an edit that bears on it', () => {
  const thinking = claude.block('a2', 'msg_2', { type: 'thinking', thinking: 'Hm.', signature: 'c2lnbmVk' });
  const dangling = [claude.call('a3', 'msg_3', 't1'), claude.prompt('u3', 'Hello?')];
  const session = (text, ...more) =>
    AGENTS['claude-code'].session(
      idAt(1),
      '/tides',
      words(2000),
      claude.prompt('u2', 'And at Cork?'),
      ...more,
      claudeError('e1', `API Error: 400 ${text}`),
    );
  const rulesIn = ({ output }) => findingsIn(output).map(({ rule }) => rule);

  test('one that names a fault, by mending that fault', () => {
    expect(rulesIn(repair(session(NO_RESULT, ...dangling)))).toEqual([]);
    expect(rulesIn(pack(session(NO_RESULT), { budget: 500 }))).toEqual(['recorded-error']);
    expect(rulesIn(repair(session('Could not process image', ...dangling)))).toEqual(['recorded-error']);
  });

  test('one about reasoning, by removing reasoning', () => {
    const said = [
      thinking,
      claude.block('a3', 'msg_2', { type: 'text', text: 'Low.' }),
      claude.prompt('u3', 'Thanks.'),
    ];
    const records = session('Invalid `signature` in `thinking` block', ...said);
    expect(rulesIn(repair(records, { thinking: 'strip-all' }))).toEqual([]);
    expect(rulesIn(pack(records, { budget: 500, thinking: 'keep' }))).toEqual(['recorded-error']);
  });

  test('one in unknown words, by mending any error', () => {
    expect(rulesIn(repair(session('Computer says no', ...dangling)))).toEqual([]);
    expect(rulesIn(pack(session('Computer says no'), { budget: 500 }))).toEqual(['recorded-error']);
  });
});

test('show draws the error, and Codex is mended in place by appending alone', () => {
  const { prompt, error } = SPELLINGS.codex;
  const log = jsonl(AGENTS.codex.session(idAt(1), '/tides', words(2000), prompt('', 'And?'), error(TOO_LONG)));
  const cwd = scratch({ 'log.jsonl': log });
  expect(convopack(['show', '--faults', 'log.jsonl'], { cwd }).stdout).toMatch(/SECRET[\s\S]*error recorded-error/);
  expect(convopack(['pack', '-b', '500', '--write', 'log.jsonl'], { cwd, env: { HOME: cwd } }).status).toBe(0);
  expect(readFileSync(join(cwd, 'log.jsonl'), 'utf8').startsWith(log)).toBe(true);
  expect(convopack(['validate', 'log.jsonl'], { cwd }).status).toBe(0);
});
