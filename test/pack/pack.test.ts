import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BudgetError, ConvopackError, pack, validate, validatePairs } from '../../src/api/index.js';
import { SEED } from '../seed.js';
import { noSharedData, recordsOf, shared } from '../shared.js';
import {
  assistant,
  labelsOf,
  loop,
  packOrRefuse,
  round,
  spelled,
  system,
  times,
  tokensOf,
  turns,
  user,
  words,
} from './histories.js';

const STRATEGIES = ['recency', 'first-fit', 'importance'];
const history = [system(), ...turns(4)];
const turn = (n) => [`Q${n}?`, `c${n}`, `=c${n}`, `A${n}.`];
/** Packs to exactly what these messages count, and expects them. */
function expectKept(messages, labels, options, spare = 0) {
  const wanted = messages.filter((message) => labels.includes(labelsOf([message])[0]));
  expect(labelsOf(pack(messages, { ...options, budget: tokensOf(wanted) + spare }).kept)).toEqual(labels);
}

describe.skipIf(noSharedData)('the weather example', () => {
  test.each(STRATEGIES)('packs with %s at 60 tokens and at 200 other budgets', (strategy) => {
    const weather = recordsOf(shared('examples/weather.jsonl'));
    const counting = { tokenizer: 'approx', from: 'blocks' };
    const least = tokensOf(weather.slice(0, 1), counting);
    const budgets = fc.sample(fc.integer({ min: 10, max: 2000 }), { seed: SEED, numRuns: 200 });
    for (const budget of [60, least - 1, least, ...budgets, ...Array.from({ length: 200 }, (_, n) => 10 + n)]) {
      const result = packOrRefuse(weather, { tokenizer: 'approx', budget, strategy, pin: 'system' });
      expect(result.minimum).toBe(budget < least ? least : undefined);
      if (budget < least) continue;
      expect(tokensOf(result.kept, counting)).toBeLessThanOrEqual(budget);
      expect(result.kept[0]).toBe(weather[0]);
      expect(validatePairs(result.kept)).toEqual([]);
      expect(validate(result.kept).valid).toBe(true);
    }
  });

  test('every message that is kept or dropped is accounted for', () => {
    const text = readFileSync(shared('examples/weather.jsonl'), 'utf8');
    const weather = text.trim().split('\n').map(JSON.parse);
    const { kept, dropped } = pack(weather, { budget: 60, tokenizer: 'approx', pin: ['system'] });
    expect(dropped.length).toBeGreaterThan(0);
    expect([kept[0], ...dropped, ...kept.slice(1)]).toEqual(weather);
  });
});

describe('strategies', () => {
  test('recency keeps the newest units', () => expectKept(history, ['system', ...turn(2), ...turn(3)]));

  test('recency leaves no hole, even where an older unit would fit', () => {
    const messages = [user('old'), assistant('small'), user('big'), assistant(words(200)), user('new')];
    expectKept(messages, ['new'], {}, 100);
  });

  test('first-fit keeps the oldest', () =>
    expectKept(history, ['system', ...turn(0), 'Q3?', 'A3.'], { strategy: 'first-fit' }));

  test('importance puts exchanges above text, newer first, each with its question', () =>
    expectKept(history, ['system', 'Q2?', 'c2', '=c2', ...turn(3)], { strategy: 'importance' }));

  test('importance puts user text above the assistant’s', () => {
    const messages = [user('a'), assistant('b'), user('c'), assistant('d'), user('e')];
    expectKept(messages, ['a', 'c', 'e'], { strategy: 'importance' });
  });

  test('a score implies importance', () =>
    expectKept(history, ['system', 'Q1?', 'c1', '=c1'], {
      pin: 'system',
      score: ({ text }) => Number(text.includes('REF_1')),
    }));

  test('a strategy of the caller’s own cannot part a pair, or an answer from its question', () =>
    expectKept(
      history,
      ['Q0?', 'c0', '=c0'],
      { pin: 'none', strategy: (units) => units.filter(({ tools }) => tools.length).slice(0, 1) },
      50,
    ));

  test('one long turn packs to its question and the rounds that fit', () =>
    expectKept([system(), user('Fix it.'), ...loop(200)], ['system', 'Fix it.', 'c198', '=c198', 'c199', '=c199']));
});

describe('pins', () => {
  test.each([
    [undefined, ['system', 'Q3?', 'A3.']],
    ['system,first-user', ['system', 'Q0?']],
    ['last-user', ['Q3?']],
    [[7], ['Q1?', 'c1', '=c1']],
    ['0,-1', ['system', 'Q3?', 'A3.']],
    ['none', ['Q3?', 'A3.']],
  ])('%s', (pin, labels) => expectKept(history, labels, { pin }));

  test('tool:NAME holds every exchange of that tool', () => {
    const messages = [user('Who?'), ...round(['u', 'get_user', {}, 'Mia']), ...turns(2)];
    expectKept(messages, ['Who?', 'u', '=u'], { pin: 'tool:get_user' });
  });

  test('a demoted result is not taken for the last user message', () => {
    const messages = [...turns(3), user('Last?'), { role: 'tool', tool_call_id: 'lost', content: 'x' }];
    expect(labelsOf(pack(messages, { budget: 10, pin: 'last-user' }).kept)).toEqual(['Last?']);
  });

  test.each([{ pin: 'sytem' }, { strategy: 'newest' }, { clearResults: -1 }, { budget: 'lots' }, { reserve: '9k' }])(
    '%o is refused even when the history fits',
    (options) => expect(() => pack(history, { budget: '8k', ...options })).toThrow(ConvopackError),
  );
});

describe('when the pins do not fit', () => {
  const reading = (text, question = 'Read it.') => [
    system(),
    user(question),
    ...round(['c', 'read', { path: 'a' }, text]),
  ];

  test('the middle of a result is cut, and its ends stay', () => {
    const { kept, tokens, edits } = pack(reading(`START ${words(2000)} END`), { budget: 200 });
    expect(kept[3].content).toMatch(/^START tide.*\n\[convopack: \d+ characters cut\]\n.*tide END$/s);
    expect(tokens).toBeGreaterThan(190);
    expect(edits).toMatchObject([{ op: 'replace', reason: 'result-too-long', callId: 'c' }]);
  });

  test.each(['😀', '👩‍👩‍👧', 'e\u0301', '👍🏽'])('a cut never falls inside %s', (character) => {
    for (let budget = 80; budget < 100; budget++) {
      const [head, , tail] = pack(reading(character.repeat(500)), { budget }).kept[3].content.split('\n');
      expect([head, tail].map((end) => end.replaceAll(character, ''))).toEqual(['', '']);
    }
  });

  test('a short result stays whole beside a long one', () => {
    const messages = [user('Go.'), ...round(['a', 'read', {}, words(30)], ['b', 'read', {}, words(3000)])];
    expect(pack(messages, { budget: 200 }).kept[2]).toBe(messages[2]);
  });

  test.each([
    ['user text', reading(words(300), words(300))],
    ['system text', [system(words(300)), user('Hi.')]],
    ['arguments', [user('Write.'), ...round(['c', 'write', { text: words(300) }, 'ok'])]],
  ])('%s is never cut, and the refusal names the smallest budget that would do', (_, messages) => {
    const { minimum } = packOrRefuse(messages, { budget: 100 });
    expect(JSON.stringify(pack(messages, { budget: minimum }).kept)).toContain(words(300));
    expect(() => pack(messages, { budget: minimum - 1 })).toThrow(BudgetError);
  });
});

describe('the budget', () => {
  test('that a refusal names includes the reserve', () => {
    const messages = [user(words(50))];
    expect(packOrRefuse(messages, { budget: 30, reserve: 20 }).minimum).toBe(tokensOf(messages) + 20);
  });

  test.each([{}, { stable: true }, { strategy: 'importance' }, { digest: true }])(
    'that a refusal names is the smallest, where a question costs less than the filler for it, with %o',
    (options) => {
      const chat = [user('Hi.'), assistant('Hello.'), user('Go.'), assistant('Gone.'), user('Bye.')];
      const messages = spelled(chat, 'bedrock');
      const works = (budget) => !(packOrRefuse(messages, { ...options, pin: [1, -2], budget }) instanceof BudgetError);
      const { minimum } = packOrRefuse(messages, { ...options, pin: [1, -2], budget: 1 });
      expect(times(100, (budget) => works(budget + 1))).toEqual(times(100, (budget) => budget + 1 >= minimum));
    },
  );

  test('is the model’s window less the reserve', () => {
    const { tokens } = pack([user('Go.'), ...loop(400)], { model: 'gpt-4', reserve: '2k' });
    expect(tokens).toBeLessThanOrEqual(8192 - 2000);
    expect(tokens).toBeGreaterThan(8192 - 2100);
  });

  test('must be known', () => expect(() => pack(history, {})).toThrow(/`budget`/));

  test('covers tool definitions', () => {
    const tools = [{ type: 'function', function: { name: 'lookup', description: words(100) } }];
    const budget = tokensOf(history);
    const { output, dropped } = pack({ tools, messages: history }, { budget });
    expect(dropped.length).toBeGreaterThan(0);
    expect(tokensOf(output)).toBeLessThanOrEqual(budget);
  });

  test('only what may be kept is counted', () => {
    let counted = 0;
    pack([user('Go.'), ...loop(2000)], { budget: 500, tokenizer: (text) => ++counted && text.length / 4 });
    expect(counted).toBeLessThan(200);
  });
});

test('repair comes first, unless it is turned off', () => {
  const dangling = [user('Go.'), round(['c', 'read', {}, ''])[0], user('Well?')];
  expect(pack(dangling, { budget: 500 }).kept[2].content).toContain('no result was recorded');
  expect(pack(dangling, { budget: 500, repair: false })).toMatchObject({
    output: dangling,
    findings: [{ rule: 'dangling-call' }],
  });
});

test('explain gives each unit with its tokens and its fate', () => {
  const { units } = pack([system(), ...turns(2)], { budget: tokensOf([system(), ...turns(2)]) - 1, explain: true });
  expect(units.map(({ path, kind, kept, reason }) => [path, kind, kept, reason])).toEqual([
    ['/0', 'system', true, 'pinned: system'],
    ['/1', 'user', true, 'opens a kept turn'],
    ['/2', 'exchange', false, 'over budget'],
    ['/4', 'assistant', true, 'fits'],
    ['/5', 'user', true, 'pinned: last-user'],
    ['/6', 'exchange', true, 'fits'],
    ['/8', 'assistant', true, 'pinned: last'],
  ]);
  expect(units.reduce((sum, { tokens }) => sum + tokens, tokensOf([]))).toBe(tokensOf([system(), ...turns(2)]));
});

describe('signed thinking', () => {
  const step = (n) => [
    {
      role: 'assistant',
      content: [
        { type: 'thinking', thinking: `T${n}`, signature: 'c2ln' },
        { type: 'tool_use', id: `c${n}`, name: 'read', input: {} },
      ],
    },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: `c${n}`, content: words(200) }] },
  ];
  const body = {
    max_tokens: 2048,
    thinking: { type: 'enabled', budget_tokens: 1024 },
    messages: [user('Go.'), ...[0, 1, 2, 3, 4].flatMap(step)],
  };
  function packed(options) {
    const { output, warnings } = pack(body, { ...options, budget: Math.round(tokensOf(body, options) * 0.7) });
    return { thoughts: JSON.stringify(output).match(/\bT\d/g) ?? [], warnings };
  }

  test.each([
    [{ model: 'claude-opus-5-5' }, []],
    [{ model: 'claude-opus-5-5', strategy: 'first-fit' }, ['T0', 'T1']],
    [{ model: 'claude-opus-5-5', clearResults: 1 }, []],
    [{ model: 'claude-sonnet-4-5' }, ['T0', 'T3', 'T4']],
    [{ model: 'claude-sonnet-4-5', thinking: 'strip' }, []],
  ])('%o keeps %o', (options, thoughts) => expect(packed(options)).toEqual({ thoughts, warnings: [] }));

  test('with no model named, it is removed with a warning', () =>
    expect(packed({})).toEqual({ thoughts: [], warnings: [expect.stringContaining('--thinking')] }));
});

test('a system message that becomes a user message, for a model with no system role, stays pinned', () => {
  const options = { model: 'o1-mini' };
  const { minimum } = packOrRefuse(history, { ...options, budget: 1 });
  const { kept } = pack(history, { ...options, budget: minimum });
  expect(kept[0]).toEqual({ ...system(), role: 'user' });
  expect(labelsOf(kept.slice(1))).toEqual(['Q3?', 'A3.']);
});
