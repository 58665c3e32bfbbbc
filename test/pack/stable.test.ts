import { describe, expect, test } from 'vitest';
import { convert, pack, validate } from '../../src/index.js';
import { loop, round, system, times, user, words } from './histories.js';

const BUDGET = 4000;
const session = [
  system(),
  ...times(160, (n) => [
    ...(n % 25 === 0 ? [user(`Task ${n}.`)] : []),
    ...round([
      `c${n}`,
      'read',
      { path: `f${n % 4 ? n : 0}.ts` },
      n % 4 ? `name_${n} ${words(20 + ((n * 37) % 90))}` : words(60),
    ]),
  ]),
];
const ends = session.flatMap(({ role }, index) => (role === 'tool' ? index + 1 : []));

/** How often a request does not begin with the whole of the one before, and how full the packed ones are. */
function replay(options, feedsBack = false) {
  let previous = [];
  let moves = 0;
  const fills = [];
  ends.forEach((end, step) => {
    const history = feedsBack ? [...previous, ...session.slice(ends[step - 1] ?? 0, end)] : session.slice(0, end);
    const { kept, tokens } = pack(history, { ...options, budget: BUDGET });
    if (JSON.stringify(kept.slice(0, previous.length)) !== JSON.stringify(previous)) moves++;
    if (moves > 0) fills.push(tokens / BUDGET);
    previous = kept;
  });
  return { moves, fill: fills.reduce((sum, fill) => sum + fill) / fills.length };
}

test('without it, the cut moves at most requests', () => expect(replay({}).moves).toBeGreaterThan(70));

test.each([
  {},
  { digest: true },
  { clearResults: true },
  { collapse: true },
  { strategy: 'first-fit' },
  { strategy: 'importance', pin: 'system' },
  { digest: true, clearResults: true, collapse: true },
])('with %o, the cut moves rarely and the budget is well filled', (options) => {
  const { moves, fill } = replay({ ...options, stable: true });
  expect(moves).toBeLessThanOrEqual(10);
  expect(fill).toBeGreaterThan(0.72);
});

test('it holds for a caller who packs its own output', () =>
  expect(replay({ stable: true, digest: true }, true).moves).toBeLessThanOrEqual(10));

describe.each([
  ['anthropic', /cache_control/g],
  ['bedrock', /cachePoint/g],
])('cache marks in %s', (to, mark) => {
  const bodyOf = (messages) => convert(messages, { to, toModel: 'claude-sonnet-4-5' }).output;
  const marksIn = (value) => JSON.stringify(value).match(mark)?.length ?? 0;
  const options = { budget: BUDGET, cacheMarks: true };

  test.each([10, 200])('end the system prompt, the request before and this one, after %i rounds', (rounds) => {
    const { output } = pack(bodyOf([system(), user('Go.'), ...loop(rounds)]), options);
    expect([output.system, output.messages.at(-3), output.messages.at(-1), output].map(marksIn)).toEqual([1, 1, 1, 3]);
    expect(validate(output, { strict: true }).findings).toEqual([]);
  });

  test('move along with a caller who packs its own output, and never pass four', () => {
    const { messages, ...rest } = bodyOf([system(), user('Go.'), ...loop(8)]);
    let body = { ...rest, messages: messages.slice(0, 1) };
    for (let end = 3; end <= messages.length; end += 2) {
      body = pack({ ...body, messages: [...body.messages, ...messages.slice(end - 2, end)] }, options).output;
      expect([body.system, body.messages.at(-1)].map(marksIn)).toEqual([1, 1]);
      expect(marksIn(body)).toBeLessThanOrEqual(4);
    }
  });
});

test('no mark is put before one that lives longer', () => {
  const question = { type: 'text', text: 'Go.', cache_control: { type: 'ephemeral', ttl: '1h' } };
  const body = { model: 'claude-sonnet-4-5', max_tokens: 9, system: 'Help.', messages: [user([question])] };
  expect(pack(body, { budget: BUDGET, cacheMarks: true }).output).toBe(body);
});

test('a format with no marks gets a warning', () => {
  expect(pack(session, { budget: BUDGET, cacheMarks: true }).warnings).toEqual([
    expect.stringContaining('no cache marks'),
  ]);
});
