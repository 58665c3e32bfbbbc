import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pack, stats } from '../../src/api/index.js';
import { open } from '../../src/api/input.js';
import { forecastOf } from '../../src/cli/views/html/forecast.js';
import { captionOf } from '../../src/cli/views/timeline/captions.js';
import { createContext } from '../../src/context.js';
import { convopack, jsonl, scratch } from '../cli.js';
import { inTerminal, noTerminal } from '../interactive/terminal.js';
import { DIALECTS, SESSIONS, samples } from '../promises/generate/samples.js';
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

  const secretsIn = (text) => text.match(/SECRET\w+/g) ?? [];
  const choices = fc.record({ strategy: sometimes('first-fit', 'importance'), clearResults: sometimes(0) });

  test.each([...DIALECTS, ...SESSIONS])('%s: a part is marked as dropped only if its words are gone', (_, dialect) => {
    let compared = 0;
    forAll(5, samples(dialect), choices, fc.integer({ min: 50, max: 95 }), ({ input, listIn }, chosen, percent) => {
      const options = { ...chosen, budget: Math.ceil((stats(input).tokens * percent) / 100) };
      const { revision } = open(input, {});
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
      const evicted = (fate) => fate?.dropped && fate.reason === 'over-budget';
      const others = secretsOf((fate) => !evicted(fate));
      expect(secretsOf((fate) => !fate).filter((secret) => !stored.has(secret))).toEqual([]);
      expect(secretsOf(evicted).filter((secret) => sent.has(secret) && !others.includes(secret))).toEqual([]);
      compared += others.length;
    });
    expect(compared).toBeGreaterThan(0);
  });
});
