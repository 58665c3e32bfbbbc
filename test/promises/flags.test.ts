/**
 * The command line under any combination of its flags. The properties in library/ judge what the library makes of each
 * option. These hold the CLI to the same results, whatever the layout of its input and wherever its output goes.
 */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConvopackError, collapse, convert, packAsync, repair, stats } from '../../src/api/index.js';
import { OPTIONS } from '../../src/context.js';
import { OUTPUT_FORMATS } from '../../src/registry.js';
import { convopack, jsonl, parseLines, scratch } from '../cli.js';
import { inTerminal, noTerminal, press, YES } from '../interactive/terminal.js';
import { DIALECTS, samples } from './generate/samples.js';
import { collapseChoices, failing, MODELS, repairChoices } from './library/choices.js';
import { forAllAsync, sometimes } from './support.js';

const COMMANDS = { pack: packAsync, repair, collapse, convert };
const SUMMARY = 'Tides were looked up.';
const on = sometimes(true);
const seldom = (value) => fc.constantFrom(value, ...Array(5));
const { namesFormat, rules, ...shared } = repairChoices;

/** The flags that the library has as options too. */
const ENGINE = {
  ...shared,
  ...collapseChoices,
  rule: rules,
  budget: fc.integer({ min: 100, max: 2500 }),
  reserve: sometimes(7, 90, 'auto'),
  strategy: sometimes('recency', 'first-fit', 'importance'),
  pin: sometimes(['none'], ['system', 'first-user'], ['last', 'tool:search', 0]),
  repair: sometimes(false),
  explain: on,
  digest: on,
  clearResults: sometimes(0, 1, true),
  maxResult: sometimes(5, 40),
  stable: on,
  cacheMarks: on,
  summarize: sometimes(`echo ${SUMMARY}`),
  summaryTokens: sometimes(10, 60),
  summaryTimeout: sometimes('100s'),
  collapse: on,
  to: fc.constantFrom(...OUTPUT_FORMATS),
  toModel: sometimes(...MODELS),
};

/** The flags that say what is written beside the data. */
const SIDE = {
  offload: seldom('offloaded'),
  dryRun: seldom(true),
  diff: seldom(true),
  report: sometimes('report.jsonl'),
  rejects: sometimes('rejects.jsonl'),
  quiet: on,
  jobs: sometimes(1, 2),
};

/** The flags of each list exclude one another. `file` is where the data then lies. */
const DESTINATIONS = [
  { flags: {} },
  { flags: { output: 'out.jsonl' }, file: 'out.jsonl' },
  { flags: { outDir: 'out' }, file: 'out/in.jsonl' },
  { flags: { write: true }, file: 'in.jsonl' },
];

const BYSTANDER = [{ role: 'user', content: 'Leave me be.' }];
const interleaved = (lists) =>
  lists
    .flatMap((list, chat) => list.map((message, place) => ({ chat, place, message })))
    .sort((a, b) => a.place - b.place)
    .map(({ chat, message }) => ({ chat, message }));

/** Each lays histories out in a file, and finds those that were written. */
const LAYOUTS = [
  { flags: {}, write: jsonl, read: parseLines },
  { flags: {}, write: (values) => JSON.stringify(values, null, 2), read: (text) => (text ? JSON.parse(text) : []) },
  {
    flags: { path: 'chosen' },
    listsOnly: true,
    write: (lists) => jsonl(lists.map((chosen) => ({ chosen, rejected: BYSTANDER }))),
    read: (text) =>
      parseLines(text).map(({ chosen, rejected }) => {
        expect(rejected).toEqual(BYSTANDER);
        return chosen;
      }),
  },
  {
    flags: { groupBy: 'chat' },
    listsOnly: true,
    write: (lists) => jsonl(interleaved(lists)),
    read(text) {
      const lists = [];
      for (const { chat, message } of parseLines(text)) lists[chat] = [...(lists[chat] ?? []), message];
      return lists.filter(Boolean);
    },
  },
];

const optionsOf = (command) => OPTIONS.filter(({ flag, commands }) => flag && commands.includes(command));

test.each(Object.keys(COMMANDS))('every flag of %s is drawn', (command) => {
  const drawn = [ENGINE, SIDE, ...[...DESTINATIONS, ...LAYOUTS].map(({ flags }) => flags)].flatMap(Object.keys);
  // `runsOf` draws the first two, and the last property takes `--interactive`.
  const others = ['from', 'config', 'interactive'];
  expect(optionsOf(command).filter(({ name }) => ![...drawn, ...others].includes(name))).toEqual([]);
});

/** Returns those of the values that the command takes and that are set. */
const takenBy = (command, values) =>
  Object.fromEntries(
    optionsOf(command).flatMap(({ name }) =>
      values[name] === undefined || (values[name] === false && name !== 'repair') ? [] : [[name, values[name]]],
    ),
  );

function argumentsFor(command, values) {
  return optionsOf(command).flatMap(({ name, flag }) => {
    const [long] = /--[\w-]+/.exec(flag);
    const value = values[name];
    if (value === undefined) return [];
    if (name === 'rule') return Object.entries(value).map((pair) => `${long}=${pair.join('=')}`);
    return typeof value === 'boolean' ? long : `${long}=${value}`;
  });
}

const runsOf = (command) =>
  fc
    .record({
      dialect: fc.constantFrom(...DIALECTS.map(([, dialect]) => dialect)),
      layout: fc.constantFrom(...LAYOUTS),
    })
    .filter(({ dialect, layout }) => !(dialect.requestOnly && layout.listsOnly))
    .chain(({ dialect, layout }) =>
      fc.record({
        layout: fc.constant(layout),
        histories: fc.array(
          samples(dialect, { envelopes: [dialect.requestOnly || !layout.listsOnly ? 'body' : 'list'] }),
          { minLength: 6, maxLength: 9 },
        ),
        engine: fc
          .record({ ...ENGINE, from: sometimes(dialect.format) }, { noNullPrototype: true })
          .map((values) => takenBy(command, values)),
        // `convert` refuses `--diff`.
        side: fc
          .record(SIDE)
          .map((values) => takenBy(command, command === 'convert' ? { ...values, diff: false } : values)),
        destination: fc.constantFrom(...DESTINATIONS),
        usesConfig: seldom(true),
      }),
    );

/** Lays a run's files out in a new folder, and returns its command line. */
function setUp(command, { layout, histories, engine, side, destination, usesConfig }) {
  const inputs = histories.map(({ input }) => input);
  const text = layout.write(inputs);
  const { rule, summarize, ...settable } = engine;
  const cwd = scratch({ 'in.jsonl': text, 'own.json': JSON.stringify({ version: 1, ...settable, rules: rule }) });
  const given = usesConfig ? { config: 'own.json', summarize } : engine;
  const flags = argumentsFor(command, { ...given, ...side, ...destination.flags, ...layout.flags });
  const read = (name) => (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), 'utf8') : '');
  return { inputs, text, cwd, args: [command, ...flags, 'in.jsonl'], read };
}

/** Returns what the library makes of each history, and nothing for one that it refuses. */
async function outcomesOf(command, inputs, { rule, summarize, ...options }) {
  const outcomes = [];
  for (const input of inputs) {
    try {
      outcomes.push(
        await COMMANDS[command](input, { ...options, rules: rule, summarize: summarize && (() => SUMMARY) }),
      );
    } catch (error) {
      if (!(error instanceof ConvopackError)) throw error;
    }
  }
  return outcomes;
}

/** The library cannot offload, so that output is judged by itself. A history that drops have emptied has no count. */
function expectOffloaded(written, { budget, reserve, tokenizer, model, target, as }, { format, listIn }, cwd) {
  for (const value of written.filter((value) => listIn(value).length > 0)) {
    const reading = { tokenizer, model, target, as, from: format };
    expect(stats(value, reading).tokens).toBeLessThanOrEqual(budget - (Number(reserve) || 0));
    const paths = JSON.stringify(value).match(/[\w/.-]*offloaded\/[\w.-]*\w/g) ?? [];
    expect(paths.filter((path) => !existsSync(path.startsWith('/') ? path : join(cwd, path)))).toEqual([]);
  }
}

test.each(Object.keys(COMMANDS))('%s gives what the library gives, and loses no input', (command) =>
  forAllAsync(command === 'pack' ? 12 : 4, fc.noBias(fc.noShrink(runsOf(command))), async (run) => {
    const { layout, histories, engine, side, destination } = run;
    const { inputs, text, cwd, args, read } = setUp(command, run);
    const { status, stdout, stderr } = convopack(args, { cwd });
    const context = `${args.join(' ')}\n${stderr}`;

    expect(status, context).toBeLessThan(2);
    expect([read('in.jsonl'), read('in.jsonl.bak')], context).toContain(text);
    expect(read('report.jsonl')).not.toContain('SECRET');
    if (!engine.explain) expect(stderr).not.toContain('SECRET');
    if (side.dryRun)
      expect(readdirSync(cwd).filter((name) => !['in.jsonl', 'own.json', side.report].includes(name))).toEqual([]);

    const outcomes = await outcomesOf(command, inputs, engine);
    const isWhole = outcomes.length === inputs.length;
    const isValid = outcomes.every(({ findings }) => failing(findings, engine).length === 0);
    if (!side.offload) expect(status, context).toBe(isWhole && isValid ? 0 : 1);

    if (side.dryRun || (side.diff && !destination.file)) return;
    const data = destination.file ? read(destination.file) : stdout;
    if (destination.flags.write && status === 1 && data === text) return;
    const written = command === 'convert' ? parseLines(data) : layout.read(data);
    const outputs = outcomes.map(({ output }) => JSON.parse(JSON.stringify(output)));
    // Where each line is a message, a history that lost them all has no line.
    const emptied = outputs.filter((output) => layout.flags.groupBy && output.length === 0);
    if (side.offload) expectOffloaded(written, engine, histories[0], cwd);
    else expect(written, context).toEqual(outputs.filter((output) => !emptied.includes(output)));
    if (side.rejects && written.length + emptied.length < inputs.length)
      expect(read('rejects.jsonl'), context).not.toBe('');
  }),
);

const ACCEPT_ALL = [press('a'), YES].map((step) => ({ ...step, optional: true }));

test.skipIf(noTerminal)('repair -i, told to accept every fix, does what it does unattended', () =>
  forAllAsync(3, fc.noBias(fc.noShrink(runsOf('repair'))), fc.constantFrom(1, 9), async (drawn, count) => {
    // Many histories always hold a fault to ask about, and one may hold none.
    const run = { ...drawn, histories: drawn.histories.slice(0, count) };
    // With no destination, `-i` writes in place.
    const destination = run.destination.file ? run.destination : DESTINATIONS.find(({ flags }) => flags.write);
    const [asked, unattended] = [setUp('repair', run), setUp('repair', { ...run, destination })];
    const { status, screen } = inTerminal([...asked.args, '-i'], ACCEPT_ALL, { cwd: asked.cwd });
    const expected = convopack(unattended.args, { cwd: unattended.cwd });
    const context = `${asked.args.join(' ')}\n${screen}\n${expected.stderr}`;

    expect(status, context).toBe(expected.status);
    for (const name of ['in.jsonl', 'in.jsonl.bak', destination.file, 'report.jsonl', 'rejects.jsonl'])
      expect(asked.read(name), `${name} of ${context}`).toBe(unattended.read(name));
  }),
);
