import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pack, stats } from '../../src/api/index.js';
import { open } from '../../src/api/input.js';
import { forecastOf, labelOf } from '../../src/cli/views/html/forecast.js';
import { captionOf } from '../../src/cli/views/timeline/captions.js';
import { createContext } from '../../src/context.js';
import { convopack, jsonl, scratch } from '../cli.js';
import { inTerminal, noTerminal } from '../interactive/terminal.js';
import { DIALECTS, SESSIONS, samples } from '../promises/generate/samples.js';
import { repairChoices } from '../promises/library/choices.js';
import { forAll, sometimes } from '../promises/support.js';

const chat = Array.from({ length: 20 }, (_, index) => ({
  role: index % 2 ? 'assistant' : 'user',
  content: `said ${index}.`,
}));
const log = jsonl(chat);
const saidIn = (text) => Array.from(text.matchAll(/said (\d+)\./g), ([, number]) => Number(number));
const keptIn = (page) => saidIn(page.replace(/<article class="[^"]*dropped.*/g, ''));

describe('-o', () => {
  test('writes what --html prints, and may replace an earlier page', () => {
    const cwd = scratch({ log });
    const { stdout } = convopack(['show', '--html', 'log'], { cwd });
    for (const flags of [['--html'], []]) {
      expect(convopack(['show', ...flags, '-o', 'page.html', 'log'], { cwd })).toMatchObject({ status: 0, stdout: '' });
      expect(readFileSync(join(cwd, 'page.html'), 'utf8')).toBe(stdout);
    }
  });

  test.each(['log', 'other'])('does not replace the conversation in %s', (name) => {
    const cwd = scratch({ log, other: log });
    expect(convopack(['show', '--html', '-o', name, 'log'], { cwd }).status).toBe(2);
    expect(readFileSync(join(cwd, name), 'utf8')).toBe(log);
  });

  test('writes nothing if there is nothing to show', () => {
    const cwd = scratch({ log });
    expect(convopack(['show', '--faults', '-o', 'page.html', 'log'], { cwd }).stderr).toMatch(/^No faults/);
    expect(existsSync(join(cwd, 'page.html'))).toBe(false);
  });

  test.skipIf(noTerminal)('is asked for on a terminal', () => {
    expect(inTerminal(['show', '--html', 'log'], [], { cwd: scratch({ log }) }).screen).toContain('-o session.html');
  });
});

test.each([
  ['-b', '80'],
  ['-o', 'log.txt'],
  ['--html', '--digest'],
])('%s %s alone is refused', (...flags) => {
  expect(convopack(['show', ...flags], { input: log })).toMatchObject({ status: 2, stdout: '' });
});

test('threads write the same page, and no id comes twice', () => {
  const filler = { role: 'user', content: 'calm sea '.repeat(20_000) };
  const input = jsonl(Array.from({ length: 30 }, () => ({ messages: [filler, ...chat.slice(1)] })));
  const [one, two] = ['1', '2'].map((jobs) => convopack(['show', '--html', '-b', '80', '-j', jobs], { input }).stdout);
  expect(one === two).toBe(true);
  const ids = two.match(/ id="[^"]+"/g);
  expect([new Set(ids).size, keptIn(two).length > 0]).toEqual([ids.length, true]);
});

test('the flags that narrow the text narrow the page', () => {
  const { stdout } = convopack(['show', '--html', '--tail', '2'], { input: log });
  expect([saidIn(stdout), stdout.includes('⋮ 18 messages')]).toEqual([[18, 19], true]);
});

describe('-b', () => {
  test.each([
    ['by default', [], {}],
    ['with its flags', ['--strategy', 'first-fit', '--reserve', '20'], {}],
    ['with its part of the config file', [], { commands: { pack: { pin: 'first-user,last' } } }],
  ])('marks what pack keeps %s', (_, flags, config) => {
    const cwd = scratch({ log, 'convopack.config.json': JSON.stringify(config) });
    const run = (...command) => convopack([...command, '-b', '80', ...flags, 'log'], { cwd }).stdout;
    const kept = saidIn(run('pack'));
    expect(kept.length).toBeLessThan(chat.length);
    expect(keptIn(run('show', '--html'))).toEqual(kept);
  });

  test('says on the page, and by its exit code, that pack would refuse', () => {
    const { status, stdout, stderr } = convopack(['show', '--html', '-b', '2'], { input: log });
    expect([status, saidIn(stdout).length]).toEqual([1, 20]);
    for (const text of [stdout, stderr]) expect(text).toContain('pack would refuse it');
  });

  describe('follows a part through the repairs that come first', () => {
    const long = 'calm sea '.repeat(100);
    const user = (content) => ({ role: 'user', content });
    const assistant = (content) => ({ role: 'assistant', content });
    const asks = (...paths) =>
      assistant(
        paths.map((path) => `<tool_call>\n{"name":"read","arguments":{"path":"${path}"}}\n</tool_call>`).join('\n'),
      );
    const answers = (...texts) => user(texts.map((text) => `<tool_response>\n${text}\n</tool_response>`).join('\n'));
    const calls = {
      ...assistant(null),
      tool_calls: [{ id: 't1', type: 'function', function: { name: 'read', arguments: '{}' } }],
    };
    const image = { type: 'image_url', image_url: { url: 'https://example.com/chart.png', detail: 'low' } };
    const chart = (text) => ({ role: 'tool', tool_call_id: 't1', content: [{ type: 'text', text }, image] });

    /** For each message, what the page says of each of its parts. */
    function marks(input, options) {
      const { revision } = open(input, options);
      const { fates } = forecastOf(revision, createContext(options));
      const markOf = (fate) => (fate ? `${fate.dropped ? '-' : '~'}${labelOf(fate)}` : 'kept');
      return revision.transcript.messages.map(({ parts }) => parts.map((part) => markOf(fates.get(part))));
    }

    test('a result whose image has moved out, and outlasts it', () => {
      const input = [user('Draw it.'), calls, chart(long)];
      expect(marks(input, { budget: 1000 })[2]).toEqual(['~misplaced image']);
      expect(JSON.stringify(pack(input, { budget: 200 }).output)).toContain('chart.png');
      expect(marks(input, { budget: 200 })).toEqual([['kept'], ['-dropped'], ['~partly dropped']]);
      expect(marks([...input, assistant('There.'), user('Thanks.')], { budget: 40 })[2]).toEqual(['-dropped']);
    });

    test('a result whose text was mended', () => {
      const input = [user('Read them.'), asks('a', 'b'), answers('High tide \ud83c', long), user('Thanks.')];
      expect(marks(input, { budget: 1000 })[2]).toEqual(['~lone surrogate', 'kept']);
      expect(marks(input, { budget: 40 })[2]).toEqual(['-dropped', '-dropped']);
    });

    test('two results with the same text, of which one has no call', () => {
      const input = [user('Read it.'), asks('a'), answers('Calm.', 'Calm.')];
      expect(marks(input, { budget: 1000 })[2]).toEqual(['kept', '~orphan result']);
      expect(marks(input, { budget: 1000, orphans: 'drop' })[2]).toEqual(['kept', '-orphan result']);
    });

    test('a result that has moved to its call, and has the text of a later one', () => {
      const first = [user('Read it.'), asks('a'), user('Well?'), answers(long)];
      const input = [...first, assistant('Done.'), user('Again.'), asks('a'), answers(long)];
      const [, , , moved, , , , later] = marks(input, { budget: 330 });
      expect([moved, later]).toEqual([['-dropped'], ['kept']]);
    });

    test("a result that becomes text in a session's new record, which the client reads at a later place", () => {
      const reply = (id, block) => ({ id, ...assistant([block]) });
      const call = (id) => ({ type: 'tool_use', id, name: 'read', input: {} });
      const result = (id) => user([{ type: 'tool_result', tool_use_id: id, content: 'Calm.' }]);
      const records = [
        user('Read them.'),
        reply('m1', call('t1')),
        result('lost'),
        result('t1'),
        reply('m2', { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [] }),
        reply('m2', call('t2')),
        result('t2'),
      ].map((message, at) => ({
        type: message.role,
        message,
        uuid: `u${at}`,
        parentUuid: at > 0 ? `u${at - 1}` : null,
        sessionId: 's1',
      }));
      expect(marks(records, { budget: 1000 })[2]).toEqual(['~orphan result']);
    });

    test('system messages that were joined', () => {
      const system = (content) => ({ role: 'system', content });
      const messages = [system('Be brief.'), user('Tide?'), assistant('High.'), system('Use metres.'), user('Cork?')];
      const [first, , , second] = marks({ model: 'Qwen/Qwen3.5-9B', messages }, { budget: 1000 });
      expect([first, second]).toEqual([['~system not first'], ['~system not first']]);
    });
  });

  const secretsIn = (text) => text.match(/SECRET\w+/g) ?? [];
  const choices = fc.record({
    strategy: sometimes('first-fit', 'importance'),
    clearResults: sometimes(0),
    target: repairChoices.target,
    model: repairChoices.model,
  });

  test.each([...DIALECTS, ...SESSIONS])('%s: a part is marked as dropped only if its words are gone', (_, dialect) => {
    let compared = 0;
    forAll(5, samples(dialect), choices, fc.integer({ min: 50, max: 95 }), ({ input, listIn }, chosen, percent) => {
      const options = { ...chosen, budget: Math.ceil((stats(input).tokens * percent) / 100) };
      const { revision } = open(input, options);
      const forecast = forecastOf(revision, createContext(options));
      if (forecast instanceof Error) return void expect(() => pack(input, options)).toThrow(forecast.message);
      // A session stores more than its client sends.
      const { output } = pack(input, options);
      const [stored, sent] = [output, listIn(output)].map((value) => new Set(secretsIn(JSON.stringify(value))));
      const parts = revision.transcript.messages.flatMap((message) => message.parts);
      const secretsOf = (isChosen) =>
        parts.flatMap((part) =>
          isChosen(forecast.fates.get(part)) ? secretsIn(captionOf(part, undefined, true).body) : [],
        );
      const others = secretsOf((fate) => !fate?.dropped);
      expect(secretsOf((fate) => !fate).filter((secret) => !stored.has(secret))).toEqual([]);
      const dropped = secretsOf((fate) => fate?.dropped);
      expect(dropped.filter((secret) => sent.has(secret) && !others.includes(secret))).toEqual([]);
      // A part that stays in some form keeps some of its words, unless it is a result that was cleared or cut.
      const lost = parts.filter((part) => {
        const secrets = secretsIn(captionOf(part, undefined, true).body);
        const isGone = secrets.length > 0 && !secrets.some((secret) => stored.has(secret));
        const { dropped, reason } = forecast.fates.get(part) ?? {};
        const isCleared = part.kind === 'result' && reason !== undefined && chosen.clearResults !== undefined;
        return isGone && !dropped && !isCleared && reason !== 'result-too-long';
      });
      expect(lost.map((part) => [part.kind, part.message.index, forecast.fates.get(part)])).toEqual([]);
      compared += others.length;
    });
    expect(compared).toBeGreaterThan(0);
  });
});
